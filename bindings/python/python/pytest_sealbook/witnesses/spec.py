"""The spec of a test's property: the project's files, and which of them are the subject."""

import json
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, cast

import pytest

from sealbook._spec import spec_with_files

from .engine import CLASS

if TYPE_CHECKING:
    from sealbook.requests import SpecFile

EVALUATOR = ["python3", "-m", "pytest_sealbook.witnesses"]


def spec_of(test: str, config: pytest.Config) -> "SpecFile":
    """`test` is a node id, which is the property's name too."""
    root = config.rootpath
    test_file = test.partition("::")[0]
    listed = [*(config.option.sealbook_files or ["**/*.py"]), test_file]
    settings = [config.inipath.name] if config.inipath and config.inipath.parent == root else []
    keys: dict[str, object] = {
        "name": test,
        "classes": [CLASS],
        "command": [*EVALUATOR, f"--import-mode={config.option.importmode}", f"./{test}"],
        "files": listed + settings,
        # An editable install would be the code of today, whatever was retained.
        "env.PYTHONPATH": "src",
        "env.PYTHONHASHSEED": "0",
        # Hypothesis has shrunk it.
        "budget.evaluations": 0,
    }
    spec = spec_with_files(test, _as_toml(keys), root)
    paths = [cast("dict[str, str]", listed_file["file"])["name"] for listed_file in spec["files"]]
    keys["subject_files"] = [path for path in paths if path not in settings and not _judges(path, test_file)]
    spec["text"] = _as_toml(keys)
    return spec


def _judges(path: str, test_file: str) -> bool:
    """The test's own file, each `conftest.py`, and the helpers in a folder of tests."""
    file = PurePosixPath(path)
    is_other_test = file.match("test_*.py") or file.match("*_test.py")
    is_helper = not is_other_test and not {"test", "tests"}.isdisjoint(file.parent.parts)
    return path == test_file or file.name == "conftest.py" or is_helper


def _as_toml(keys: dict[str, object]) -> str:
    """Strings, numbers and lists of them are written as in JSON."""
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items())
