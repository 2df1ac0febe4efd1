"""What was collected, in the process that collects: pytest's own, or each worker under xdist."""

from collections.abc import Callable, Generator
from typing import TypedDict

import pytest


class Collected(TypedDict):
    """It is sent between processes, so it holds only plain values."""

    planned: list[str]
    selected: list[str]
    # A file that could not be collected, or was skipped whole, stands for its tests. These have its outcome.
    files: dict[str, str]


def assignment_of(nodeid: str, config: pytest.Config) -> str:
    """With `--dist loadgroup`, xdist puts `@` and the group after a node id. The plan must not depend on that."""
    if "@" not in nodeid:
        return nodeid
    has_group = nodeid.rfind("@") > max(nodeid.rfind("]"), nodeid.rfind("::"))
    is_grouping = getattr(config.option, "dist", None) == "loadgroup" or getattr(config.option, "loadgroup", False)
    return nodeid.rpartition("@")[0] if has_group and is_grouping else nodeid


class Collection:
    def __init__(self, done: set[str], take: Callable[[Collected], object]) -> None:
        """Tests in `done` are deselected. `take` is called once collection is over."""
        self.done = done
        self.take = take
        self.items: list[pytest.Item] = []
        self.files: dict[str, str] = {}

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.items.append(item)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.files[report.nodeid or "."] = "errored" if report.failed else "skipped"

    # After all others, so that a plugin that splits the suite gives each job the same share as before.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield
        selected = {item: assignment_of(item.nodeid, config) for item in items}
        deselected = [] if config.option.sealbook_selected else [item for item in self.items if item not in selected]
        planned = {*selected.values(), *(assignment_of(item.nodeid, config) for item in deselected), *self.files}
        if done := [item for item in items if selected[item] in self.done]:
            config.hook.pytest_deselected(items=done)
            items[:] = [item for item in items if selected[item] not in self.done]
        files = {name: outcome for name, outcome in self.files.items() if name not in self.done}
        self.take({"planned": sorted(planned), "selected": [selected[item] for item in items], "files": files})
