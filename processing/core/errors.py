"""The exceptions that LandTherm raises on purpose, and the phrases from which messages for the user are built."""

from collections.abc import Iterable
from pathlib import Path


class LandThermError(Exception):
    """Base of the family."""


class InputError(LandThermError, ValueError):
    """A file or a parameter cannot be used."""


class OutputError(LandThermError, OSError):
    """A result cannot be written."""


class ClusterError(LandThermError):
    """The dask scheduler or its workers cannot be used."""


class CancelledError(LandThermError):
    """The user stopped the run."""

    def __init__(self, message: str = "Cancelled. Nothing was written.") -> None:
        super().__init__(message)


def listing(names: Iterable[object], most: int = 12, last: str = ", ") -> str:
    """Such as "a, b, c", for a list after a colon. A long one is cut short. `last` stands before the last name."""
    items = [str(name) for name in names]
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most} more"
    return last.join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def in_words(names: Iterable[object], most: int = 12, conjunction: str = "and") -> str:
    """Such as "a, b and c", for a list within a sentence."""
    return listing(names, most, f" {conjunction} ")


def quoted(names: Iterable[object], most: int = 12) -> str:
    """Names in quotation marks, so that zones called 5 and 12 cannot be read as counts."""
    return in_words((f'"{name}"' for name in names), most)


def naming(kind: str, names: Iterable[object], most: int = 12) -> str:
    """Such as: zone "12", or zones "5" and "12"."""
    items = list(names)
    return f"{kind}{'s' * (len(items) != 1)} {quoted(items, most)}"


def counted(count: int, noun: str) -> str:
    """Such as "1 zone" or "1,200 zones"."""
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def unreadable(path: Path, error: BaseException) -> InputError:
    cause = getattr(error, "strerror", None) or error.__cause__ or error
    return InputError(f"Cannot read {path}: {str(cause).rstrip('.')}. The file may be damaged or incomplete.")
