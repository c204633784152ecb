# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The processor-cost experiments: what is compared, and how the samples are judged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from .figures import Figure
from .lab import Json
from .table import Row

ENCAPS = ("ecmp", "seg6-reduced", "seg6")
HELD_TO_TARGETS = ENCAPS[:2]
COLUMNS = ["Median", "Least", "Most", "Processor time"]
NATIVE_SPEED = "native speed"
# "mrc" is a stream, or whatever the tool uses; "rdm" is zero-copy writes.
OURS = ("mrc", "rdm")


@dataclass(frozen=True)
class Case:
    """`tool` names a method of the guest's Rig, which takes `who` and `setting`.

    Cases that differ only in the `field` that they read share their runs.
    """

    label: str
    unit: str
    tool: str
    who: str = "mrc"
    setting: int = 0
    field: str = "value"
    processors: int = 1  # of a native guest

    @property
    def run(self) -> str:
        return f"{self.tool}/{self.who}/{self.setting}"

    @property
    def encapsulated(self) -> bool:
        return self.who in OURS and self.tool != "loopback"

    @property
    def needs_profile(self) -> bool:
        return self.tool == "serial"


@dataclass(frozen=True)
class Turn:
    """The taking of one sample. A guest is given it as text."""

    round: int
    encap: str  # empty if the case has none
    case: Case

    def __str__(self) -> str:
        return f"{self.round},{self.encap},{self.case.run}"

    @staticmethod
    def parse(text: str) -> "Turn":
        number, encap, run = text.split(",")
        return Turn(int(number), encap,
                    next(case for name in EXPERIMENTS for case in cases(name) if case.run == run))

    def describe(self, sample: Json) -> str:
        case = self.case
        result = sample.get("error") or (
            "done" if case.needs_profile else f"{sample[case.field]:.3f} {case.unit}")
        return f"round {self.round + 1}, {case.run}{self.encap and ', '}{self.encap}: {result}"


@dataclass(frozen=True)
class Target:
    """Bounds the median of a case, or its ratio to that of `peer`."""

    label: str
    case: Case
    peer: Case | None = None
    least: float | None = None
    most: float | None = None


def against_rxe(label: str, unit: str, tool: str, setting: int, field: str = "value",
                least: float | None = None, most: float | None = None) -> Target:
    return Target(f"{label}: ratio", Case(f"{label}: MRC", unit, tool, "mrc", setting, field),
                  Case(f"{label}: Soft-RoCE", unit, tool, "rxe", setting, field), least, most)


def when_idle(label: str, unit: str, field: str, most: float | None = None) -> Target:
    return Target(label, Case(label, unit, "idle", "mrc", 10_000, field), most=most)


def bulk(tool: str, who: str, how: str = "", setting: int = 0, processors: int = 1) -> Case:
    title = {"mrc": "MRC", "rdm": "MRC writes", "tcp": "TCP", "mptcp": "MPTCP"}[who]
    return Case(f"{title} {how}".strip(), "Gb/s", tool, who, setting, processors=processors)


def offloaded(who: str) -> Case:
    return bulk("offloaded_stream", who, "with offloads")


def with_gro(who: str) -> Case:
    return bulk("gro_stream", who, "with GRO")


def with_zerocopy(who: str) -> Case:
    return bulk("zerocopy_stream", who, "with MSG_ZEROCOPY")


def versus(ours: Case, peer: Case, least: float | None = None, prefix: str = "") -> Target:
    return Target(f"{prefix}ratio to {peer.label}", ours, peer, least)


def two_against_one(one: Case, tool: str, least: float | None = None) -> Target:
    two = bulk(tool, one.who, "on two", setting=2, processors=2)
    return Target(f"{two.label}: ratio", two,
                  replace(one, label=bulk(tool, one.who, "on one").label), least)


def alone(case: Case, most: float | None = None) -> Target:
    return Target(case.label, case, most=most)


NATIVE = {
    "rdm": [versus(offloaded("rdm"), offloaded("tcp"), least=1),
            versus(bulk("stream", "rdm"), bulk("stream", "tcp"))],
    "nccl": [versus(Case("plug-in, same writes", "Gb/s", "nccl", "rdm"), offloaded("rdm"), 0.9),
             versus(Case("plug-in, NCCL's steps", "Gb/s", "nccl", "rdm", 1), offloaded("rdm"),
                    prefix="steps: ")],
    "stream": [versus(bulk("stream", "mrc"), bulk("stream", "mptcp"), least=1.25),
               versus(bulk("stream", "mrc"), bulk("stream", "tcp"), least=1.1),
               versus(offloaded("mrc"), offloaded("mptcp"), least=1),
               versus(offloaded("mrc"), offloaded("tcp"), least=0.6)],
    "zerocopy": [versus(with_zerocopy("mrc"), peer)
                 for peer in (offloaded("mrc"), offloaded("tcp"), with_zerocopy("tcp"))],
    "gro": [versus(with_gro("rdm"), with_gro("tcp"), prefix="writes: "),
            versus(with_gro("mrc"), with_gro("tcp")),
            versus(with_gro("mrc"), with_gro("mptcp"))],
    "mtu1500": [versus(bulk("mtu", "mrc", setting=1500), bulk("mtu", peer, setting=1500), least)
                for peer, least in (("mptcp", 0.7), ("tcp", None))],
    "processors": [two_against_one(offloaded(who), "processors", least)
                   for who, least in (("rdm", 1.5), ("mrc", None), ("tcp", None))],
    "loopback": [two_against_one(bulk("loopback", who, setting=1), "loopback")
                 for who in ("rdm", "mrc", "tcp")],
    "serial": [alone(Case("under the peer's lock", "%", "serial", "rdm", field="peer")),
               alone(Case("under the responder's lock", "%", "serial", "rdm", field="responder")),
               alone(Case("the larger share", "%", "serial", "rdm"), most=10),
               alone(Case("the same, without the host's time", "%", "serial", "rdm",
                          field="guest"))],
    "connect": [versus(Case("MRC", "k/s", "connect"), Case("TCP", "k/s", "connect", "tcp"), 0.9)],
    "planes": [Target("ratio", Case("8 planes", "Gb/s", "planes", setting=8),
                      Case("1 plane", "Gb/s", "planes", setting=1), least=0.95)],
    "ceiling": [alone(Case("two CRCs and a copy, one processor", "Gb/s", "ceiling", "machine")),
                alone(Case("the same, in trains of 8", "Gb/s", "ceiling", "machine", 8))],
}

# What needs perftest, Soft-RoCE, cheap system calls or a distribution's kernel.
STOCK = {
    "write": [against_rxe("64 KiB", "Gb/s", "write", 64 << 10, least=1.5),
              against_rxe("1 MiB", "Gb/s", "write", 1 << 20, least=1.5)],
    "latency": [against_rxe("median", "µs", "latency", 2, "median", most=0.75),
                against_rxe("99%", "µs", "latency", 2, "99%", most=0.75)],
    "rate": [against_rxe("64 bytes", "k/s", "message_rate", 64, least=1.5)],
    "scale": [Target("ratio", Case("1,000 connections", "Gb/s", "queue_pairs", setting=1000),
                     Case("10 connections", "Gb/s", "queue_pairs", setting=10), least=0.8)],
    "memory": [when_idle("memory per idle socket", "KiB", "value", most=32),
               when_idle("idle packets", "a second", "packets", most=0),
               when_idle("timer softirqs with the sockets", "a second", "timers"),
               when_idle("timer softirqs without", "a second", "timers_before")],
}

EXPERIMENTS = NATIVE | STOCK


def kernel_of(name: str) -> str:
    return "native" if name in NATIVE else "stock"


def with_ceiling(names: Sequence[str]) -> list[str]:
    """Each name once. Native figures always have the ceiling beside them."""
    return list(dict.fromkeys([*names, *["ceiling"] * any(name in NATIVE for name in names)]))


def speed(name: str, samples: dict[str, list[Json]]) -> str:
    """What ran the experiment: native speed, emulation or KVM."""
    return str(samples[cases(name)[0].run][0]["speed"])


def cases(name: str) -> list[Case]:
    return list(dict.fromkeys(case for target in EXPERIMENTS[name]
                              for case in (target.case, target.peer) if case))


def judge(name: str, samples: dict[str, list[Json]]) -> Row:
    """The samples are by run. Each holds its fields and perhaps "ns_per_byte", or else "error"."""
    row = Row(name, {column: [] for column in COLUMNS})
    medians = {}
    for case in cases(name):
        taken = samples[case.run]
        if errors := [sample["error"] for sample in taken if "error" in sample]:
            row.errors[case.label] = errors[0]
            continue
        values = [sample[case.field] for sample in taken]
        medians[case] = median(values)
        for column, value in zip(COLUMNS, (medians[case], min(values), max(values))):
            row.figures[column].append(Figure(case.label, value, case.unit))
        costs = [sample["ns_per_byte"] for sample in taken if "ns_per_byte" in sample]
        if costs and case.unit == "Gb/s":
            row.figures["Processor time"].append(Figure(case.label, median(costs), "ns/byte"))

    for target in EXPERIMENTS[name]:
        ours, theirs = medians.get(target.case), medians.get(target.peer) if target.peer else 1
        if not target.peer:
            row.figures["Median"] = [figure for figure in row.figures["Median"]
                                     if figure.label != target.label]
        row.figures["Median"].append(Figure(
            target.label, ours / theirs if ours is not None and theirs else None,
            "×" if target.peer else target.case.unit, target.least, target.most, "unknown"))
    return row
