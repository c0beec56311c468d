"""Checks JSON against the SDKs' `TypedDict`s.

pydantic would let unknown keys pass, and puts off checking an `Iterable` until it is read.
"""

import functools
from collections.abc import Iterable
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict


@functools.cache
def members(shape: Any) -> dict[str, Any]:
    return get_type_hints(shape, include_extras=True)


def fits(value: Any, shape: Any) -> bool:
    origin, args = get_origin(shape), get_args(shape)
    if origin in (Required, NotRequired, Annotated):
        return fits(value, args[0])
    if origin in (Union, UnionType):
        return any(fits(value, option) for option in args)
    if origin is Literal:
        return value in args
    if is_typeddict(shape):
        known = members(shape)
        required = {name for name, member in known.items() if get_origin(member) is Required}
        return (
            isinstance(value, dict)
            and required <= value.keys() <= known.keys()
            and all(fits(member, known[name]) for name, member in value.items())
        )
    if origin is dict:
        return isinstance(value, dict) and all(fits(it, args[1]) for it in value.values())
    if origin is not None and issubclass(origin, Iterable):
        return isinstance(value, list) and all(fits(it, args[0]) for it in value)
    return shape is Any or isinstance(value, origin or shape)
