"""Dataclasses to and from plain data, strictly: a wrong type or an unknown key is refused."""

import math
from collections.abc import Callable
from dataclasses import is_dataclass
from types import GenericAlias
from typing import Any, Literal, TypeVar, get_args, get_origin

import cattrs
import numpy as np
from cattrs.cols import list_structure_factory
from cattrs.v import format_exception

from flocate.errors import FlocateError

T = TypeVar("T")

_WANTED = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    bytes: "bytes",
    np.ndarray: "an array",
}


class _WrongTypeError(TypeError):
    pass


def _exactly(value: Any, wanted: type) -> Any:
    if wanted is float and type(value) is int:
        return float(value)
    if type(value) is not wanted or (isinstance(value, float) and not math.isfinite(value)):
        raise _WrongTypeError(f"expected {_WANTED[wanted]}")
    return value


def _describe(error: BaseException, wanted: type | None) -> str:
    if isinstance(error, cattrs.ForbiddenExtraKeysError):
        return f"unknown key {', '.join(sorted(map(repr, error.extra_fields)))}"
    if isinstance(error, _WrongTypeError | FlocateError):
        return str(error)
    if get_origin(wanted) is Literal:
        return f"expected one of {', '.join(map(str, get_args(wanted)))}"
    if isinstance(error, AttributeError | TypeError) and is_dataclass(wanted):
        return "expected keys with values"
    return format_exception(error, wanted)


def _is_sequence(kind: Any) -> bool:
    return get_origin(kind) is list or (get_origin(kind) is tuple and ... in get_args(kind))


def _only_from_a_list(kind: Any) -> Callable[[Any, Any], Any]:
    """Left alone, cattrs would take text for a list of its letters."""
    as_list = GenericAlias(list, get_args(kind)[:1])
    structure = list_structure_factory(as_list, _converter)  # type: ignore[arg-type]

    def checked(value: Any, _: Any) -> Any:
        if not isinstance(value, list | tuple):
            raise _WrongTypeError("expected a list")
        return get_origin(kind)(structure(value, as_list))

    return checked


_converter = cattrs.Converter(forbid_extra_keys=True)
_converter.register_structure_hook_factory(_is_sequence, _only_from_a_list)
for _kind in _WANTED:
    _converter.register_structure_hook(_kind, _exactly)


def from_plain(data: Any, kind: type[T], source: str) -> T:
    """Build `kind` from dicts and lists. `source` names where they came from, for the error."""
    try:
        return _converter.structure(data, kind)
    except Exception as error:
        if is_dataclass(kind) and not isinstance(data, dict):
            raise FlocateError(f"{source}: expected keys with values. Correct it.") from None
        cause = cattrs.transform_error(error, format_exception=_describe)[0]
        where = cause.replace(" @ $.", " at ").removesuffix(" @ $")
        raise FlocateError(f"{source}: {where}. Correct it and try again.") from None


def to_plain(record: Any) -> Any:
    return _converter.unstructure(record)
