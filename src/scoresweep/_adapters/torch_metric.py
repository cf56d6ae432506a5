"""An Accumulator as a torchmetrics.Metric. Importing this module imports PyTorch."""

import functools
import math
from typing import TYPE_CHECKING, Any

from scoresweep._adapters.outputs import AdapterCall
from scoresweep._adapters.undefined import comparable_values
from scoresweep._api.accumulator import Accumulator
from scoresweep._catalogue.names import read_metrics
from scoresweep._extras import load
from scoresweep._sources.merged import Summarised
from scoresweep._types import ArrayLike
from scoresweep.exceptions import InputError

if TYPE_CHECKING:
    import torchmetrics
else:
    torchmetrics = load("torchmetrics", "torch")
torch = load("torch", "torch")

OPTIONS_OF_TORCHMETRICS = ("sync_on_compute", "process_group")


def make_torch_metric(call: AdapterCall) -> "TorchMetric":
    """torchmetrics reads the direction from the class, and a collection's keys from its name."""
    metrics = read_metrics(call.metrics)
    name = "_".join(metric.name for metric in metrics).replace(".", "_")  # as a module's must be
    directions = {metric.higher_is_better for metric in metrics}
    members = {"higher_is_better": directions.pop() if len(directions) == 1 else None}
    made: TorchMetric = type(name, (TorchMetric,), members)(call)
    return made


class TorchMetric(torchmetrics.Metric):  # type: ignore[misc]
    """It declares no state to torchmetrics, whose states must be tensors."""

    is_differentiable = full_state_update = False

    def __init__(self, call: AdapterCall) -> None:
        options = dict(call.options)
        theirs = {name: options.pop(name) for name in OPTIONS_OF_TORCHMETRICS if name in options}
        # With a cache, a process that got no new rows would leave the others waiting for it.
        super().__init__(compute_with_cache=False, **theirs)
        self._call = call
        self._new_accumulator = functools.partial(Accumulator, metrics=call.metrics, **options)
        self._metrics = read_metrics(call.metrics)
        self._is_persistent = False
        self.accumulator = self._new_accumulator()

    def update(self, preds: Any, target: ArrayLike, sample_weight: ArrayLike | None = None) -> None:
        self._add(self.accumulator, preds, target, sample_weight)

    def _add(self, accumulator: Accumulator, preds: Any, target: Any, weights: Any) -> None:
        """As in torchmetrics, whole numbers are predicted classes."""
        preds = torch.as_tensor(preds)
        if preds.is_floating_point() or not all(metric.of_predictions for metric in self._metrics):
            accumulator.update(target, preds, weights)
        else:
            accumulator.update(target, None, weights, y_pred=preds)

    def forward(self, preds: Any, target: ArrayLike, sample_weight: ArrayLike | None = None) -> Any:
        """Add a batch, and return the value of that batch alone."""
        if self._is_synced:
            raise RuntimeError("this metric holds the rows of all processes: call unsync first")
        self.update(preds, target, sample_weight)
        with self._new_accumulator() as batch:
            self._add(batch, preds, target, sample_weight)
            try:
                values = _values_of(batch)
            except InputError:  # as when all its rows are ignored; `compute` raises a lasting fault
                values = {metric.name: math.nan for metric in self._metrics}
        self._forward_cache = self._as_tensors(values)
        return self._forward_cache

    def compute(self) -> Any:
        return self._as_tensors(_values_of(self.accumulator))

    def _as_tensors(self, values: dict[str, float]) -> Any:
        tensors = {
            name: torch.tensor(value, dtype=torch.float64, device="cpu")
            for name, value in values.items()
        }
        return tensors if isinstance(self._call.metrics, list) else tensors[self._metrics[0].name]

    def reset(self) -> None:
        super().reset()
        self.accumulator.reset()

    def merge_state(self, incoming_state: "TorchMetric") -> None:
        self.accumulator.merge(incoming_state.accumulator)

    @property
    def update_called(self) -> bool:
        """A process may have an empty shard, which is no cause for torchmetrics' warning."""
        return bool(super().update_called or (self._to_sync and self.distributed_available_fn()))

    def _sync_dist(self, dist_sync_fn: Any = None, process_group: Any = None) -> None:
        group = process_group or self.process_group
        states: list[Any] = [None] * torch.distributed.get_world_size(group)
        torch.distributed.all_gather_object(states, self.accumulator.state_dict(), group)
        merged = self._new_accumulator()
        with self._new_accumulator() as shard:
            while states:  # in one order, so that every process rounds alike
                shard.load_state_dict(states.pop())
                merged.merge(shard)
        self._cache = {"accumulator": self.accumulator}  # which `unsync` puts back
        self.accumulator = merged

    def persistent(self, mode: bool = False) -> None:
        self._is_persistent = mode

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, *_: Any) -> None:
        if self._is_persistent:
            destination[f"{prefix}accumulator"] = self.accumulator.state_dict()

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        if (state := state_dict.pop(f"{prefix}accumulator", None)) is not None:
            self.accumulator.load_state_dict(state)
            self._update_count = 1
        super()._load_from_state_dict(state_dict, prefix, *rest)

    def __reduce__(self) -> tuple[Any, ...]:
        state: Any = self.__getstate__()
        del state["_call"], state["_new_accumulator"], state["_metrics"]  # which are made anew
        return *self._call.reduced(), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """That of torchmetrics would wrap `update` and `compute` a second time."""
        self.__dict__.update(state)


def _values_of(accumulator: Accumulator) -> dict[str, float]:
    source = accumulator._answer(None, None, None, False)
    source.merged.begin(source.plan)
    return comparable_values(
        source.plan, lambda plan: Summarised(source.merged, plan, source.sweep)
    )
