# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Profiles the native guest from outside, since it has no perf events of its own."""

import bisect
import collections
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from .lab import SECOND, Failure, run
from .profiling import HOST, KERNEL_START, MODULE

RECORD = ["perf", "record", "--quiet", "--no-buildid", "--no-bpf-event", "--event=cpu-clock",
          "--freq=3989", "--clockid=CLOCK_REALTIME"]
# The name of the host's processes in which the guest's programs run.
PROGRAMS = "uml-userspace"
SAMPLE = re.compile(r"\s*(.*?)\s+(\d+\.\d+):\s+([0-9a-f]+) (.*)")


def obstacle() -> str:
    """Why there can be no profile, if so."""
    try:
        done = subprocess.run([*(word for word in RECORD if word != "--quiet"), "--output=-",
                               "true"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                              text=True, check=False)
    except OSError as error:
        return f"perf cannot run on this host: {error.strerror}"
    if done.returncode == 0:
        return ""
    return ("perf cannot record on this host (is kernel.perf_event_paranoid above 2?): "
            + " ".join(done.stderr.split())[:200])


class Symbols:
    """The guest's /proc/kallsyms. Its kernel's addresses are those of a process of the host."""

    def __init__(self, kallsyms: str) -> None:
        rows = sorted((int(row[0], 16), row[2] + (MODULE if row[3:] == ["[mrc]"] else ""))
                      for row in map(str.split, kallsyms.splitlines()))
        self._starts = [start for start, _ in rows]
        self._names = [name for _, name in rows]

    def name(self, process: str, address: int, host_name: str) -> str:
        if address < KERNEL_START and process == PROGRAMS:
            return "user"
        if self._starts[0] <= address <= self._starts[-1]:
            return self._names[bisect.bisect(self._starts, address) - 1]
        return host_name + HOST


def count(lines: Iterable[str], symbols: Symbols,
          windows: Sequence[Sequence[int]]) -> list[dict[str, int]]:
    """For each window of time, how often each function was found running."""
    profiles = [collections.Counter[str]() for _ in windows]
    for match in filter(None, map(SAMPLE.match, lines)):
        instant_ns = float(match[2]) * SECOND
        for profile, (start_ns, end_ns) in zip(profiles, windows):
            if start_ns <= instant_ns < end_ns:
                profile[symbols.name(match[1], int(match[3], 16), match[4])] += 1
    return [dict(profile) for profile in profiles]


class Recording:
    """The files of one guest's run. An idle guest sleeps, and so leaves no samples."""

    def __init__(self, folder: Path) -> None:
        self.symbols = folder / "kallsyms"
        self._data = folder / "perf.data"
        self.wrapper = [*RECORD, f"--output={self._data}", "--"]

    def profiles(self, windows: Sequence[Sequence[int]]) -> list[dict[str, int]]:
        try:
            text = run("perf", "script", "--input", str(self._data), "--fields", "comm,time,ip,sym")
        except Failure as failure:
            raise ValueError(str(failure)) from failure
        return count(text.splitlines(), Symbols(self.symbols.read_text()), windows)
