# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Boots the guests of the processor-cost experiments, and gathers their samples."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cpu, machine, native_profile, serial
from .lab import Json


@dataclass(frozen=True)
class Plan:
    names: Sequence[str]
    encaps: Sequence[str]
    rounds: int
    rps: bool
    profile: bool

    def turns(self, number: int, kernel: str) -> list[cpu.Turn]:
        """A case that no encapsulation affects has one turn, which stands beside each of ours."""
        cases = {case.run: case for name in self.names if cpu.kernel_of(name) == kernel
                 for case in cpu.cases(name)}
        return [cpu.Turn(number, encap, case) for case in cases.values()
                for encap in (self.encaps if case.encapsulated else [""])]


Taken = list[tuple[cpu.Turn, Json]]


def pair_up(turns: Sequence[cpu.Turn], record: Json) -> Taken:
    if "error" in record:
        raise ValueError(record["error"])
    return list(zip(turns, record["samples"]))


def in_stock_guest(plan: Plan) -> Taken:
    turns = [turn for number in range(plan.rounds) for turn in plan.turns(number, "stock")]
    if not turns:
        return []
    machine.build("stock")
    return pair_up(turns, machine.run_in_guest("stock", "cpu_guest", str(plan.rps),
                                               str(plan.profile), *map(str, turns)))


def boot_native(turns: Sequence[cpu.Turn], processors: int,
                recording: native_profile.Recording | None = None) -> Taken:
    return pair_up(turns, machine.run_in_guest(
        "native", "native_guest", str(recording.symbols) if recording else "", *map(str, turns),
        processors=processors, wrapper=recording.wrapper if recording else []))


def boot_profiled(turns: Sequence[cpu.Turn], processors: int) -> Taken:
    with tempfile.TemporaryDirectory(dir=machine.BUILD) as folder:
        recording = native_profile.Recording(Path(folder))
        taken = boot_native(turns, processors, recording)
        ours = [(turn, sample) for turn, sample in taken
                if turn.case.who in cpu.OURS and "window_ns" in sample]
        profiles = recording.profiles([sample["window_ns"] for _, sample in ours])
    for (turn, sample), profile in zip(ours, profiles):
        sample["profile"] = profile
        if turn.case.needs_profile:
            sample |= serial.shares(profile, serial.functions_by_lock(machine.NATIVE_OBJECTS))
    return taken


def refuse(turns: Sequence[cpu.Turn], reason: str) -> Taken:
    return [(turn, {"error": reason, "speed": cpu.NATIVE_SPEED}) for turn in turns]


def in_native_guests(plan: Plan) -> Taken:
    """Each round boots its guests afresh, so that they take turns too."""
    cases = [turn.case for turn in plan.turns(0, "native")]
    if not cases:
        return []
    wants_perf = plan.profile or any(case.needs_profile for case in cases)
    obstacle = native_profile.obstacle() if wants_perf else ""
    if plan.profile and obstacle:
        raise ValueError(obstacle)
    machine.build("native")
    machine.build_ceiling()

    taken = []
    for number in range(plan.rounds):
        guests: dict[tuple[int, bool], list[cpu.Turn]] = {}
        for turn in plan.turns(number, "native"):
            guest = turn.case.processors, plan.profile or turn.case.needs_profile
            guests.setdefault(guest, []).append(turn)
        for (processors, profiled), turns in guests.items():
            if processors > len(os.sched_getaffinity(0)):
                taken += refuse(turns, f"this needs {processors} of the host's processors")
            elif not profiled:
                taken += boot_native(turns, processors)
            else:
                taken += refuse(turns, obstacle) if obstacle else boot_profiled(turns, processors)
    return taken


def gather(plan: Plan) -> dict[str, dict[str, list[Json]]]:
    """Returns the samples by encapsulation, and then by run."""
    samples: dict[str, dict[str, list[Json]]] = {encap: {} for encap in plan.encaps}
    for turn, sample in in_native_guests(plan) + in_stock_guest(plan):
        for encap in [turn.encap] if turn.encap else plan.encaps:
            samples[encap].setdefault(turn.case.run, []).append(sample)
    return samples
