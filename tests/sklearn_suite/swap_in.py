"""A pytest plugin that runs scikit-learn's own tests on our functions.

It swaps them in before collection, by hand or with `patch_sklearn` if SWAP_IN_BY says "patch". It
drops the checks on the wording of our messages, and writes the outcome of every test that entered
our code to the file that SWAP_IN_REPORT names.
"""

import functools
import json
import os
from pathlib import Path

import pytest
import sklearn.metrics
from sklearn.metrics import _classification, _ranking

import scoresweep
from scoresweep import adapters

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
    names = set(scoresweep.__all__) & set(sklearn.metrics.__all__)
    pytest.warns = without_wording(pytest.warns)
    for name in names:
        setattr(scoresweep, name, recorded(getattr(scoresweep, name)))
    if os.environ["SWAP_IN_BY"] == "patch":
        adapters.patch_sklearn()
        return
    pytest.raises = without_wording(pytest.raises)
    for module in sklearn.metrics, _classification, _ranking:
        for name in names & set(vars(module)):
            setattr(module, name, getattr(scoresweep, name))


def pytest_runtest_logreport(report):
    if report.when == "call" and calls:
        outcomes[report.nodeid.rpartition("::")[2]] = report.outcome
    calls.clear()


def pytest_sessionfinish():
    Path(os.environ["SWAP_IN_REPORT"]).write_text(json.dumps(outcomes))
