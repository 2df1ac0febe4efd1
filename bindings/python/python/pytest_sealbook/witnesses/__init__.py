"""Failing Hypothesis tests as witnesses. Each test is a property, and a case is the list of choices that it drew."""

import importlib.metadata

import pytest

OLDEST_HYPOTHESIS = (6, 179)


def register(config: pytest.Config) -> None:
    versions = [found.version for found in importlib.metadata.distributions(name="hypothesis")]
    if not versions or tuple(map(int, versions[0].split(".")[:2])) < OLDEST_HYPOTHESIS:
        oldest = ".".join(map(str, OLDEST_HYPOTHESIS))
        raise pytest.UsageError(f"--sealbook-witnesses needs Hypothesis {oldest} or later")
    from . import session

    session.register(config)
