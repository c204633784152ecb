# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A set of fabric results: the records of the runs, and the figures judged from them."""

import json
from collections.abc import Iterator
from pathlib import Path

from .contenders import CONTENDERS
from .fabric import EXPERIMENTS
from .figures import Figure
from .lab import Json
from .table import Row


class Results:
    def __init__(self) -> None:
        self.runs: dict[str, dict[str, dict[str, Json]]] = {}  # experiment, contender, run

    def add(self, experiment: str, contender: str, run: str, record: Json) -> None:
        self.runs.setdefault(experiment, {}).setdefault(contender, {})[run] = record

    def load(self, path: Path) -> None:
        """Adds what --json printed. Only the records count; they are judged anew."""
        try:
            for experiment, entry in json.loads(path.read_text())["experiments"].items():
                for contender, result in entry["contenders"].items():
                    for run, record in result["runs"].items():
                        if contender not in CONTENDERS or run not in EXPERIMENTS[experiment].runs:
                            raise KeyError(f"{experiment}/{run} of {contender}")
                        self.add(experiment, contender, run, record)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{path} is not a result of scripts/bench fabric: {error}") from error

    def each(self) -> Iterator[tuple[str, str, dict[str, Json]]]:
        for experiment in EXPERIMENTS:
            for contender in CONTENDERS:
                if runs := self.runs.get(experiment, {}).get(contender):
                    yield experiment, contender, runs

    def rows(self) -> list[Row]:
        rows: dict[str, Row] = {}
        for experiment, contender, runs in self.each():
            row = rows.setdefault(experiment, Row(experiment))
            title = CONTENDERS[contender].title
            errors = [f"{name}: {run['error']}" for name, run in runs.items() if "error" in run]
            if errors:
                row.errors[title] = "; ".join(errors)
            row.figures[title] = judge(experiment, runs)
        return list(rows.values())

    def to_json(self) -> Json:
        experiments: Json = {}
        for name, contender, runs in self.each():
            experiment = EXPERIMENTS[name]
            entry = experiments.setdefault(name, {
                "summary": experiment.summary,
                "clock": "virtual" if experiment.kernel == "timed" else "real",
                "contenders": {}})
            figures = [figure.to_json() for figure in judge(name, runs)]
            entry["contenders"][contender] = {"figures": figures, "runs": runs}
        return {"suite": "fabric", "experiments": experiments}


def judge(name: str, runs: dict[str, Json]) -> list[Figure]:
    """There are no figures unless every run of the experiment ended with its data verified."""
    experiment = EXPERIMENTS[name]
    if runs.keys() != experiment.runs.keys() or any("error" in run for run in runs.values()):
        return []
    return experiment.judge(**runs)
