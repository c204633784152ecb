# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The module's switch for trains, and the ports' offloads that they use."""

import pathlib

from .lab import sh
from .tap import defer

NEVER, AUTO, ALWAYS = range(3)
PARAMETER = pathlib.Path("/sys/module/mrc/parameters/trains")
SEGMENTING = "tso off tx-udp-segmentation off"


def set_trains(mode):
    """Until the scope ends."""
    defer(PARAMETER.write_text, PARAMETER.read_text())
    PARAMETER.write_text(str(mode))


def set_features(host, words):
    for link in host.planes:
        sh(f"ip netns exec {host.name} ethtool -K {link} {words}")


def set_links(host, words):
    sh(f"ip -n {host.name} -batch -", [f"link set {link} {words}" for link in host.planes])


def allow_trains(host):
    """A lab with rates or delays starts with wire-size packets."""
    set_links(host, "gso_max_segs 65535")
