# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The command line of scripts/bench."""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import cpu, details, machine, profiling, sampling, scenario, sweep, table
from .contenders import CONTENDERS
from .fabric import EXPERIMENTS
from .lab import Json
from .results import Results

ROOT = machine.SCRIPTS.parent
MANUAL = ROOT / "Documentation" / "performance"
COLUMNS = [contender.title for contender in CONTENDERS.values()]
OURS = [contender.title for contender in CONTENDERS.values() if contender.ours]


def parse_runs(text: str) -> list[tuple[str, str]]:
    name, _, run = text.partition("/")
    if name not in EXPERIMENTS:
        raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(EXPERIMENTS)}")
    runs = EXPERIMENTS[name].runs
    if run and run not in runs:
        raise argparse.ArgumentTypeError(f"the runs of {name} are {', '.join(runs)}")
    return [(name, each) for each in runs if run in ("", each)]


def parse_contenders(text: str) -> list[str]:
    choices = ["ours", "peers", *CONTENDERS]
    for name in text.split(","):
        if name not in choices:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(choices)}")
    return text.split(",")


def parse_count(text: str, most: int = 100) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= most:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 1 to {most}")
    return int(text)


def parse_cpu_name(text: str) -> str:
    if text not in cpu.EXPERIMENTS:
        raise argparse.ArgumentTypeError(f"'{text}' is not one of {', '.join(cpu.EXPERIMENTS)}")
    return text


def add_cpu_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(bench=bench_cpu)
    parser.add_argument("names", nargs="*", type=parse_cpu_name, metavar="NAME",
                        help=f"at native speed: {', '.join(cpu.NATIVE)}; under QEMU or KVM: "
                             f"{', '.join(cpu.STOCK)}; by default all")
    parser.add_argument("--json", action="store_true", help="print the figures and the samples")
    parser.add_argument("--rounds", type=parse_count, default=5, metavar="N",
                        help="samples of each case (5)")
    parser.add_argument("--encap", dest="encaps", action="append", choices=cpu.ENCAPS,
                        help="how MRC's packets are wrapped; repeatable, by default all")
    parser.add_argument("--no-rps", dest="rps", action="store_false",
                        help="in the stock guest too, receive on the processor that sent")
    parser.add_argument("--profile", action="store_true",
                        help="also show where MRC's time goes, which slows it a little")


def add_fabric_options(fabric: argparse.ArgumentParser) -> None:
    fabric.set_defaults(bench=bench_fabric)
    fabric.formatter_class = argparse.RawDescriptionHelpFormatter
    fabric.epilog = "experiments:\n" + "".join(f"  {name:12} {experiment.summary}\n"
                                               for name, experiment in EXPERIMENTS.items())
    fabric.add_argument("names", nargs="*", type=parse_runs, metavar="NAME[/RUN]",
                        help="what to run; by default all, or with --from nothing")
    fabric.add_argument("--json", action="store_true", help="print the figures and the records")
    fabric.add_argument("--only", type=parse_contenders, default=["ours", "peers"], metavar="LIST",
                        help=f"of ours, peers, {', '.join(CONTENDERS)}")
    fabric.add_argument("--stretch", type=parse_count, default=1, metavar="N",
                        help="measure N times as long")
    fabric.add_argument("--details", action="store_true",
                        help="show each run's flows, counters and course in time")
    fabric.add_argument("--from", dest="sources", action="append", type=Path, default=[],
                        metavar="FILE", help="start from an earlier --json result; repeatable")
    fabric.add_argument("--plots", type=Path, metavar="FOLDER", default=ROOT / "build" / "bench",
                        help="where the plots go (build/bench)")
    fabric.add_argument("--manual", action="store_true",
                        help="write the manual's table and plots")


def add_sweep_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(bench=bench_sweep)
    parser.add_argument("--seed", type=int, default=1, metavar="N",
                        help="of the first scenario; each further one takes the next number (1)")
    parser.add_argument("--count", type=partial(parse_count, most=100000), default=20, metavar="N",
                        help="how many scenarios to run (20)")
    parser.add_argument("--json", action="store_true", help="print the verdicts and the records")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Measures MRC beside its peers, in guests.",
        epilog="The exit status is 1 if MRC misses a target.")
    suites = parser.add_subparsers(dest="suite", required=True)
    add_cpu_options(suites.add_parser("cpu", help="processor cost, in real time"))
    add_fabric_options(suites.add_parser("fabric", help="faults and congestion, in virtual time"))
    add_sweep_options(suites.add_parser("sweep", help="random scenarios, in virtual time"))
    return parser


def takes_part(name: str, experiment: str, only: list[str]) -> bool:
    if name != "rdm" and not EXPERIMENTS[experiment].peers:
        return False
    if name in only:
        return True
    if not CONTENDERS[name].ours:
        return "peers" in only
    return "ours" in only and (name != "stream" or EXPERIMENTS[experiment].both_sockets)


def measure(options: argparse.Namespace, results: Results) -> None:
    names = options.names or ([] if options.sources else [parse_runs(name) for name in EXPERIMENTS])
    wanted = [pair for pairs in names for pair in pairs]
    for kernel in sorted({EXPERIMENTS[experiment].kernel for experiment, _ in wanted}):
        machine.build(kernel)
    for experiment, run in wanted:
        kernel = EXPERIMENTS[experiment].kernel
        for name in CONTENDERS:
            if not takes_part(name, experiment, options.only):
                continue
            began = time.monotonic()
            record = machine.run_in_guest(kernel, "guest", experiment, run, name,
                                          str(options.stretch), starved=kernel != "timed")
            results.add(experiment, name, run, record)
            machine.progress(f"{experiment}/{run}, {name}: {record.get('error', 'done')} "
                             f"({time.monotonic() - began:.0f} s)")
            if options.details:
                print(*details.describe(record), sep="\n", file=sys.stderr)


def bench_fabric(options: argparse.Namespace) -> int:
    results = Results()
    for source in options.sources:
        results.load(source)
    measure(options, results)

    rows = results.rows()
    text = table.render(rows, COLUMNS, OURS)
    if options.json:
        print(json.dumps(results.to_json(), separators=(",", ":")), flush=True)
    else:
        print("Virtual time, but for \"starved\": these figures describe the protocol, "
              f"not a processor.\n\n{text}", end="", flush=True)

    if any("events" in record for _, _, runs in results.each() for record in runs.values()):
        from . import plots  # slow to import
        folder = MANUAL if options.manual else options.plots
        plots.draw_all(results, folder)
        machine.progress(f"the plots are in {folder}")
    if options.manual:
        MANUAL.mkdir(exist_ok=True)
        (MANUAL / "fabric.txt").write_text(text)
    return 1 if table.misses(rows, OURS) else 0


def show_cpu(encap: str, rows: list[table.Row], samples: dict[str, list[Json]]) -> None:
    judged = ["Median"] if encap in cpu.HELD_TO_TARGETS else []
    for speed in dict.fromkeys(cpu.speed(row.name, samples) for row in rows):
        alike = [row for row in rows if cpu.speed(row.name, samples) == speed]
        print(f"\n{encap}, {speed}:\n\n{table.render(alike, cpu.COLUMNS, judged)}", end="")


def show_profiles(encap: str, samples: dict[str, list[Json]]) -> None:
    for run, taken in samples.items():
        if profiles := [sample["profile"] for sample in taken if sample.get("profile")]:
            print(f"\n{encap}, {run}:", *profiling.describe(profiles), sep="\n  ")


def bench_cpu(options: argparse.Namespace) -> int:
    names = cpu.with_ceiling(options.names or list(cpu.EXPERIMENTS))
    encaps = list(dict.fromkeys(options.encaps or cpu.ENCAPS))
    samples = sampling.gather(
        sampling.Plan(names, encaps, options.rounds, options.rps, options.profile))

    rows = {encap: [cpu.judge(name, taken) for name in names] for encap, taken in samples.items()}
    if options.json:
        print(json.dumps({"suite": "cpu", "rps": options.rps, "samples": samples, "figures": {
            encap: {row.name: [figure.to_json() | {"speed": cpu.speed(row.name, samples[encap])}
                               for figure in row.figures["Median"]]
                    for row in judged} for encap, judged in rows.items()}}))
    else:
        print("Real time, in a guest that runs both ends. Emulation is not hardware.")
        for encap, judged in rows.items():
            show_cpu(encap, judged, samples[encap])
            if options.profile:
                show_profiles(encap, samples[encap])
    return int(any(table.misses(rows.get(encap, []), ["Median"]) for encap in cpu.HELD_TO_TARGETS))


def bench_sweep(options: argparse.Namespace) -> int:
    machine.build("timed")
    verdicts = []
    scenarios = map(scenario.draw, range(options.seed, options.seed + options.count))
    # Virtual time does not depend on what else the host runs.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as guests:
        for verdict in guests.map(sweep.run, scenarios):
            verdicts.append(verdict)
            print(sweep.describe(verdict), file=sys.stderr if options.json else None, flush=True)

    failed = sum(bool(verdict["faults"]) for verdict in verdicts)
    worst = max(verdict.get("ratio", 0) for verdict in verdicts)
    if options.json:
        print(json.dumps({"suite": "sweep", "failed": failed, "worst_ratio": worst,
                          "scenarios": verdicts}))
    else:
        print(f"Virtual time: {failed} of {len(verdicts)} fall short; "
              f"the worst ratio is {worst:.2f}.")
    return int(failed > 0)


def main() -> int:
    options = make_parser().parse_args()
    try:
        return int(options.bench(options))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        machine.progress(str(error))
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
