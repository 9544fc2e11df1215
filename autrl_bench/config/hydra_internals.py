"""All that we use of Hydra's private API. Check these names when its pin moves.

Its public API cannot compose a config beside a running app, or plan a sweep before running it.
"""

from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository, ConfigRepository
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path, get_args_parser
from hydra.core.utils import JobReturn

__all__ = [
    "BasicSweeper",
    "CachingConfigRepository",
    "Callbacks",
    "ConfigLoaderImpl",
    "ConfigRepository",
    "FileConfigSource",
    "Hydra",
    "create_config_search_path",
    "create_defaults_list",
    "error_of",
    "get_args_parser",
]


def error_of(failed: JobReturn) -> BaseException:
    """What the job raised. The public property would print a line of its own first."""
    error: BaseException = failed._return_value
    return error
