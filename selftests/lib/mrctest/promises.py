# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Holds the product to the lines that are stored in selftests/abi."""

import os

from .project import SELFTESTS
from .tap import note

STORED = SELFTESTS / "abi"


def keeps(name, lines):
    """Every stored line must still be among these. With MRC_RECORD set, new ones are stored."""
    path, lines = STORED / f"{name}.txt", dict.fromkeys(lines)
    stored = path.read_text().splitlines()
    new = [line for line in lines if line not in stored]
    if broken := [line for line in stored if line not in lines]:
        raise AssertionError("\n".join([f"- {line}" for line in broken]
                                       + [f"+ {line}" for line in new]))
    if os.environ.get("MRC_RECORD"):
        path.write_text("".join(f"{line}\n" for line in stored + new))
        return
    assert stored, f"{path} is empty"
    if new:
        note(f"{name}.txt lacks {len(new)} new lines, which MRC_RECORD=1 adds")


def values(data, path):
    """A line for each value in JSON-like data."""
    if isinstance(data, dict):
        return [line for key, each in data.items() for line in values(each, f"{path}.{key}")]
    if isinstance(data, list):
        return [line for n, each in enumerate(data) for line in values(each, f"{path}[{n}]")]
    return [f"{path} = {data}"]


def shape(data, path):
    """A line for each key in JSON, with the type of its value."""
    if isinstance(data, dict):
        return [line for key, each in data.items() for line in shape(each, f"{path}.{key}")]
    if isinstance(data, list):
        return [line for each in data for line in shape(each, f"{path}[]")]
    kinds = {bool: "boolean", int: "number", float: "number", str: "string", type(None): "null"}
    return [f"{path} {kinds[type(data)]}"]
