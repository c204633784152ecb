# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Makes allocations and user copies fail in the module and what it calls, on the debug kernel."""

import contextlib
import functools
import itertools
import os
import pathlib

from .tap import defer

DEBUGFS = pathlib.Path("/sys/kernel/debug")
MODULE = pathlib.Path("/sys/module/mrc")
ALLOCATORS = "failslab", "fail_page_alloc"
UNLESS_INJECTABLE = None if os.path.isdir(DEBUGFS / "failslab") else "needs CONFIG_FAILSLAB"


def _set(kinds, settings):
    for kind in kinds:
        for name, value in settings.items():
            (DEBUGFS / kind / name).write_text(str(value))


@functools.cache
def _extent(function):
    """The address of one of the kernel's functions, and that of the symbol after it."""
    with open("/proc/kallsyms") as symbols:
        return next((f"0x{symbol[0]}", f"0x{after[0]}")
                    for symbol, after in itertools.pairwise(map(str.split, symbols))
                    if symbol[2] == function)


def _confine():
    """Only stacks that pass through the module's code fail, and they do so quietly."""
    start, end = (int((MODULE / "sections" / name).read_text(), 16)
                  for name in (".text", ".exit.text"))
    assert start < end
    _set([*ALLOCATORS, "fail_usercopy"],
         {"require-start": hex(start), "require-end": hex(end), "verbose": 0, "times": -1})
    # Linux 6.12's tcp_v6_connect() leaks its route if this function fails, with or without MRC.
    start, end = _extent("__inet_bhash2_update_saddr")
    _set(ALLOCATORS, {"reject-start": start, "reject-end": end, "ignore-gfp-wait": "N"})
    _set(["fail_page_alloc"], {"min-order": 0, "ignore-gfp-highmem": "N"})


@contextlib.contextmanager
def failing(percent):
    """That share of allocations fails: in system calls, work items and softirqs alike."""
    _confine()
    _set(ALLOCATORS, {"probability": percent})
    try:
        yield
    finally:
        _set(ALLOCATORS, {"probability": 0})


class Countdown:
    """Fails one chosen allocation or user copy of this thread."""

    def __init__(self):
        _confine()
        self._fd = os.open("/proc/thread-self/fail-nth", os.O_RDWR)
        defer(os.close, self._fd)
        defer(self.start, 0)

    def start(self, count):
        os.pwrite(self._fd, b"%d" % count, 0)

    def struck(self):
        return int(os.pread(self._fd, 16, 0)) == 0
