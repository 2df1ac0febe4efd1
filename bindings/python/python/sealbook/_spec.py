"""The TOML file of a property or a search, as a request holds it."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from . import _native
from ._values import StrPath

if TYPE_CHECKING:
    from .requests import SpecFile


def read_spec(path: StrPath) -> "SpecFile":
    """Reads a spec and the files that it lists, for `witness_property`, `witness_check` or `evolve_run`."""
    path = Path(path)
    return spec_with_files(str(path), path.read_text(encoding="utf-8-sig"), path.parent)


def spec_with_files(name: str, text: str, directory: Path) -> "SpecFile":
    spec: SpecFile = json.loads(_native.spec_with_files(name, text, directory))
    return spec
