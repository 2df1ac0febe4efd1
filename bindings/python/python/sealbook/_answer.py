"""An operation's JSON, as an object whose attributes are its keys."""

import functools
import keyword
import reprlib
import types
import typing
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

_SHORT = reprlib.Repr()
_SHORT.maxstring = 70
_SHORT.maxother = 200


class Answer:
    """What the command prints under `--json`. A key that is a word of Python's has `_` after it, as in `from_`.

    An answer is true just if the command would exit 0, so `assert experiment.check()` does what it seems to.
    """

    __slots__ = ("_is_yes", "_json")

    def __init__(self, json: dict[str, Any], is_yes: bool = True) -> None:
        self._json = json
        self._is_yes = is_yes

    def __bool__(self) -> bool:
        return self._is_yes

    def to_dict(self) -> dict[str, Any]:
        """The JSON itself."""
        return self._json

    def __getitem__(self, key: str) -> Any:
        return self._json[key]

    def __eq__(self, other: object) -> bool:
        return self._json == (other._json if isinstance(other, Answer) else other)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._json, self._is_yes)

    def __dir__(self) -> list[str]:
        return [*_types_of_fields(type(self)), "to_dict"]

    def __repr__(self) -> str:
        if "summary" in self._json and "status" in self._json:
            return f"<{type(self).__name__} {self['experiment']!r} {self['status']}: {self['summary']}>"
        fields = ", ".join(f"{key}={_SHORT.repr(value)}" for key, value in self._json.items())
        return f"{type(self).__name__}({fields})"

    def _repr_html_(self) -> str:
        from html import escape

        shown = {key: value for key, value in self._json.items() if value not in (None, [], {})}
        cell = '<td style="text-align: left">{}</td>'.format
        rows = (f"<tr><th>{escape(key)}</th>{cell(escape(_SHORT.repr(value)))}</tr>" for key, value in shown.items())
        caption = escape(str(self._json.get("summary", type(self).__name__)))
        return f"<table><caption>{caption}</caption>{''.join(rows)}</table>"

    # A type checker that saw this would accept any misspelt attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hints = {} if name.startswith("_") else _types_of_fields(type(self))
            if name not in hints:
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}", name=name, obj=self)
            key = name[:-1] if keyword.iskeyword(name[:-1]) and name.endswith("_") else name
            return _as_typed(self._json.get(key), hints[name])


_types_of_fields: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


def _as_typed(value: Any, hint: Any) -> Any:
    """Wraps each object in `value` that `hint` says is an answer."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return _as_typed(value, arguments[0])
    if isinstance(value, list) and origin is list and arguments[0] is not str:
        return [_as_typed(inner, arguments[0]) for inner in value]
    if isinstance(value, dict) and origin is dict:
        return {key: _as_typed(inner, arguments[1]) for key, inner in value.items()}
    if isinstance(value, dict) and origin is None and isinstance(hint, type) and issubclass(hint, Answer):
        return hint(value)
    return value
