"""Turns parsed JSON or YAML into dataclasses, refusing unknown keys and values of the wrong type."""

import math
import types
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from .errors import InputError, in_words, listing

_NAMES = {int: "a whole number", float: "a number", str: "text", bool: "true or false", tuple: "a list"}


def build(kind: Any, data: Any, where: str) -> Any:
    """`data` as the type `kind`. `where` names it in errors."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Any:
        return data
    if origin in (Union, types.UnionType):
        if data is None and type(None) in parts:
            return None
        fitting = [part for part in parts if _fits(part, data)]
        return build((fitting or parts)[0], data, where)
    if origin is Literal:
        if not _fits(kind, data):
            raise InputError(f"{where} cannot be {data!r:.60}. Choose from: {listing(parts)}.")
        return data
    if data is None:
        raise InputError(f"{where} is empty. Give it a value, or leave the key out.")
    if not _fits(kind, data):
        raise InputError(f"{where} must be {_NAMES.get(origin or kind, 'keys with values')}, not {data!r:.60}.")
    if origin is tuple:
        kinds = [parts[0]] * len(data) if parts[-1] is Ellipsis else parts
        if len(kinds) != len(data):
            raise InputError(f"{where} must have {len(kinds)} items, not {len(data)}.")
        return tuple(build(*pair, f"{where}[{index}]") for index, pair in enumerate(zip(kinds, data, strict=True)))
    if origin is dict:
        return {str(key): build(parts[1], value, f"{where}.{key}") for key, value in data.items()}
    return _build_dataclass(kind, data, where) if is_dataclass(kind) else kind(data)


def _fits(kind: Any, data: Any) -> bool:
    origin = get_origin(kind)
    if origin is Literal:
        return isinstance(data, str) and data in get_args(kind)
    if origin is tuple:
        return isinstance(data, list | tuple)
    if origin is dict or is_dataclass(kind):
        return isinstance(data, dict)
    if kind is float:
        return (type(data) is float and math.isfinite(data)) or _fits(int, data)
    return type(data) is kind and (kind is not int or abs(data) < 2**53)


def _build_dataclass(kind: Any, data: dict, where: str) -> Any:
    hints = get_type_hints(kind)
    known = {field.name: field for field in fields(kind)}
    if unknown := [key for key in data if key not in known]:
        raise InputError(f"{where} has the unknown key {listing(unknown)}. It may have: {listing(known, 40)}.")
    needed = [name for name, field in known.items() if field.default is field.default_factory is MISSING]
    if missing := [name for name in needed if name not in data]:
        raise InputError(f"{where} needs {in_words(missing)}.")
    values = {name: build(hints[name], value, f"{where}.{name}") for name, value in data.items()}
    try:
        return kind(**values)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
