# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Accounts for every packet that a host took in, by its counters and by its trace."""

import collections
import os
import pathlib
import re

from .tap import defer

# Each packet that a plane takes in is one of these, or else a drop.
UNDERSTOOD = ("writes", "duplicates", "trimmed", "sacks", "nacks", "acks", "naks",
              "reliability-probes", "ev-probes", "port-status", "probe-answers", "handshakes",
              "fabric-probes", "ip")
ON_THE_WAY_OUT = ("no-path", "plane-down", "too-big", "no-neighbour", "loopback-full")


def drops(counters):
    """By reason, leaving out those that are 0."""
    return collections.Counter({name.removeprefix("drop-"): count for name, count in
                                counters.items() if name.startswith("drop-") and count})


def unexplained(host):
    """How many packets are in no counter, less how many are in two."""
    stats = host.mrc("stats")[0]
    counters = stats["counters"]
    return (sum(plane["rx_packets"] for plane in stats["planes"])
            - sum(counters[f"rx-{name}"] for name in UNDERSTOOD)
            - sum(count for why, count in drops(counters).items() if why not in ON_THE_WAY_OUT))


class DropTrace:
    """Records mrc:mrc_drop, on every device, until its scope ends."""

    def __init__(self):
        self._folder = pathlib.Path(f"/sys/kernel/tracing/instances/mrc-{os.getpid()}")
        self._folder.mkdir()
        defer(self._folder.rmdir)
        (self._folder / "events/mrc/mrc_drop/enable").write_text("1")

    def total(self):
        """Counts those too that the buffer could not keep."""
        return sum(int(count) for stats in self._folder.glob("per_cpu/*/stats") for count in
                   re.findall(r"^(?:entries|overrun): (\d+)", stats.read_text(), re.MULTILINE))

    def reasons(self):
        text = (self._folder / "trace").read_text()
        return collections.Counter(re.findall(r"reason=(\S+)", text))
