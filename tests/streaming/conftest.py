"""Fixtures for the tests of Dask. They import it on use, since the other tests run without it."""

import pytest


@pytest.fixture
def small_targets(monkeypatch):
    """So that a few thousand rows are shuffled, as many millions would be."""
    monkeypatch.setattr("scoresweep._sources.dask.ranges.LEAST_TARGET", 1000)
    monkeypatch.setattr("scoresweep._sources.dask.exchange.MOST_HELD_PIECES", 16)


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "threads_per_worker": 1,
        "scheduler_kwargs": {"dashboard": False},
    }
    options |= dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    dask, distributed = map(pytest.importorskip, ["dask", "distributed"])
    with (
        dask.config.set({"distributed.worker.profile.enabled": False}),  # it slows every test
        distributed.LocalCluster(n_workers=2, processes=True, **options) as running,
    ):
        yield running


@pytest.fixture(params=["threads", "cluster"])
def scheduler(request):
    if request.param == "threads":
        yield
    else:
        with pytest.importorskip("distributed").Client(request.getfixturevalue("cluster")):
            yield
