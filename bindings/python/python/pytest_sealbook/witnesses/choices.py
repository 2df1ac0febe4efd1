"""Hypothesis's choices as a case, and back. A choice is a bool, an int, a float, a str or bytes."""

import math
import struct
from collections.abc import Iterable
from typing import Any

Choice = bool | int | float | str | bytes
Case = dict[str, Any]


def case_of(choices: Iterable[Choice]) -> Case:
    return {"actions": [_as_json(choice) for choice in choices]}


def choices_of(case: Case) -> list[Choice]:
    return [_from_json(action) for action in case["actions"]]


def _as_json(choice: Choice) -> object:
    if isinstance(choice, bytes):
        return {"bytes": choice.hex()}
    if isinstance(choice, float):
        # There are many NaNs, and `repr` has one word for them all.
        return {"float_bits": struct.pack(">d", choice).hex()} if math.isnan(choice) else {"float": repr(choice)}
    if isinstance(choice, str) and any("\ud800" <= letter <= "\udfff" for letter in choice):
        return {"code_points": [ord(letter) for letter in choice]}
    return choice


def _from_json(action: object) -> Choice:
    match action:
        case bool() | int() | str():
            return action
        case {"bytes": str(digits)}:
            return bytes.fromhex(digits)
        case {"float": str(text)}:
            return float(text)
        case {"float_bits": str(digits)}:
            return float(struct.unpack(">d", bytes.fromhex(digits))[0])
        case {"code_points": list(numbers)}:
            return "".join(map(chr, numbers))
    raise ValueError(f"{action!r} is no choice of Hypothesis's")
