"""Users' metrics, which --metrics and --require name as `module:name`."""

import argparse
import importlib
import os
import sys
from types import ModuleType

from scoresweep._catalogue.metric import PREFIX_RULES, Metric
from scoresweep._catalogue.names import read_metrics
from scoresweep._cli.messages import FlagMistake, Refusal, worded


def import_user_metrics(options: argparse.Namespace) -> None:
    """Put each one's name in place of its path, and the metric in `options.user_metrics`."""
    imported = {text: _import_metric(text) for text in options.metrics or [] if _is_path(text)}
    for requirement in options.require:
        try:
            if _is_path(text := requirement.metric):
                imported[text] = _import_metric(text)
            elif text not in (metric.name for metric in imported.values()):
                read_metrics(text)
        except ValueError as error:
            raise FlagMistake(f"--require: {worded(error)}") from None
    if imported:  # no two may share a name
        read_metrics([*imported.values(), *(t for t in options.metrics or [] if t not in imported)])
    names = {path: metric.name for path, metric in imported.items()}
    options.user_metrics = {metric.name: metric for metric in imported.values()}
    options.metrics = options.metrics and [names.get(text, text) for text in options.metrics]
    options.require = [r._replace(metric=names.get(r.metric, r.metric)) for r in options.require]


def metrics_named(
    names: list[str] | None, options: argparse.Namespace
) -> list[str | Metric] | None:
    """As the library takes them."""
    return None if names is None else [options.user_metrics.get(name, name) for name in names]


def _is_path(text: str) -> bool:
    """A slip in a name such as `threshold:best_f1` must not import anything."""
    module, colon, _ = text.partition(":")
    return bool(colon) and module + colon not in PREFIX_RULES


def _import_metric(path: str) -> Metric:
    module_name, _, name = path.partition(":")
    words = *module_name.split("."), name
    if module_name.endswith(".py") or not all(word.isidentifier() for word in words):
        raise Refusal(
            f"{path!r} must be like my_metrics:profit, for the Metric called profit in the file "
            "my_metrics.py of the current folder"
        )
    try:
        module = _import_module(module_name)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise Refusal(f"{path}: importing {module_name} raised {cause}") from None
    if not hasattr(module, name):
        raise Refusal(f"{path}: {getattr(module, '__file__', None) or module_name} has no {name}")
    if not isinstance(metric := getattr(module, name), Metric):
        raise Refusal(
            f"{path} is of type {type(metric).__name__}: make a Metric with "
            "scoresweep.Metric.from_counts or from_rows, and name that"
        )
    return metric


def _import_module(name: str) -> ModuleType:
    """The current folder is searched only now, so that its files cannot stand in for a library."""
    sys.path.insert(0, folder := os.getcwd())
    try:
        return importlib.import_module(name)
    finally:
        sys.path.remove(folder)
