# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What both guests of the processor-cost experiments have: two hosts, and a way to take turns."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import cpu
from .lab import SECOND, Failure, Json, run
from .machine import progress

MTU = 4352
PLANES = 8
HOSTS = ("h0", "h1")


def within(namespace: str, command: Sequence[str]) -> list[str]:
    return (["nsenter", f"--net=/run/netns/{namespace}"] if namespace else []) + list(command)


def ip(namespace: str, *lines: str) -> None:
    run(*within(namespace, ["ip", "-batch", "-"]), text="\n".join(lines) + "\n")


def busy_ns() -> int:
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:8]]
    idle = ticks[3] + ticks[4]
    return (sum(ticks) - idle) * SECOND // os.sysconf("SC_CLK_TCK")


class Rig:
    """Two hosts, back to back on eight planes. A subclass has a method for each of its tools."""

    def __init__(self) -> None:
        run("mrc-lab", "up", "--no-mrcd", "--mtu", str(MTU), "--direct")
        self.addresses = [run("mrc-lab", "address", host).strip() for host in HOSTS]
        self._encap = "ecmp"
        self._port = 20000

    def encapsulate(self, encap: str) -> None:
        """With no switch between the hosts, the whole of a path is the peer's own address."""
        if encap == self._encap:
            return
        self._encap = encap
        for host, peer in zip(HOSTS, reversed(self.addresses)):
            kind = "ecmp" if encap == "ecmp" else f"srv6 encap {encap} sid {peer}"
            run("ip-mrc", "-n", host, "profile", "replace", "0", "type", *kind.split())

    def next_port(self) -> list[str]:
        self._port += 1
        return ["-p", str(self._port)]

    @contextmanager
    def only_planes(self, count: int) -> Iterator[None]:
        def each_spare(verb: str) -> None:
            for host in HOSTS:
                run("ip-mrc", "-n", host, "-batch", "-",
                    text="".join(f"plane {verb} {plane}\n" for plane in range(count, PLANES)))

        each_spare("drain")
        try:
            yield
        finally:
            each_spare("undrain")

    def measure(self, case: cpu.Case) -> Json:
        sample: Json = getattr(self, case.tool)(case.who, case.setting)
        return sample

    def take_turns(self, turns: Sequence[str], speed: str) -> None:
        """Prints a sample for each of cpu.Turn's texts."""
        samples = []
        for turn in map(cpu.Turn.parse, turns):
            try:
                self.encapsulate(turn.encap or self._encap)
                sample = self.measure(turn.case)
            except Failure as failure:
                sample = {"error": str(failure)}
            samples.append(sample | {"speed": speed})
            progress(turn.describe(sample))
        print(json.dumps({"samples": samples}))
