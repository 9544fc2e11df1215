"""A trace file to words: its format, and the three formats that have no named columns."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from autrl_bench.fit.columns import Columns
from autrl_bench.fit.labels import (
    TRUTH,
    Positive,
    canonical,
    labelling_of,
    shared_labelling,
    with_labels,
)
from autrl_bench.fit.letters import (
    Alike,
    Cell,
    Cutting,
    check_letters,
    rows_of,
    with_one_spelling,
)
from autrl_bench.fit.tables import (
    cells_of,
    csv_table,
    delimiter_of,
    header_line,
    json_table,
    read_table,
    records,
)
from autrl_bench.fit.words import Fault, Parsed, Row, Words, pack, shown, some
from autrl_bench.utils.errors import UserError

MAX_BYTES = 256 * 2**20
TOP_LINES = 10
"""A header lies within this many lines that are not blank."""

Format = Literal["auto", "table", "jsonl", "abbadingo", "stamina", "disc"]
Lines = Iterator[tuple[int, str]]

_SIGNS = ("+", "-", "?")
_COUNTS = re.compile(r"\s*(\d{1,99})(?::(\S*))?\s+(\d{1,99})(?::(\S*))?\s*")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to take a file: the keys of ``fit.yaml`` with these names."""

    format: Format = "auto"
    columns: Columns = field(default_factory=Columns)
    separator: str = "auto"
    alike_letters: Alike = "refuse"
    positive: Positive = None
    unlabelled: str | None = None


class _Text:
    """A file's lines, which can be read again although it may be a pipe."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            data = None if path.stat().st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
        if data is None or len(data) > MAX_BYTES:
            raise UserError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB")
        if b"\0" in data:
            raise UnicodeError
        self.data = data.replace(codecs.BOM_UTF8, b"")

    def __iter__(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-8")

    def numbered(self) -> Lines:
        return (pair for pair in enumerate(self, 1) if not pair[1].isspace())


def read_words(path: Path, reading: Reading | None = None, training: Words | None = None) -> Words:
    """Every trace, labelled or not. A test file is read as its ``training`` file was."""
    reading, field_limit = reading or Reading(), csv.field_size_limit(MAX_BYTES)
    try:
        text = _Text(path)
        if not (top := list(islice(text.numbered(), TOP_LINES))):
            raise UserError(f"{path} is empty")
        format = reading.format
        if format == "auto":
            format = _guess(top, reading.columns, training)
        cutting = _cutting(reading, format, training)
        parsed = _parse(text, top, format, reading, cutting)
        words, classes = pack(format, parsed)
        if not len(words.labels):
            raise UserError(f"{path} holds no traces")
        # JSON can spell half a character, which no output could hold.
        "".join([*words.alphabet, *classes, *(words.ids or ())]).encode()
        if parsed.split and not cutting.given:
            check_letters(words, cutting.known)
        words = with_one_spelling(words, reading.alike_letters, cutting.known)
        if training is None:
            labelling = labelling_of(words, classes, reading.positive, reading.unlabelled)
        else:
            labelling = shared_labelling(words, classes, training)
        return with_labels(words, classes, labelling)
    except Fault as fault:
        raise UserError(f"{path}, line {fault.args[0]}: {fault.args[1]}") from None
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    finally:
        csv.field_size_limit(field_limit)


def _cutting(reading: Reading, format: Format, training: Words | None) -> Cutting:
    """A test file of another format has its own separator, which the known letters settle."""
    separator, given = reading.separator, reading.separator != "auto"
    if training is None:
        return Cutting(separator, given)
    if training.separator and training.format == format:
        separator = training.separator
    return Cutting(separator, given, frozenset(training.alphabet))


def _guess(top: list[tuple[int, str]], columns: Columns, training: Words | None) -> Format:
    number, line = top[0]
    cells = cells_of(line)
    # DISC's format has no mark of its own, so a first trace may look like any other format.
    if training and training.format == "disc" and cells[1:] and cells[1] in training.classes:
        return "disc"
    if line.split(maxsplit=1)[0] in _SIGNS:
        return "stamina"
    if _COUNTS.fullmatch(line):
        return "abbadingo"
    if line.lstrip().startswith("{") and not re.search(r";[^}]*$", line):
        return "jsonl"
    if header_line(top, columns) or columns.named():
        return "table"
    if ";" in line or (len(cells) == 2 and [canonical(c) in TRUTH for c in cells] == [False, True]):
        return "disc"
    raise Fault(
        number,
        "expected a header such as 'trace,label' (name other columns with columns.trace=NAME),"
        " a JSON object, '+ a b' (STAMINA), 'COUNT ALPHABET_SIZE' (Abbadingo) or 'a,b;class'"
        f" (DISC), not {shown(line)}",
    )


def _parse(
    text: _Text,
    top: list[tuple[int, str]],
    format: Format,
    reading: Reading,
    cutting: Cutting,
) -> Parsed:
    if format == "abbadingo":
        return Parsed(_abbadingo(text.numbered()), split=False)
    if format == "stamina":
        return _stamina(text, cutting)
    if format == "disc":
        cells = list(_disc(text, delimiter_of(top[0][1])))
        if reading.format == "auto":
            _refuse_unknown_header(cells, cutting)
        return cutting.split(cells)
    if format == "jsonl":
        table = json_table(text.numbered())
    else:
        table = csv_table(iter(text), *header_line(top, reading.columns) or top[0])
    return read_table(table, reading.columns, cutting)


def _abbadingo(lines: Lines) -> Iterator[Row]:
    top, header = next(lines)
    if not (counts := _COUNTS.fullmatch(header)):
        raise Fault(top, f"expected 'COUNT ALPHABET_SIZE', not {shown(header)}")
    count, size, rows = int(counts[1]), int(counts[3]), 0
    # FlexFringe announces attributes after a colon, and hangs them on fields in the same way.
    attributes = {counts[2], counts[4]} - {None, "0"}
    seen: set[str] = set()
    for number, line in lines:
        fields = (re.sub(r"(?<=\S):\S*", "", line) if attributes else line).split()
        word, rows = fields[2:], rows + 1
        if len(fields) < 2:
            raise Fault(number, "the length is missing")
        if fields[1] != str(len(word)):
            raise Fault(number, f"the length is {shown(fields[1])}, but {len(word)} letters follow")
        if rows > count:
            raise Fault(number, f"line {top} announces {count} traces, and this is one more")
        seen.update(word)
        if len(seen) > size:
            raise Fault(number, f"line {top} announces {size} letters, and this makes {len(seen)}")
        yield number, fields[0], word
    if rows != count:
        raise Fault(top, f"it announces {count} traces, but {rows} follow")


def _stamina(text: _Text, cutting: Cutting) -> Parsed:
    """Spaces lie between its letters, unless it has none but beside commas, or in known letters."""
    cells = list(_signed(text))
    spaced = (re.search(r"[^\s,]\s+[^\s,]", str(trace)) for _, _, trace in cells)
    if cutting.separator == "auto" and any(spaced) and " " not in "".join(cutting.known):
        return Parsed(rows_of(cells, "space"), separator="space")
    return cutting.split(cells)


def _signed(text: _Text) -> Iterator[Cell]:
    for number, line in text.numbered():
        sign, *trace = line.strip().split(maxsplit=1)
        if sign not in _SIGNS:
            raise Fault(number, f"expected +, - or ? and then a space, not {shown(sign)}")
        yield number, sign, "".join(trace)


def _disc(text: _Text, delimiter: str) -> Iterator[Cell]:
    for number, cells in records(text, delimiter):
        if len(cells) < 2 or any(cells[2:]) or "\n" in "".join(cells):
            found = some([shown(cell) for cell in cells])
            raise Fault(number, f"expected a trace and then a class, not {found}")
        yield number, cells[1], cells[0]


def _refuse_unknown_header(cells: list[Cell], cutting: Cutting) -> None:
    """A first row that shares neither its class nor its text with any other."""
    if len(cells) < 2:
        return
    (number, name, trace), rest = cells[0], cells[1:]
    wordy = re.fullmatch(r"[^\W\d][^,]+", str(trace)) and not re.fullmatch(r"[\d\W]*", name)
    if not wordy or canonical(name) in TRUTH or trace in cutting.known:
        return
    if not any(name == other or str(trace) in text for _, other, text in rest):
        raise Fault(
            number,
            f"this could be a trace (say format=disc) or a header (say columns.trace={trace}"
            f" columns.label={name})",
        )
