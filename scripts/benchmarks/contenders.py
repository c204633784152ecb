# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The transports that are compared, and how the peers are tuned."""

from dataclasses import dataclass

CONGESTION_CONTROL = "dctcp"


@dataclass(frozen=True)
class Contender:
    name: str
    title: str
    transport: str  # as mrc-perf calls it
    tuned: bool = False

    @property
    def ours(self) -> bool:
        return self.transport in ("rdm", "stream")


CONTENDERS = {contender.name: contender for contender in (
    Contender("rdm", "MRC RDM", "rdm"),
    Contender("stream", "MRC stream", "stream"),
    Contender("tcp", "TCP", "tcp"),
    Contender("tcp-tuned", "TCP tuned", "tcp", tuned=True),
    Contender("mptcp", "MPTCP", "mptcp"),
    Contender("mptcp-tuned", "MPTCP tuned", "mptcp", tuned=True),
)}


def tuning(bdp: int) -> dict[str, str]:
    """The sysctls of a tuned peer, on a fabric that holds `bdp` bytes in one round trip."""
    bdp = min(bdp, (1 << 31) // 8 - 1)  # The sysctls hold an int.
    return {
        # A wide window from the first byte. A send buffer much beyond the round trip's worth
        # only lets MPTCP queue data behind one subflow.
        "net/ipv4/tcp_rmem": f"4096 {max(16 << 20, 4 * bdp)} {max(64 << 20, 8 * bdp)}",
        "net/ipv4/tcp_wmem": f"4096 16384 {max(4 << 20, 4 * bdp)}",
        "net/ipv4/tcp_slow_start_after_idle": "0",
        # The kernel rounds this up to a jiffy.
        "net/ipv4/tcp_rto_min_us": "100",
        "net/mptcp/stale_loss_cnt": "1",
        "net/ipv4/tcp_congestion_control": CONGESTION_CONTROL,
    }
