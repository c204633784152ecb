# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Holds the judging to records whose verdicts are known."""

import json
import tempfile
import unittest
from pathlib import Path

from . import cpu, native_profile, profiling, sampling, serial, table
from .figures import jain_index, percentile
from .lab import US, Json
from .results import Results, judge


def plane_record(degraded_gbps: int, pause_us: int, back_us: int) -> Json:
    """800 Gb/s, with plane 0 silent from 700 to 1,700 µs, and unused until `back_us`."""
    def silent(at_us: int) -> bool:
        return 700 <= at_us < back_us

    series = [(degraded_gbps if silent(at) else 800) * 1250 for at in range(0, 3800, 10)]
    planes = [[at * US, sum(12_500 for us in range(at) if not silent(us))]
              for at in range(0, 3801, 50)]
    flow = {"longest_pause_ns": pause_us * US, "series": {"interval_ns": 10 * US, "bytes": series}}
    return {"flows": [flow], "planes": planes, "end_ns": 3800 * US,
            "events": [[700 * US, "fail plane 0"], [1700 * US, "restore plane 0"]]}


class Judging(unittest.TestCase):
    def verdicts(self, record: Json) -> list[tuple[float | None, bool | None]]:
        return [(figure.value, figure.met) for figure in judge("plane", {"silent": record})]

    def test_a_good_run_meets_its_targets(self) -> None:
        self.assertEqual(self.verdicts(plane_record(700, 100, 2000)),
                         [(800, None), (100, True), (100, True), (400, True)])

    def test_a_bad_run_misses_each(self) -> None:
        self.assertEqual(self.verdicts(plane_record(672, 101, 9000)),
                         [(800, None), (101, False), (96, False), (None, False)])

    def test_only_our_misses_and_failures_count(self) -> None:
        results = Results()
        results.add("plane", "tcp", "silent", plane_record(0, 200_000, 9000))
        self.assertEqual(table.misses(results.rows(), ["MRC RDM"]), 0)
        results.add("plane", "rdm", "silent", {"error": "the byte at offset 7 is wrong"})
        self.assertEqual(table.misses(results.rows(), ["MRC RDM"]), 1)
        self.assertIn("offset 7", table.render(results.rows(), ["MRC RDM"], ["MRC RDM"]))

    def test_a_saved_result_gives_the_same_figures(self) -> None:
        results, again = Results(), Results()
        results.add("plane", "rdm", "silent", plane_record(690, 40, 2000))
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump(results.to_json(), file)
            file.flush()
            again.load(Path(file.name))
        self.assertEqual(again.rows(), results.rows())

    def test_the_json_keeps_its_released_labels(self) -> None:
        figures = judge("plane", {"silent": plane_record(690, 40, 2000)})
        self.assertEqual([figure.to_json()["label"] for figure in figures],
                         ["goodput before", "longest pause", "then, of 7/8", "back in use after"])

    def test_processor_targets_compare_medians(self) -> None:
        row = cpu.judge("planes", {"planes/mrc/8": [{"value": value} for value in (9, 1, 90)],
                                   "planes/mrc/1": [{"value": 10}]})
        ratio = row.figures["Median"][-1]
        self.assertEqual((ratio.value, ratio.met), (0.9, False))

    def test_each_stream_is_compared_on_the_same_links(self) -> None:
        rates = {"stream/mrc/0": 11, "stream/tcp/0": 10, "stream/mptcp/0": 10,
                 "offloaded_stream/mrc/0": 20, "offloaded_stream/tcp/0": 40,
                 "offloaded_stream/mptcp/0": 20}
        row = cpu.judge("stream", {run: [{"value": rate}] for run, rate in rates.items()})
        self.assertEqual(
            [(figure.label, figure.value, figure.met) for figure in row.figures["Median"][-4:]],
            [("ratio to MPTCP", 1.1, False), ("ratio to TCP", 1.1, True),
             ("ratio to MPTCP with offloads", 1, True), ("ratio to TCP with offloads", 0.5, False)])

    def test_a_share_that_could_not_be_measured_is_a_miss(self) -> None:
        row = cpu.judge("serial", {"serial/rdm/0": [{"error": "perf cannot run"}]})
        self.assertEqual(table.misses([row], ["Median"]), 1)
        self.assertIn("perf cannot run", table.render([row], cpu.COLUMNS, ["Median"]))

    def test_the_larger_locked_share_is_judged(self) -> None:
        profile = {"plan [mrc]": 8, "place [mrc]": 12, "plan": 30, "read [host]": 50}
        functions = {"peer": {"plan"}, "responder": {"place"}}
        self.assertEqual(serial.shares(profile, functions),
                         {"peer": 8, "responder": 12, "value": 12, "guest": 24})
        self.assertIn("error", serial.shares({"plan": 1}, functions))

    def test_a_profile_holds_only_its_window(self) -> None:
        symbols = native_profile.Symbols("60000000 T crc32_le\n70000000 t poll\t[mrc]\n"
                                         "70001000 b end\t[mrc]")
        lines = ["  image 0.5: 60000010 x", "  image 1.1: 60000010 x", "  image 1.2: 70000010 x",
                 "  uml-userspace 1.3: 60000010 x", "  image 1.4: ffffffff81000000 memcpy"]
        profile, = native_profile.count(lines, symbols, [(10**9, 2 * 10**9)])
        self.assertEqual(profile, {"crc32_le": 1, "poll [mrc]": 1, "user": 1, "memcpy [host]": 1})
        self.assertEqual(list(map(profiling.part_of, profile)), [
            "iCRC", "the rest of the module", "the programs", "the host and system calls"])

    def test_only_ours_take_a_turn_for_each_encapsulation(self) -> None:
        plan = sampling.Plan(cpu.with_ceiling(["connect"]), ["ecmp", "seg6"], 1, True, False)
        self.assertEqual(list(map(str, plan.turns(0, "native"))), [
            "0,ecmp,connect/mrc/0", "0,seg6,connect/mrc/0", "0,,connect/tcp/0",
            "0,,ceiling/machine/0", "0,,ceiling/machine/8"])

    def test_statistics(self) -> None:
        self.assertEqual(jain_index([5, 5, 5]), 1)
        self.assertEqual(jain_index([1, 0, 0, 0]), 0.25)
        self.assertEqual(percentile(range(1, 201), 99), 198)
        self.assertEqual(percentile(range(1, 17), 99), 16)
