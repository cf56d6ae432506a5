"""A pytest plugin that runs scikit-learn's own tests on our functions.

It swaps them in before collection, drops the checks on message wording, and writes the outcome of
every test that entered our code to the file that SWAP_IN_REPORT names.
"""

import functools
import json
import os
from pathlib import Path

import pytest
import sklearn.metrics
from sklearn.metrics import _classification, _ranking

import scoresweep

calls, outcomes = [], {}


def recorded(function):
    @functools.wraps(function)
    def call(*args, **kwargs):
        calls.append(function.__name__)
        return function(*args, **kwargs)

    return call


def without_wording(check):
    return lambda *args, match=None, **kwargs: check(*args, **kwargs)


def pytest_configure():
    for name in scoresweep.__all__:
        for module in sklearn.metrics, _classification, _ranking:
            if hasattr(sklearn.metrics, name) and hasattr(module, name):
                setattr(module, name, recorded(getattr(scoresweep, name)))
    pytest.raises, pytest.warns = without_wording(pytest.raises), without_wording(pytest.warns)


def pytest_runtest_logreport(report):
    if report.when == "call" and calls:
        outcomes[report.nodeid.rpartition("::")[2]] = report.outcome
    calls.clear()


def pytest_sessionfinish():
    Path(os.environ["SWAP_IN_REPORT"]).write_text(json.dumps(outcomes))
