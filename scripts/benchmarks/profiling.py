# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where the processors' time goes while data flows, by perf's samples."""

import bisect
import collections
import functools
import re
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from .lab import Json, run

RECORDING = "/run/perf.data"
KERNEL_START = 1 << 63
# What follows a function's name in a profile of the native guest.
MODULE = " [mrc]"
HOST = " [host]"
# A function belongs to the first part that matches.
PARTS = {
    "iCRC": r"(mrc_i?)?crc",
    "copying": r"_*(memcpy|memmove|rep_movs|clear_page|(raw_)?copy_(chunk_)?(to|from)_user)"
               r"(?!.*\[host])|__mem(cpy|move)_.*\[host]",
    "the host and system calls": r".*\[host]",
    "the rest of the module": r"mrc_|.*\[mrc]",
    "the programs": "user$",
    "idle": ".*(_halt|_idle)$",
    "the rest of the kernel": "",
}
TOP_FUNCTIONS = 25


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


def part_of(name: str) -> str:
    return next(part for part, start in PARTS.items() if re.match(start, name))


def describe(profiles: Iterable[Mapping[str, int]]) -> list[str]:
    """Of all the profiles together."""
    functions, parts = collections.Counter[str](), collections.Counter[str]()
    for profile in profiles:
        functions.update(profile)
    for name, count in functions.items():
        parts[part_of(name)] += count
    total = functions.total()
    return [", ".join(f"{part} {100 * parts[part] / total:.0f}%" for part in PARTS if parts[part]),
            *(f"{100 * count / total:5.1f}%  {name}"
              for name, count in functions.most_common(TOP_FUNCTIONS))]
