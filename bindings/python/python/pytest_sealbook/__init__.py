"""Sealbook's pytest plugin. pytest loads this file on every run, so it only declares the options.

The evaluator of witnesses imports it before pytest does, of which pytest would warn without PYTEST_DONT_REWRITE.
"""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("sealbook", "recording the run in a Sealbook ledger").addoption
    add("--sealbook", metavar="LEDGER", help="Record the plan and each result at this URL, or in this directory")
    add("--sealbook-experiment", metavar="NAME", help="The experiment's name (default: a new one)")
    add("--sealbook-missing", action="store_true", help="Run only the tests that have no result in the experiment")
    add("--sealbook-selected", action="store_true", help="Leave deselected tests out of a new plan")
    add("--sealbook-series", metavar="NAME", help="The series of a new plan, such as nightly")
    add("--sealbook-subject", metavar="KEY=VALUE", action="append", default=[], help="What is tested; may be repeated")
    add("--sealbook-repeats", choices=["worst", "best"], help="Which try counts, in a new plan (default: worst)")
    add("--sealbook-as", metavar="NAME", help="The authority to write under (default: local)")
    add("--sealbook-signing-key", metavar="FILE", help="The file that holds that authority's key")
    add("--sealbook-witnesses", metavar="LEDGER", help="Keep Hypothesis's failures here as witnesses, and gate on them")
    add(
        "--sealbook-files",
        metavar="GLOB",
        action="append",
        help="What a witness retains (default: **/*.py); may be repeated",
    )
    add("--sealbook-sandbox", action="store_true", help="Run witnesses in the sandbox")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("sealbook_witnesses") is not None:
        from . import witnesses

        witnesses.register(config)
    if config.getoption("sealbook") is not None:
        from .session import register

        register(config)
    elif config.getoption("sealbook_missing"):
        raise pytest.UsageError("--sealbook-missing needs --sealbook LEDGER")
