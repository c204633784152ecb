#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""One rank of mpi.sh's all-reduce. Every element of every round's sum is checked."""

import sys
from array import array

from mpi4py import MPI

ELEMENTS = 1 << 16
ROUNDS = 8


def multiples(factor: int) -> "array[int]":
    return array("q", range(factor, factor * (ELEMENTS + 1), factor))


world = MPI.COMM_WORLD
total = array("q", bytes(8 * ELEMENTS))
for turn in range(1, ROUNDS + 1):
    world.Allreduce(multiples(turn * (world.rank + 1)), total, MPI.SUM)
    if total != multiples(turn * sum(range(world.size + 1))):
        print(f"rank {world.rank}: wrong sum in round {turn}", file=sys.stderr)
        world.Abort(1)
print(f"rank {world.rank} of {world.size} on {MPI.Get_processor_name()}: sums right")
