# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The share of a profile that runs under one lock, which no further processor can take on."""

from collections.abc import Collection, Mapping
from pathlib import Path

from .lab import Json, run
from .profiling import HOST, MODULE

# The module's object files whose code runs under each lock. A pattern need not match any.
LOCKS = {
    "peer": [
        "transport/plan.o", "transport/completer.o", "transport/requester.o", "transport/peer.o",
        "transport/probe.o", "transport/watchdog.o",
        "proto/sender.o", "proto/loss.o", "proto/deadline.o", "proto/send_window.o",
        "proto/nscc*.o", "proto/standing.o", "proto/path_*.o", "proto/plane_share.o",
        "proto/train_policy.o",
    ],
    "responder": ["proto/recv_window.o", "transport/responder.o"],
}


def functions_in(file: Path) -> set[str]:
    rows = map(str.split, run("nm", "--defined-only", str(file)).splitlines())
    return {row[2] for row in rows if row[1] in "tT"}


def functions_by_lock(objects: Path) -> dict[str, set[str]]:
    """A static function counts as locked if any of its name is."""
    return {lock: {name for pattern in patterns for file in objects.glob(pattern)
                   for name in functions_in(file)} for lock, patterns in LOCKS.items()}


def shares(profile: Mapping[str, int], functions: Mapping[str, Collection[str]]) -> Json:
    """In percent, for each lock. The largest is the "value".

    The host's work for the guest dilutes each share, so "guest" is the largest without it.
    """
    total = sum(profile.values())
    counts = {lock: sum(profile.get(name + MODULE, 0) for name in names)
              for lock, names in functions.items()}
    if not any(counts.values()):
        return {"error": "the profile has no sample in the module's locked functions"}
    percents = {lock: 100 * count / total for lock, count in counts.items()}
    own = sum(count for name, count in profile.items() if not name.endswith(HOST))
    return percents | {"value": max(percents.values()), "guest": 100 * max(counts.values()) / own}
