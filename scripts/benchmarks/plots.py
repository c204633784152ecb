# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Draws goodput against time around each fault."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .contenders import CONTENDERS
from .fabric import EXPERIMENTS
from .figures import rate
from .lab import MS, US, Json
from .results import Results

STEP_NS = 50 * US
COLOURS = {"rdm": "#0b5cad", "stream": "#2ca9c9", "tcp": "#777777", "mptcp": "#d9730d"}

matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mrc", "font.size": 9,
                            "axes.spines.top": False, "axes.spines.right": False})


def broken_spans(record: Json) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for at, action in record["events"]:
        words = action.split()
        if words[0] == "restore":
            spans[-1] = (spans[-1][0], at)
        elif "--flap" in words:
            period = int(words[words.index("--period") + 1].removesuffix("ns"))
            count = int(words[words.index("--flap") + 1])
            spans += [(begin, begin + period // 2)
                      for begin in range(at, at + count * period, period)]
        else:
            spans.append((at, record["end_ns"]))
    return spans


def draw(experiment: str, contenders: dict[str, dict[str, Json]], path: Path) -> None:
    names = [name for name in EXPERIMENTS[experiment].runs
             if any(name in runs for runs in contenders.values())]
    figure = Figure(figsize=(8, 1.1 + 2 * len(names)), layout="constrained")
    figure.suptitle(f"{EXPERIMENTS[experiment].summary}\n"
                    "8 × 100 Gb/s in virtual time; the fault is shaded")

    for name, axes in zip(names, figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]):
        records = {CONTENDERS[key]: runs[name] for key, runs in contenders.items() if name in runs}
        for contender, record in records.items():
            starts = range(0, record["end_ns"], STEP_NS)
            axes.plot([(start + STEP_NS / 2) / MS for start in starts],
                      [rate(record, start, start + STEP_NS) for start in starts],
                      "--" if contender.tuned else "-", label=contender.title,
                      color=COLOURS[contender.transport], zorder=3 if contender.ours else 2,
                      linewidth=1.6 if contender.ours else 1)
        for begin, end in broken_spans(next(iter(records.values()))):
            axes.axvspan(begin / MS, end / MS, color="#f6dcdc", linewidth=0)
        axes.set(ylabel="goodput, Gb/s", title=name if len(names) > 1 else "", ylim=(0, 1100))
        axes.margins(x=0)
    figure.axes[0].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.axes[-1].set_xlabel("virtual time, ms")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw_all(results: Results, folder: Path) -> None:
    """Writes FOLDER/NAME.svg for each experiment that has records in time."""
    drawable: dict[str, dict[str, dict[str, Json]]] = {}
    for experiment, contender, runs in results.each():
        if timed := {name: record for name, record in runs.items() if "events" in record}:
            drawable.setdefault(experiment, {})[contender] = timed
    folder.mkdir(parents=True, exist_ok=True)
    for experiment, contenders in drawable.items():
        draw(experiment, contenders, folder / f"{experiment}.svg")
