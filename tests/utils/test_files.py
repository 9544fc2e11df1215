import errno
import os

import numpy as np
import pytest

from autrl_bench import UserError
from autrl_bench.utils.files import new_file, read_arrays, write_arrays


def test_any_changed_byte_is_harmless_or_named(tmp_path):
    path, arrays = tmp_path / "a.npz", {"q": np.arange(40.0).reshape(8, 5)}
    write_arrays(path, arrays)
    whole, named = path.read_bytes(), 0
    for place in range(len(whole)):
        for bits in (1, 255):
            path.write_bytes(whole[:place] + bytes([whole[place] ^ bits]) + whole[place + 1 :])
            try:
                np.testing.assert_equal(read_arrays(path), arrays)
            except UserError as error:
                assert str(path) in str(error) and "\n" not in str(error)
                named += 1
    assert named > len(whole)


def test_a_full_disk_names_the_file_and_leaves_the_old_one(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_arrays(path := tmp_path / "a.npz", {"q": np.ones(1)})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match=r"cannot write .*/a\.npz: No space"):
        write_arrays(path, {"q": np.zeros(1)}, durable=True)
    assert (read_arrays(path)["q"], list(tmp_path.iterdir())) == (1, [path])


def test_a_name_that_was_claimed_is_free_again_after_a_failure(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_file(tmp_path / "a.gif"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
