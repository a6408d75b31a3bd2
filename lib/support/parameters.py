"""A model's settings as plain data for JSON, and back. A class or function is only ever named, never stored."""

import inspect
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

FindClass = Callable[[str], Any]  # from a stored name to one of our classes, or one that the caller gave


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def changed_settings(model: Any, plain: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    """Those that differ from its class's defaults, once both are made `plain`."""
    arguments = inspect.signature(type(model)).parameters.values()
    defaults = {argument.name: argument.default for argument in arguments}
    if any(argument.kind == argument.VAR_KEYWORD for argument in arguments):  # as a Summarizer's are
        with suppress(TypeError):
            defaults = type(model)().get_params(deep=False)
    settings = {name: plain(value) for name, value in model.get_params(deep=False).items()}
    return {
        name: value
        for name, value in settings.items()
        if name not in defaults or not _same(value, plain(defaults[name]))
    }


def _same(value: Any, default: Any) -> bool:
    return value is default or (isinstance(default, str | int | float | tuple) and repr(value) == repr(default))


def as_data(value: Any, named: dict[str, Any]) -> Any:
    """A tuple becomes a JSON list. Whatever else JSON lacks becomes a dict whose key says what it was.

    `named` gathers the classes and functions, so that no two of them go under one name.
    """
    if is_estimator(value):
        arguments = inspect.signature(type(value)).parameters
        settings = {
            name: as_data(setting, named)
            for name, setting in value.get_params(deep=False).items()
            if not (callable(setting) and name in arguments and setting is arguments[name].default)
        }
        return {"class": _name(type(value), named), "settings": settings}
    match value:
        case tuple():
            return [as_data(part, named) for part in value]
        case list():
            return {"list": as_data(tuple(value), named)}
        case Mapping():
            return {"dict": as_data(tuple(value.items()), named)}
        case np.ndarray():
            return {"array": value.tolist(), "dtype": value.dtype.str}
        case np.generic():
            return value.item()
        case os.PathLike():
            return os.fspath(value)
        case None | str() | int() | float():
            return value
    if callable(value) and getattr(value, "__name__", "").isidentifier():
        return {"function": _name(value, named)}
    raise TypeError(f"{value!r} cannot be saved as a setting. Use numbers, strings, arrays or named functions.")


def _name(thing: Any, named: dict[str, Any]) -> str:
    if named.setdefault(thing.__name__, thing) is not thing:
        raise TypeError(f"Two different things are named {thing.__name__}. To save them, give each its own name.")
    return thing.__name__


def from_data(data: Any, find: FindClass) -> Any:
    match data:
        case {"class": name, "settings": settings}:
            return find(name)(**{key: from_data(setting, find) for key, setting in settings.items()})
        case {"list": parts}:
            return list(from_data(parts, find))
        case {"dict": pairs}:
            return dict(from_data(pairs, find))
        case {"array": values, "dtype": dtype}:
            return np.array(values, dtype)
        case {"function": name}:
            return find(name)
        case list():
            return tuple(from_data(part, find) for part in data)
    return data
