# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Lays figures out as a table that is both readable text and reStructuredText."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from .figures import Figure


@dataclass
class Row:
    """One experiment's figures and failures, by the title of their column."""

    name: str
    figures: dict[str, list[Figure]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


def quantity(value: float, unit: str) -> str:
    if unit == "µs" and value >= 10_000:
        value, unit = value / 1000, "ms"
    if isinstance(value, int) or value >= 1000:
        number = f"{value:.0f}"
    else:
        number = f"{value:.{1 if value >= 10 else 2 if unit else 3}f}"
    return number + ("" if unit in ("", "%") else " ") + unit


def target(figure: Figure) -> str:
    unit = figure.unit if figure.unit in ("", "%") else f" {figure.unit}"
    if figure.least is not None:
        return f"≥ {figure.least:g}{unit}"
    if figure.most:
        return f"≤ {figure.most:g}{unit}"
    return "" if figure.most is None else "0"


def cell(row: Row, column: str, label: str, judged: bool) -> str:
    if column in row.errors:
        return "**failed**" if judged else "failed"
    for figure in row.figures.get(column, []):
        if figure.label == label:
            text = figure.absent if figure.value is None else quantity(figure.value, figure.unit)
            return f"**{text}: missed**" if judged and figure.met is False else text
    return ""


def misses(rows: Sequence[Row], judged: Collection[str]) -> int:
    return sum((column in row.errors) + sum(figure.met is False for figure in figures)
               for row in rows for column, figures in row.figures.items() if column in judged)


def render(rows: Sequence[Row], columns: Sequence[str], judged: Collection[str]) -> str:
    """Only the `judged` columns are held to the targets."""
    columns = [column for column in columns if any(column in row.figures for row in rows)]
    lines = [["Name", "Figure", "Target", *columns]]
    for row in rows:
        labels = {figure.label: target(figure)
                  for figures in row.figures.values() for figure in figures}
        for label, goal in (labels or {"no figures": ""}).items():
            lines.append([row.name, label, goal,
                          *(cell(row, column, label, column in judged) for column in columns)])

    widths = [max(map(len, cells)) for cells in zip(*lines)]
    rule = ["=" * width for width in widths]
    text = "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n"
                   for line in (rule, lines[0], rule, *lines[1:], rule))
    return text + "".join(f"\n{row.name}, {column}: {error}\n"
                          for row in rows for column, error in row.errors.items())
