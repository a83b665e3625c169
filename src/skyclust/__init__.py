"""Finds the few good and really different clusterings of a table, and explains them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skyclust.api.choose_k import choose_k
    from skyclust.api.estimator import SkyClust
    from skyclust.api.explore import explore
    from skyclust.api.model import Model
    from skyclust.api.result import Clustering, Result, load
    from skyclust.api.score import score
    from skyclust.base.errors import InputError
    from skyclust.io.sources import read_table

__version__ = "0.2.0"
__all__ = [
    "Clustering",
    "InputError",
    "Model",
    "Result",
    "SkyClust",
    "choose_k",
    "explore",
    "load",
    "read_table",
    "score",
]

# Imported on first use, so that `skyclust --help` need not wait for NumPy and Numba.
_HOMES = {
    "choose_k": "api.choose_k",
    "SkyClust": "api.estimator",
    "explore": "api.explore",
    "score": "api.score",
    "InputError": "base.errors",
    "Model": "api.model",
    "Clustering": "api.result",
    "Result": "api.result",
    "load": "api.result",
    "read_table": "io.sources",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skyclust' has no attribute {name!r}")
    return getattr(import_module(f"skyclust.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
