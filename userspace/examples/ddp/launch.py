#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs train.py on hosts of the lab, twice; the second time, a plane goes silent half-way.

It stands in for a torchrun on each host. The ranks are forked from one process because an
emulated guest is slow to import PyTorch. The exit status is 3 if the second job stalls.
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


def run_rank(rank: int, options: argparse.Namespace, faulty: bool) -> None:
    def after_step(step: int) -> None:
        signal.alarm(options.patience)
        if faulty and rank == 0 and step == train.STEPS // 2:
            subprocess.run(["mrc-lab", "fail", "plane", str(options.plane)], check=True)
            print(f"plane {options.plane} now drops everything", flush=True)

    enter(f"h{rank}")
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(options.hosts), MASTER_PORT="29500",
                      MASTER_ADDR=options.master, GLOO_SOCKET_IFNAME=options.interface)
    train.train(after_step)


def run_job(options: argparse.Namespace, faulty: bool) -> None:
    fork = multiprocessing.get_context("fork")
    ranks = [fork.Process(target=run_rank, args=(rank, options, faulty), daemon=True)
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
            sys.exit(EXIT_STALLED if faulty else 1)
        if process.exitcode != 0:
            sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interface", help="the interface whose addresses the ranks use")
    parser.add_argument("master", help="the address of h0 on it")
    parser.add_argument("plane", type=int, help="the plane to silence")
    parser.add_argument("--hosts", type=int, default=4)
    parser.add_argument("--between", default="", metavar="COMMAND",
                        help="a shell command to run between the two jobs")
    parser.add_argument("--patience", type=int, default=30, metavar="SECONDS",
                        help="the longest that a step may take")
    options = parser.parse_args()

    print("with every plane working", flush=True)
    run_job(options, faulty=False)
    subprocess.run(options.between, shell=True, check=True)
    print("again, with a fault", flush=True)
    run_job(options, faulty=True)


if __name__ == "__main__":
    main()
