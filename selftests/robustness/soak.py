#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: stock
"""Eight hosts send to one another for 20 minutes, while seeded faults come and go.

Half of the connections last throughout, and half are made anew in each of 20 rounds. Memory is
measured between rounds, with nothing in flight. MRC_SEED and MRC_SOAK_SECONDS vary the run.
"""

import itertools
import os
import random
import subprocess
import time

from mrctest.flows import KIB, MIB, RdmFlow, StreamFlow, run_until
from mrctest.lab import Lab, sh
from mrctest.memory import kernel_memory
from mrctest.tap import check, note, run, scope

SEED = int(os.environ.get("MRC_SEED", 1))
SECONDS = float(os.environ.get("MRC_SOAK_SECONDS", 1200))
HOSTS, PLANES, ROUNDS = 8, 8, 20
GROWTH = 4 * MIB


def fault(dice):
    plane, leaf, spine = dice.randrange(PLANES), dice.randrange(2), dice.randrange(2)
    cable = dice.choice((f"port h{dice.randrange(HOSTS)} {plane}",
                         f"link p{plane}leaf{leaf} p{plane}spine{spine}"))
    target = dice.choice((cable, f"plane {plane}"))
    return dice.choice((
        target, f"{cable} --one-way", f"{target} --carrier",
        f"{target} --loss {dice.choice((1, 5, 30))}", f"{target} --delay {dice.randint(1, 200)}ms",
        f"{target} --rate {dice.randint(1, 20)}mbit", f"switch p{plane}spine{spine}",
        f"sid p{plane}leaf{leaf}", "all --loss 1"))


def script(dice, seconds):
    """Spells of up to four faults at once; now and then, a host loses every port for a moment."""
    lines, now = [], 0
    while now < seconds * 1000:
        if dice.random() < 0.1:
            faults, length = [f"port h{dice.randrange(HOSTS)} 0-{PLANES - 1}"], 1000
        else:
            faults, length = [fault(dice) for _ in range(dice.randint(1, 4))], 5000
        lines += [f"{now}ms fail {each}" for each in faults]
        now += dice.randint(length // 10, length)
        lines.append(f"{now}ms restore all")
        now += dice.randint(1, 500)
    return lines


def connect(pairs):
    """By turns a stream and a queue pair."""
    kinds = itertools.cycle(((StreamFlow, {}), (RdmFlow, {"slots": 4, "chunk": 50001})))
    return [kind(near, far, addresses=(near.address, far.address), **options)
            for (near, far), (kind, options) in zip(pairs, kinds)]


def play(flows, lines):
    """Keeps each flow a little ahead of its receiver, so that a round ends with its faults."""
    def refill():
        for flow in flows:
            flow.limit = flow.delivered + 256 * KIB
        return player.poll() is not None

    before = [flow.delivered for flow in flows]
    with subprocess.Popen(["mrc-lab", "play", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, text=True) as player:
        player.stdin.write("\n".join(lines) + "\n")
        player.stdin.close()
        for flow in flows:
            flow.delivered_at = time.monotonic()
        refill()
        run_until(flows, refill, 0.1)
    assert player.returncode == 0

    for flow in flows:
        flow.limit = flow.sent
    run_until(flows, lambda: all(flow.delivered == flow.sent and flow.settled() for flow in flows))
    moved = [flow.delivered - then for flow, then in zip(flows, before)]
    assert all(moved), "a connection was starved"
    return sum(moved)


def settled_memory():
    """Closed connections are remembered for 9 s, which is the same in each round."""
    time.sleep(1)
    sh("sysctl vm.drop_caches=2 vm.stat_refresh=1")
    return kernel_memory()


def soak(lab):
    pairs = list(itertools.permutations(lab.hosts, 2))
    random.Random(SEED).shuffle(pairs)
    lasting = connect(pairs[::2])
    start, memory, verified, faults = time.monotonic(), [], 0, 0
    for number in range(1, ROUNDS + 1):
        with scope():
            passing = connect(pairs[1::2])
            left = start + SECONDS * number / ROUNDS - time.monotonic()
            lines = script(random.Random(f"{SEED} {number}"), max(left, 1))
            verified += play(lasting + passing, lines)
            for flow in passing:
                flow.close()
        faults += sum(" fail " in line for line in lines)
        memory.append(settled_memory())
        note(f"round {number}, {time.monotonic() - start:.0f} s: {faults} faults, "
             f"{verified // MIB} MiB verified, the kernel holds {memory[-1] // KIB} KiB")

    counters = [host.counters() for host in lab.hosts]
    totals = {name: sum(each[name] for each in counters) for name in counters[0]}
    note(", ".join(f"{name} {totals[name]}" for name in (
        "qps-connected", "qps-failed", "tx-writes", "retransmits", "paths-retired",
        "paths-revived")))
    assert totals["retransmits"] and totals["paths-revived"] and not totals["qps-failed"]

    # The first rounds fill the caches.
    assert min(memory[-5:]) - min(memory[3:8]) < GROWTH, memory


def main():
    lab = Lab("--delay 100us", PLANES, HOSTS)
    check(f"all to all under the faults of seed {SEED}: every byte is right, and memory is flat",
          soak, lab)


run(main)
