# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""How much memory the kernel holds."""

import mmap
import pathlib
import re

from .tap import DEBUG_KERNEL, note

NOT_THE_KERNELS = ("MemFree", "Active(anon)", "Inactive(anon)", "Active(file)", "Inactive(file)",
                   "Unevictable", "SReclaimable")


def kernel_memory():
    """In bytes: all that is not free, a process's or a cache, so that bare pages count too."""
    kib = {name: int(value) for name, value in
           re.findall(r"(\S+): +(\d+)", pathlib.Path("/proc/meminfo").read_text())}
    free_on_processors = sum(map(int, re.findall(r" count: +(\d+)",
                                                 pathlib.Path("/proc/zoneinfo").read_text())))
    return (1024 * (kib["MemTotal"] - sum(kib[name] for name in NOT_THE_KERNELS))
            - mmap.PAGESIZE * free_on_processors)


def assert_growth(since, limit):
    """The kernel holds less than `limit` bytes more than it did."""
    growth = kernel_memory() - since
    if DEBUG_KERNEL:
        note("memory is not judged here: KASAN holds on to what is freed")
    else:
        note(f"{growth // 1024} KiB of memory")
        assert growth < limit
