"""Read a typed value from JSON, and give its payload encoding (SPEC.md, section 10).

Both follow from the annotations. An `int` is a u64, `bytes` are 32 of them, and a `frozenset` is the `{T}` of
DOMAINS.md. A field with a default may be left out of the JSON, and so may an option.
"""

import math
import re
import struct
from dataclasses import MISSING, Field, fields, is_dataclass
from typing import Any, get_args, get_origin

from read_ledger import require

WIDTHS = {0xFB: 2, 0xFC: 4, 0xFD: 8}


def has_default(field: Field[object]) -> bool:
    return field.default is not MISSING or field.default_factory is not MISSING


def parse(kind: Any, value: Any) -> object:
    options = get_args(kind)
    if type(None) in options:
        return None if value is None else parse(options[0], value)
    if (container := get_origin(kind)) in (list, frozenset):
        require(isinstance(value, list), "a list is expected")
        return container(parse(options[0], item) for item in value)
    if container is tuple:
        require(isinstance(value, list) and len(value) == len(options), "a pair is expected")
        return tuple(map(parse, options, value))
    if container is dict:
        require(isinstance(value, dict), "an object is expected")
        return {parse(options[0], key): parse(options[1], item) for key, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        kinds = kind.__annotations__
        require(isinstance(value, dict) and value.keys() <= kinds.keys(), "an object with just its fields is expected")
        names = [field.name for field in fields(kind) if field.name in value or not has_default(field)]
        return kind(**{name: parse(kinds[name], value.get(name)) for name in names})
    if kind is bool:
        require(isinstance(value, bool), "true or false is expected")
        return value
    if kind is int:
        require(type(value) is int and 0 <= value < 2**64, "a u64 is expected")
        return value
    if kind is float:
        require(type(value) in (int, float) and math.isfinite(value), "an f64 is expected")
        return float(value)
    require(isinstance(value, str) and not re.search("[\ud800-\udfff]", value), "a UTF-8 string is expected")
    if kind is bytes:
        require(bool(re.fullmatch("[0-9a-fA-F]{64}", value)), "32 bytes of hex are expected")
        return bytes.fromhex(value)
    require(kind is str or value in options, "the word is unknown")
    return value


def encode(value: Any, kind: Any = None) -> bytes:
    """`kind` is needed only for an option, which a value does not show."""
    options = get_args(kind)
    if type(None) in options:
        return b"\0" if value is None else b"\1" + encode(value)
    if isinstance(value, list):
        return encode(len(value)) + b"".join(map(encode, value))
    if isinstance(value, frozenset):
        return encode(sorted(value))
    if isinstance(value, dict):
        # Unlike a set's members, a map's keys sort with the length that leads them.
        return encode(sorted(value.items(), key=lambda entry: encode(entry[0])))
    if isinstance(value, tuple):
        return b"".join(map(encode, value))
    if isinstance(value, float):
        return struct.pack("<d", value)
    if isinstance(value, str):
        return encode(value.encode())
    if isinstance(value, bytes):
        return encode(len(value)) + value
    if isinstance(value, int):
        if value < 251:
            return bytes([value])
        mark = min(mark for mark, width in WIDTHS.items() if value < 256**width)
        return bytes([mark]) + value.to_bytes(WIDTHS[mark], "little")
    return b"".join(encode(getattr(value, name), field) for name, field in type(value).__annotations__.items())
