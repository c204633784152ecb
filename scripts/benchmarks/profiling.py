# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where the processors' time goes while data flows, by perf's samples."""

import bisect
import collections
import functools
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from .lab import Json, run

RECORDING = "/run/perf.data"
KERNEL_START = 1 << 63
PARTS = {
    "iCRC": "crc32",
    "copying": "(__)?memcpy|rep_movs|clear_page",
    "the rest of the module": "mrc_",
    "the programs": "user$",
    "idle": ".*(_halt|_idle)$",
    "the rest of the kernel": "",
}


@functools.cache
def kernel_symbols() -> list[tuple[int, str]]:
    rows = map(str.split, Path("/proc/kallsyms").read_text().splitlines())
    return sorted((int(row[0], 16), row[2]) for row in rows)


def symbol_at(address: int) -> str:
    if address < KERNEL_START:
        return "user"
    symbols = kernel_symbols()
    return symbols[bisect.bisect(symbols, address, key=lambda symbol: symbol[0]) - 1][1]


def profiled(measure: Callable[[], Json]) -> Json:
    """Adds to the sample a "profile": how often each function was found running."""
    command = ["perf", "record", "--quiet", "--all-cpus", "--no-buildid", "--no-bpf-event",
               "--synth=no", "--event=cpu-clock", "--freq=499", f"--output={RECORDING}",
               "sh", "-c", "echo; read -r _; true"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as perf:
        assert perf.stdout
        perf.stdout.readline()
        sample = measure()

    names = [symbol_at(int(word, 16))
             for word in run("perf", "script", "--input", RECORDING, "--fields", "ip").split()]
    # Data flowed from the first tenth of the iCRC's samples to the last.
    busy = [index for index, name in enumerate(names) if re.match(PARTS["iCRC"], name)]
    if not busy:
        return sample
    return sample | {"profile": collections.Counter(
        names[busy[len(busy) // 10]:busy[len(busy) * 9 // 10] + 1])}


def describe(profile: dict[str, int]) -> list[str]:
    total = sum(profile.values())
    parts = dict.fromkeys(PARTS, 0)
    for name, count in profile.items():
        parts[next(part for part, start in PARTS.items() if re.match(start, name))] += count
    return [", ".join(f"{name} {100 * count / total:.0f}%" for name, count in shares)
            for shares in (parts.items(), collections.Counter(profile).most_common(8))]
