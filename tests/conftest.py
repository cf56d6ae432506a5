import pytest
from hypothesis import HealthCheck, settings

from scoresweep import _threads
from scoresweep._kernels import vector
from scoresweep._summaries import ordering

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=vector.available())
def instruction_set(request):
    before = vector.in_use()
    vector.use(request.param)
    yield request.param
    vector.use(before)


@pytest.fixture
def many_cores(monkeypatch):
    """Allow more threads than the machine has cores, and give them work on small inputs."""
    monkeypatch.setattr(_threads, "usable_cores", lambda: 7)
    monkeypatch.setattr(ordering, "TASK_ROWS", 1000)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("SCORESWEEP_NUM_THREADS", raising=False)


@pytest.fixture(params=["direct", "buckets", "ties"])
def route(request, monkeypatch, instruction_set):
    """Force each way of ordering rows, whatever their number, and confirm that it was taken.

    The table of ties gives up on too many scores, so buckets may follow it.
    """
    monkeypatch.setattr(ordering, "DIRECT_ROWS", 10**9 if request.param == "direct" else 0)
    monkeypatch.setattr(ordering, "_bucket_count", lambda rows: max(4, int(rows**0.5) // 6))
    monkeypatch.setattr(ordering, "MOST_DISTINCT_SHARE", 1 if request.param == "ties" else -1)
    taken = set()

    def watch(name, attribute):
        real = getattr(ordering, attribute)
        monkeypatch.setattr(ordering, attribute, lambda *args: taken.add(name) or real(*args))

    watch("direct", "_sort_directly")
    watch("buckets", "_scatter")
    watch("ties", "TieTable")
    yield request.param
    assert taken - ({"buckets"} if request.param == "ties" else set()) == {request.param}


@pytest.fixture
def tiny_limits(monkeypatch):
    """So that a few hundred rows spill, as many millions would."""
    monkeypatch.setattr("scoresweep._limits.LEAST_MEMORY", 1)
