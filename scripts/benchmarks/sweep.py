# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Holds MRC to the better of tuned TCP and MPTCP, on scenarios drawn at random."""

from . import machine
from .lab import Json
from .scenario import Scenario

OURS = "stream"
MARGIN = 1.1
SMALL_MARGIN = 3


def judge(scenario: Scenario, records: dict[str, Json]) -> Json:
    ours = records[OURS]
    peers = {name: record for name, record in records.items()
             if name != OURS and "error" not in record}
    verdict: Json = {"seed": scenario.seed, "scenario": str(scenario), "records": records}
    if "error" in ours or ours.get("stuck"):
        return verdict | {"faults": [ours.get("error", "MRC did not finish")]}
    if not peers:
        return verdict | {"faults": [f"TCP could not run: {records['tcp-tuned']['error']}"]}

    best = min(peers, key=lambda name: int(peers[name]["ns"]))
    ratio = ours["ns"] / scenario.allowance / peers[best]["ns"]
    faults = [f"{ratio:.2f} times as long as {best}"] if ratio > MARGIN else []
    if "small_ns" in peers[best] and ours["small_ns"] > SMALL_MARGIN * peers[best]["small_ns"]:
        faults.append(f"a small message takes {ours['small_ns'] / peers[best]['small_ns']:.1f} "
                      f"times as long as with {best}")
    if not scenario.fault and (retired := ours["counters"]["paths-retired"]):
        faults.append(f"{retired} paths retired, with nothing broken")
    return verdict | {"peer": best, "ratio": ratio, "faults": faults}


def run(scenario: Scenario) -> Json:
    names = [OURS, "tcp-tuned"] + ["mptcp-tuned"] * (scenario.shape.planes > 1)
    return judge(scenario, {
        name: machine.run_in_guest("timed", "sweep_guest", str(scenario.seed), name)
        for name in names})


def describe(verdict: Json) -> str:
    ratio = f"{verdict['ratio']:.2f} of {verdict['peer']}" if "ratio" in verdict else "no ratio"
    line = f"seed {verdict['seed']}: {ratio}: {verdict['scenario']}"
    if not verdict["faults"]:
        return f"ok   {line}"
    return (f"FAIL {line}\n     {'; '.join(verdict['faults'])}\n"
            f"     again: scripts/bench sweep --seed {verdict['seed']} --count 1")
