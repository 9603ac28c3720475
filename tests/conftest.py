"""Fixtures for every test, and the rule that in CI a skip is a failure."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests already run on every core
settings.register_profile("judder", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("judder")


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings, which is not part of the project."""
    folder = Path(os.environ.get("JUDDER_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no public recordings: set JUDDER_DATA")
    return folder


def fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped_in_ci((yield))
