"""Dataclasses to and from plain data, strictly: a wrong type or an unknown key is refused."""

from typing import Any, TypeVar

import cattrs
import numpy as np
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
    if type(value) is not wanted:
        raise _WrongTypeError(f"expected {_WANTED[wanted]}")
    return value


def _describe(error: BaseException, wanted: type | None) -> str:
    if isinstance(error, cattrs.ForbiddenExtraKeysError):
        return f"unknown key {', '.join(sorted(map(repr, error.extra_fields)))}"
    if isinstance(error, _WrongTypeError | FlocateError):
        return str(error)
    return format_exception(error, wanted)


_converter = cattrs.Converter(forbid_extra_keys=True)
for _kind in _WANTED:
    _converter.register_structure_hook(_kind, _exactly)


def from_plain(data: Any, kind: type[T], source: str) -> T:
    """Build `kind` from dicts and lists. `source` names where they came from, for the error."""
    try:
        return _converter.structure(data, kind)
    except Exception as error:
        cause = cattrs.transform_error(error, format_exception=_describe)[0]
        where = cause.replace(" @ $.", " at ").removesuffix(" @ $")
        raise FlocateError(f"{source}: {where}. Correct it and try again.") from None


def to_plain(record: Any) -> Any:
    return _converter.unstructure(record)
