# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The module's parameters for trains and helpers, and the ports' offloads."""

import pathlib

from .lab import sh
from .tap import defer

NEVER, AUTO, ALWAYS = range(3)
PARAMETERS = pathlib.Path("/sys/module/mrc/parameters")
SEGMENTING = "tso off tx-udp-segmentation off"


def set_parameter(name, value):
    """Until the scope ends."""
    defer((PARAMETERS / name).write_text, (PARAMETERS / name).read_text())
    (PARAMETERS / name).write_text(str(value))


def set_trains(mode):
    set_parameter("trains", mode)


def set_features(host, words):
    for link in host.planes:
        sh(f"ip netns exec {host.name} ethtool -K {link} {words}")


def set_links(host, words):
    sh(f"ip -n {host.name} -batch -", [f"link set {link} {words}" for link in host.planes])


def allow_trains(host):
    """A lab with rates or delays starts with wire-size packets."""
    set_links(host, "gso_max_segs 65535")
