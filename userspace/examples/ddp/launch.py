#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs train.py on hosts of the lab, and can silence a plane half-way.

It stands in for a torchrun on each host. The ranks are forked from one process because an
emulated guest is slow to import PyTorch. The exit status is 3 if training stalls.
"""

import argparse
import ctypes
import multiprocessing
import multiprocessing.connection
import os
import signal
import subprocess
import sys

import train

CLONE_NEWNET = 0x40000000
EXIT_STALLED = 3


def enter(host: str) -> None:
    with open(f"/run/netns/{host}") as namespace:
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), f"cannot enter {host}")


def run_rank(rank: int, options: argparse.Namespace) -> None:
    def after_step(step: int) -> None:
        signal.alarm(options.patience)
        if rank == 0 and step == train.STEPS // 2 and options.silence is not None:
            subprocess.run(["mrc-lab", "fail", "plane", str(options.silence)], check=True)
            print(f"plane {options.silence} now drops everything", flush=True)

    enter(f"h{rank}")
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(options.hosts), MASTER_PORT="29500",
                      MASTER_ADDR=options.master, GLOO_SOCKET_IFNAME=options.interface)
    train.train(after_step)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interface", help="the interface whose addresses the ranks use")
    parser.add_argument("master", help="the address of h0 on it")
    parser.add_argument("--hosts", type=int, default=4)
    parser.add_argument("--silence", type=int, metavar="PLANE")
    parser.add_argument("--patience", type=int, default=30, metavar="SECONDS",
                        help="the longest that a step may take")
    options = parser.parse_args()

    fork = multiprocessing.get_context("fork")
    ranks = [fork.Process(target=run_rank, args=(rank, options), daemon=True)
             for rank in range(options.hosts)]
    for process in ranks:
        process.start()

    while ranks:
        ended = multiprocessing.connection.wait([process.sentinel for process in ranks])
        process = next(process for process in ranks if process.sentinel in ended)
        process.join()
        ranks.remove(process)
        if process.exitcode == -signal.SIGALRM:
            print(f"stalled: no step in {options.patience} s")
            return EXIT_STALLED
        if process.exitcode != 0:
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
