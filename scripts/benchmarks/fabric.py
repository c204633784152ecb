# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The fabric experiments. Each has a part that runs in a guest and one that judges its record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .contenders import Contender
from .figures import Figure, jain_index, percent, percentile, plane_rate, rate, time_to_carry
from .lab import MS, SECOND, US, Json, Lab, Shape, nccl_bandwidth

# The share of a link that the headers leave for payload.
EFFICIENCY = 769 / 800

WARMUP = 300 * US
FAULT = 700 * US
PAUSE_LIMIT_US = 100


@dataclass(frozen=True)
class Trial:
    """Whose turn it is. `stretch` lengthens what is measured."""

    contender: Contender
    stretch: int = 1

    def lab(self, shape: Shape = Shape()) -> Lab:
        return Lab(self.contender, shape)

    def pair(self, end_ns: int, script: Callable[[Lab], Sequence[tuple[int, str]]]) -> Json:
        """One flow between two hosts, recorded in time, through the faults of a script."""
        with self.lab() as lab:
            lab.flow("h0", "h1", f"--warmup {WARMUP}ns --time {end_ns - WARMUP}ns --series 10us")
            lab.start()
            events = script(lab)
            lab.play(events)
            planes = lab.watch("h1", end_ns)
            return lab.finish() | {"planes": planes, "events": events, "end_ns": end_ns}


@dataclass(frozen=True)
class Experiment:
    """`runs` make the records, by name, that `judge` takes as keyword arguments."""

    summary: str
    runs: dict[str, Callable[[Trial], Json]]
    judge: Callable[..., list[Figure]]
    both_sockets: bool = False
    peers: bool = True
    kernel: str = "timed"


def gbps(run: Json, flow: int = 0) -> float:
    return float(run["flows"][flow]["gbps"])


def pause(run: Json) -> Figure:
    return Figure("longest pause", run["flows"][0]["longest_pause_ns"] / US, "µs",
                  most=PAUSE_LIMIT_US)


def fault_free(run: Json) -> float:
    return rate(run, WARMUP, FAULT)


def kept(label: str, run: Json, span: tuple[int, int], share: float, least: float) -> Figure:
    return Figure(label, percent(rate(run, *span), share * fault_free(run)), "%", least=least)


def last(run: Json, length_ns: int) -> tuple[int, int]:
    return run["end_ns"] - length_ns, run["end_ns"]


def still_retired(label: str, run: Json) -> list[Figure]:
    if "paths" not in run:
        return []
    return [Figure(label, run["paths"].get("assumed-bad", 0), most=0)]


def run_bandwidth(trial: Trial) -> Json:
    with trial.lab() as lab:
        lab.flow("h0", "h1", f"--warmup {WARMUP}ns --time {trial.stretch}ms")
        lab.start()
        return lab.finish()


def judge_bandwidth(steady: Json) -> list[Figure]:
    return [Figure("goodput", gbps(steady), "Gb/s", least=750)]


def run_nccl(trial: Trial) -> Json:
    with trial.lab():
        return {"flows": [nccl_bandwidth(WARMUP, trial.stretch * MS, nap_ns=US)]}


def judge_nccl(plugin: Json, perf: Json) -> list[Figure]:
    return [Figure("goodput", gbps(plugin), "Gb/s"),
            Figure("ratio to mrc-perf", gbps(plugin) / gbps(perf), "×", least=0.9)]


def run_plane(trial: Trial) -> Json:
    mended = FAULT + trial.stretch * MS
    return trial.pair(mended + 2100 * US,
                      lambda _: [(FAULT, "fail plane 0"), (mended, "restore plane 0")])


def judge_plane(silent: Json) -> list[Figure]:
    mended = silent["events"][1][0]
    back = time_to_carry(silent, 0, mended, 0.8 * plane_rate(silent, 0, WARMUP, FAULT))
    return [Figure("goodput before", fault_free(silent), "Gb/s"),
            pause(silent),
            kept("rate, % of 7 planes", silent, (FAULT + 200 * US, mended), 7 / 8, 97),
            Figure("back in use after", back and back / US, "µs", most=2000,
                   absent="over 2 ms")]


def run_ports(trial: Trial) -> Json:
    mended = FAULT + trial.stretch * 800 * US
    period = trial.stretch * 100 * US
    flapping = mended + period
    return trial.pair(flapping + 20 * period + 2400 * US, lambda _: [
        (FAULT, "fail port h0 0-3 --carrier"),
        (mended, "restore port h0 0-3"),
        (flapping, f"fail port h0 0-3 --carrier --flap 20 --period {period}ns")])


def judge_ports(carrier: Json) -> list[Figure]:
    return [pause(carrier),
            kept("rate, % of 4 planes", carrier, (FAULT + 200 * US, carrier["events"][1][0]),
                 1 / 2, 97),
            kept("final rate kept", carrier, last(carrier, 400 * US), 1, 97)]


def run_spine(trial: Trial) -> Json:
    return trial.pair(FAULT + 500 * US + trial.stretch * 700 * US,
                      lambda lab: [(FAULT, f"fail switch {lab.busiest_spine()}")])


def judge_spine(silent: Json) -> list[Figure]:
    return [pause(silent),
            kept("rate kept", silent, (FAULT + 500 * US, silent["end_ns"]), 1, 97)]


def run_loss(loss: float) -> Callable[[Trial], Json]:
    """Bounded by bytes, since a peer's timeouts would fall in a short window only by chance."""
    def run(trial: Trial) -> Json:
        with trial.lab() as lab:
            lab.flow("h0", "h1", f"--warmup {WARMUP}ns --bytes {256 * trial.stretch}m")
            lab.start()
            if loss:
                lab.play([(WARMUP // 2, f"fail all --loss {loss}")])
            return lab.finish()
    return run


def judge_loss(none: Json, light: Json, heavy: Json) -> list[Figure]:
    return [Figure("goodput with no loss", gbps(none), "Gb/s"),
            Figure("rate kept at 0.1% loss", percent(gbps(light), gbps(none)), "%", least=95),
            Figure("rate kept at 1% loss", percent(gbps(heavy), gbps(none)), "%", least=85)]


GREY_SETTLED = FAULT + 700 * US


def run_grey(how: str) -> Callable[[Trial], Json]:
    return lambda trial: trial.pair(GREY_SETTLED + trial.stretch * MS,
                                    lambda _: [(FAULT, f"fail plane 0 {how}")])


def judge_grey(slow: Json, late: Json, lossy: Json) -> list[Figure]:
    span = (GREY_SETTLED, slow["end_ns"])
    return [kept("slow: % of 7 planes", slow, span, 7 / 8, 95),
            Figure("slow plane's utilisation", percent(plane_rate(slow, 0, *span), 10), "%",
                   least=50),
            kept("late: % of 7 planes", late, span, 7 / 8, 95),
            kept("lossy: % of 7 planes", lossy, span, 7 / 8, 95)]


# Host n is on leaf n mod 4. The bystander shares its leaf with three senders.
INCAST = Shape(hosts=14, planes=2, leaves=4, spines=4)
INCAST_SENDERS = ("h1", "h2", "h3", "h5", "h6", "h7", "h9")


def run_incast(senders: Sequence[str], trimming: bool = True) -> Callable[[Trial], Json]:
    def run(trial: Trial) -> Json:
        schedule = f"--warmup 1ms --time {2 * trial.stretch}ms"
        with trial.lab(replace(INCAST, trimming=trimming)) as lab:
            lab.flow("h13", "h4", schedule, "4m")
            for sender in senders:
                lab.flow(sender, "h0", schedule, "4m")
            lab.start()
            return lab.finish(settle_ns=0 if trimming else SECOND)
    return run


def judge_incast(alone: Json, trimming: Json, dropping: Json) -> list[Figure]:
    def used(run: Json) -> float | None:
        return percent(sum(flow["gbps"] for flow in run["flows"][1:]),
                       INCAST.planes * INCAST.gbps * EFFICIENCY)

    figures = [
        Figure("bystander's rate kept", percent(gbps(trimming), gbps(alone)), "%", least=95),
        Figure("bottleneck utilisation", used(trimming), "%", least=90),
        Figure("Jain fairness index", jain_index([flow["gbps"] for flow in trimming["flows"][1:]]),
               least=0.98)]
    if "counters" in trimming:
        retired = trimming["counters"]["paths-retired"] + trimming["counters"]["planes-retired"]
        figures.append(Figure("paths retired", retired, most=0))
    return [*figures, Figure("no trimming: utilisation", used(dropping), "%"),
            *still_retired("no trimming: left retired", dropping)]


PERMUTATION = Shape(hosts=16, planes=2, leaves=2, spines=8)


def run_permutation(trial: Trial) -> Json:
    with trial.lab(PERMUTATION) as lab:
        for source, target in zip(lab.hosts[0::2], lab.hosts[1::2]):
            lab.flow(source, target, f"--warmup 500us --time {trial.stretch}ms", "4m")
        lab.start()
        return lab.finish()


def judge_permutation(flows: Json) -> list[Figure]:
    slowest = min(flow["gbps"] for flow in flows["flows"])
    return [Figure("slowest flow / line rate",
                   percent(slowest, PERMUTATION.planes * PERMUTATION.gbps), "%", least=88)]


# With one of its five uplinks down, a leaf has just enough for its four hosts.
RING = Shape(hosts=8, planes=2, leaves=2, spines=5)


def run_allreduce(flapping: bool) -> Callable[[Trial], Json]:
    def run(trial: Trial) -> Json:
        # A peer's steps are several times as long, so that fewer meet as many flaps.
        steps = (16 if trial.contender.ours else 4) if flapping else 3
        with trial.lab(RING) as lab:
            lab.ring(f"--size 6656k --warmup-count 1 --count {steps * trial.stretch}")
            lab.start()
            if flapping:
                flap = "--carrier --flap 1000 --period"
                lab.play([(FAULT, f"fail link p0leaf0 p0spine0 {flap} 1300us"),
                          (FAULT + 400 * US, f"fail link p1leaf1 p1spine1 {flap} 1700us")])
            return lab.finish()
    return run


def judge_allreduce(calm: Json, flapping: Json) -> list[Figure]:
    def steps(run: Json) -> list[float]:
        return [max(times) for times in zip(*(rank["steps_ns"] for rank in run["flows"]))]

    median = percentile(steps(calm), 50)
    return [Figure("fault-free step", median / US, "µs"),
            Figure("p99 step / fault-free", percentile(steps(flapping), 99) / median, "×",
                   most=1.25)]


LONG = Shape(gbps=1, delay_ns=1250 * US)


def run_long(trial: Trial) -> Json:
    with trial.lab(LONG) as lab:
        lab.flow("h0", "h1", f"--warmup 200ms --time {100 * trial.stretch}ms")
        lab.start()
        return lab.finish()


def judge_long(steady: Json) -> list[Figure]:
    return [Figure("goodput / line rate", percent(gbps(steady), LONG.planes * LONG.gbps), "%",
                   least=80)]


def run_healthy(trial: Trial) -> Json:
    with trial.lab() as lab:
        lab.flow("h0", "h1", f"--time {trial.stretch}ms")
        lab.flow("h1", "h0", f"--time {trial.stretch}ms")
        lab.start()
        return lab.finish(settle_ns=100 * MS)


def run_starved(trial: Trial) -> Json:
    """The guest has one processor of the host's for its two, and busy loops on both."""
    with trial.lab(Shape(gbps=0, delay_ns=0)) as lab:
        for _ in range(4):
            lab.spawn("h0", "sh", "-c", "while :; do :; done")
        lab.flow("h0", "h1", f"--bytes {32 * trial.stretch}m", "8m")
        lab.flow("h1", "h0", f"--bytes {32 * trial.stretch}m", "8m")
        lab.start()
        return lab.finish(settle_ns=3 * SECOND)


def judge_healthy(both_ways: Json) -> list[Figure]:
    packets, resent = (sum(flow[key] for flow in both_ways["flows"])
                       for key in ("packets", "retransmits"))
    figures = [Figure("resent", percent(resent, packets), "%")]
    if counters := both_ways.get("counters"):
        # A needless copy may also arrive after its buffer is reused, or its window has moved on.
        needless = sum(counters[name]
                       for name in ("rx-duplicates", "drop-bad-icrc", "drop-out-of-window"))
        figures.append(Figure("resent needlessly", percent(needless, packets), "%", most=1))
    return figures + still_retired("paths left retired", both_ways)


EXPERIMENTS = {
    "bandwidth": Experiment("one connection", {"steady": run_bandwidth}, judge_bandwidth,
                            both_sockets=True),
    "nccl": Experiment("one connection through the NCCL plug-in",
                       {"plugin": run_nccl, "perf": run_bandwidth}, judge_nccl, peers=False),
    "plane": Experiment("a plane goes silent, then returns", {"silent": run_plane}, judge_plane,
                        both_sockets=True),
    "ports": Experiment("4 of 8 local ports lose carrier, flap 20 times, and return",
                        {"carrier": run_ports}, judge_ports),
    "spine": Experiment("a spine stops forwarding", {"silent": run_spine}, judge_spine),
    "loss": Experiment("random loss on all paths",
                       {"none": run_loss(0), "light": run_loss(0.1), "heavy": run_loss(1)},
                       judge_loss),
    "grey": Experiment("one plane at a tenth of the rate, 200 µs late, or losing 5%",
                       {"slow": run_grey("--rate 10gbit"), "late": run_grey("--delay 200us"),
                        "lossy": run_grey("--loss 5")}, judge_grey),
    "incast": Experiment("7 hosts to 1, and a bystander to the same leaf",
                         {"alone": run_incast(()), "trimming": run_incast(INCAST_SENDERS),
                          "dropping": run_incast(INCAST_SENDERS, trimming=False)}, judge_incast),
    "permutation": Experiment("8 hosts to 8", {"flows": run_permutation}, judge_permutation),
    "allreduce": Experiment("a ring of 8, while leaf-spine links flap",
                            {"calm": run_allreduce(False), "flapping": run_allreduce(True)},
                            judge_allreduce),
    "long": Experiment("8 × 1 Gb/s with a round trip of 10 ms", {"steady": run_long}, judge_long,
                       both_sockets=True),
    "healthy": Experiment("both directions at once, with no fault", {"both_ways": run_healthy},
                          judge_healthy),
    "starved": Experiment("the same in real time, on starved emulated processors",
                          {"both_ways": run_starved}, judge_healthy, kernel="stock"),
}
