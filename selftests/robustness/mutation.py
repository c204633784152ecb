#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug
"""Mutated, truncated and replayed frames with valid iCRCs, at live connections.

selftest-mutate sends them and watches the memory; this holds the hosts to account for each one.
MRC_SEED and MRC_FRAMES vary the run.
"""

import collections
import json
import os

from mrctest.lab import Lab, sh
from mrctest.ledger import UNDERSTOOD, DropTrace, drops, unexplained
from mrctest.tap import LONG, VIRTUAL_TIME, check, note, run, wait_for

SEED = int(os.environ.get("MRC_SEED", 1))
FRAMES = int(os.environ.get("MRC_FRAMES",
                            (1_000_000 if LONG else 100_000) if VIRTUAL_TIME else 60_000))
# Forged feedback is heeded only while packets are in flight, so they must stay so for as long as
# the guest takes to make and send a round of frames.
DELAY_US = 500 if VIRTUAL_TIME else 50_000
# A generator that did not reach these would prove little.
REASONS = {"bad-header", "bad-pkey", "no-qp", "wrong-peer", "qp-not-ready", "out-of-window",
           "stale-feedback", "invalid-request", "access-denied", "bad-handshake", "truncated"}


def mutated_frames(option, frames):
    lab = Lab(f"--direct {option} --delay {DELAY_US}us", planes=2, shape="--rate 1gbit")
    safe = [host.address + 100 for host in lab.hosts]
    for host, address in zip(lab.hosts, safe):
        sh(f"ip -n {host.name} address add {address} dev mrc0 preferred_lft 0")
        # With few EVs, a forged echo often matches.
        host.mrc("profile replace 0 type ecmp evs 8 spares 2")

    def counters():
        return sum((collections.Counter(host.counters()) for host in lab.hosts),
                   collections.Counter())

    trace, untraced = DropTrace(), drops(counters()).total()
    result = json.loads(sh(f"selftest-mutate {SEED} {frames} {DELAY_US} "
                           f"{lab.h0.address} {lab.h1.address} {safe[0]} {safe[1]}"))
    seen = counters()
    note(f"{result}\nunderstood: { {name: seen[f'rx-{name}'] for name in UNDERSTOOD} }\n"
         f"dropped: {dict(drops(seen))}")
    assert result["regions_written"] and min(result["connections"] + result["deliveries"]) > 5
    assert drops(seen).keys() >= REASONS and seen["drop-bad-icrc"] < frames / 50
    assert seen["rx-trimmed"] and seen["rx-nacks"] and seen["tx-naks"]

    # Probes go on, so one reading may fall between a packet's two counters.
    for host in lab.hosts:
        wait_for(lambda: not unexplained(host), 0.5)
    wait_for(lambda: untraced + trace.total() == drops(counters()).total(), 0.5)


def main():
    for name, option, frames in ("IPv6", "", FRAMES * 3 // 4), ("IPv4", "--ipv4", FRAMES // 4):
        check(f"{name}: {frames} bad frames harm no bystander and no memory outside a region, "
              "and each is counted", mutated_frames, option, frames)


run(main)
