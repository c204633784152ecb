# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs flows and faults in an mrc-lab fabric. This is the part that works inside a guest."""

import ctypes
import json
import os
import subprocess
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .contenders import CONGESTION_CONTROL, Contender, tuning

Json = dict[str, Any]

US = 1000
MS = 1000 * US
SECOND = 1000 * MS
NCCL_STEP = 512 << 10

CLONE_NEWNET = 0x40000000
FIRST_PORT = 7471
SAMPLE_NS = 50 * US


class Failure(Exception):
    """A command or a flow failed."""


@dataclass(frozen=True)
class Shape:
    """A fabric. With no rate, its links are as fast as the processor."""

    hosts: int = 2
    planes: int = 8
    leaves: int = 2
    spines: int = 2
    gbps: int = 100
    delay_ns: int = 1 * US
    trimming: bool = True
    ecn: bool = True
    srv6: bool = True  # or else each plane is one switch
    mtu: int = 4352
    queue: int = 0  # of a switch's port; by default one round trip

    @property
    def round_trip_ns(self) -> int:
        return (8 if self.srv6 else 4) * self.delay_ns

    @property
    def bdp(self) -> int:
        return self.planes * self.gbps * self.round_trip_ns // 8

    def options(self) -> list[str]:
        text = f"--hosts {self.hosts} --planes {self.planes} --mtu {self.mtu} "
        text += f"--leaves {self.leaves} --spines {self.spines}" if self.srv6 else "--bridge each"
        if self.gbps:
            text += f" --rate {self.gbps}gbit --delay {self.delay_ns}ns"
        if self.queue:
            text += f" --queue {self.queue}"
        return text.split() + ["--no-trim"] * (not self.trimming) + ["--no-ecn"] * (not self.ecn)


def run(*command: str, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Failure(f"{' '.join(command)}: {done.stderr.strip() or done.returncode}")
    return done.stdout


def nccl_bandwidth(warmup_ns: int, length_ns: int, nap_ns: int, step: int = NCCL_STEP,
                   buffer: int = 8 * NCCL_STEP) -> Json:
    """From h0 to h1. Each end rests for `nap_ns` whenever it finds nothing to do."""
    report: Json = json.loads(run("mrc-run", "--sockets-only", "selftest-nccl-bw", "h0", "h1",
                                  str(step), str(buffer),
                                  *(f"{ns}ns" for ns in (warmup_ns, length_ns, nap_ns))))
    return report


@contextmanager
def inside(namespace: str) -> Iterator[None]:
    """Files opened and processes started meanwhile belong to that network namespace, if named."""
    def enter(descriptor: int) -> None:
        if ctypes.CDLL(None, use_errno=True).setns(descriptor, CLONE_NEWNET) != 0:
            raise Failure(f"enter {namespace}: {os.strerror(ctypes.get_errno())}")

    own = "/proc/self/ns/net"
    with open(own) as home, open(f"/run/netns/{namespace}" if namespace else own) as away:
        enter(away.fileno())
        try:
            yield
        finally:
            enter(home.fileno())


def received_bytes(table: int, prefix: str) -> list[int]:
    """Reads an open /proc/net/dev, for the interfaces whose names start so."""
    rows = sorted(line.split() for line in os.pread(table, 1 << 16, 0).decode().splitlines())
    return [int(row[1]) for row in rows if row[0].startswith(prefix)]


def sleep_until(instant_ns: int) -> None:
    time.sleep(max(instant_ns - time.monotonic_ns(), 0) / SECOND)


class Lab:
    """A fresh fabric, whose hosts are set up for one contender."""

    def __init__(self, contender: Contender, shape: Shape) -> None:
        self.contender = contender
        self.shape = shape
        self.hosts = [f"h{index}" for index in range(shape.hosts)]
        self.start_ns = 0
        self._stack = ExitStack()
        self._clients: list[tuple[str, list[str]]] = []
        self._targets: set[str] = set()
        self._servers: list[subprocess.Popen[str]] = []
        self._flows: list[subprocess.Popen[str]] = []
        self._player: subprocess.Popen[str] | None = None

    def __enter__(self) -> "Lab":
        run("mrc-lab", "up", *self.shape.options(),
            "--no-mrcd" if self.contender.ours else "--bare")
        self._stack.callback(run, "mrc-lab", "down")
        for host in self.hosts:
            self._prepare(host)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _prepare(self, host: str) -> None:
        if self.contender.tuned:
            Path("/proc/sys/net/ipv4/tcp_allowed_congestion_control").write_text(CONGESTION_CONTROL)
            with inside(host):
                for name, value in tuning(self.shape.bdp).items():
                    Path("/proc/sys", name).write_text(value)
        if self.contender.transport == "mptcp":
            run("ip", "-n", host, *"mptcp limits set subflows 8 add_addr_accepted 8".split())

    def keep(self, thing: AbstractContextManager[Any]) -> None:
        self._stack.enter_context(thing)

    def address(self, host: str, plane: int = 0) -> str:
        """The fabric address for MRC. TCP and MPTCP's first subflow use plane 0."""
        own = [] if self.contender.ours else ["--plane", str(plane)]
        return run("mrc-lab", "address", host, *own).strip()

    def spawn(self, host: str, *command: str) -> "subprocess.Popen[str]":
        with inside(host):
            process = subprocess.Popen(command, text=True, stdin=subprocess.PIPE,
                                       stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
                                       if command[0] == "mrc-perf" else None)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def _perf(self, host: str, *arguments: str) -> "subprocess.Popen[str]":
        return self.spawn(host, "mrc-perf", *arguments, "--json",
                          "--transport", self.contender.transport)

    def flow(self, source: str, target: str, options: str, window: str = "") -> None:
        """Prepares a run of mrc-perf bw. The window sizes the rings of SOCK_RDM."""
        port = ["--port", str(FIRST_PORT + len(self._clients))]
        if window and self.contender.transport == "rdm":
            options += f" --window {window}"
        self._servers.append(self._perf(target, "server", *port))
        self._targets.add(target)
        self._clients.append(
            (source, ["bw", self.address(target), *port, "--size", "64k", *options.split()]))

    def ring(self, options: str) -> None:
        """Prepares an all-reduce among all the hosts."""
        addresses = [self.address(host) for host in self.hosts]
        self._targets.update(self.hosts)
        self._clients += [(host, ["allreduce", "--rank", str(rank), *options.split(), *addresses])
                          for rank, host in enumerate(self.hosts)]

    def start(self) -> None:
        """Connects the flows, which all begin a moment later, at `start_ns`.

        The moment is short because TCP takes a first rest for a round trip, and then is slow to
        grow its receive buffer.
        """
        round_trip_ns = self.shape.round_trip_ns
        time.sleep(0.01)
        lead_ns = 200 * US + 100 * US * len(self._clients) + 48 * round_trip_ns
        self.start_ns = time.monotonic_ns() + lead_ns
        seconds, nanoseconds = divmod(time.time_ns() + lead_ns, SECOND)

        self._flows = [self._perf(host, *arguments, "--start-at", f"{seconds}.{nanoseconds:09}")
                       for host, arguments in self._clients]
        self.add_subflows(self._targets)

    def add_subflows(self, targets: Iterable[str]) -> None:
        """Has MPTCP's open connections to those hosts use every plane."""
        for plane in range(1, self.shape.planes if self.contender.transport == "mptcp" else 0):
            for host in sorted(targets):
                # MPTCP drops an announcement that comes while it is acting on the one before.
                time.sleep(4 * self.shape.round_trip_ns / SECOND)
                run("ip", "-n", host, "mptcp", "endpoint", "add", self.address(host, plane),
                    "dev", f"plane{plane}", "signal")

    def play(self, script: Sequence[tuple[int, str]]) -> None:
        """Schedules mrc-lab's actions, at times that count from `start_ns`."""
        self._player = self.spawn("h0", "mrc-lab", "play", "--at", str(self.start_ns), "-")
        assert self._player.stdin
        self._player.stdin.write("".join(f"{at}ns {action}\n" for at, action in script))
        self._player.stdin.close()

    def _table(self, namespace: str) -> int:
        with inside(namespace):
            table = os.open("/proc/self/net/dev", os.O_RDONLY)
        self._stack.callback(os.close, table)
        return table

    def busiest_spine(self) -> str:
        """The spine of plane 0 that has carried most, which is where TCP's flow lies."""
        sleep_until(self.start_ns + 20 * US)
        spines = [f"p0spine{index}" for index in range(self.shape.spines)]
        return max(spines, key=lambda spine: received_bytes(self._table(spine), "leaf0"))

    def watch(self, host: str, length_ns: int) -> list[list[int]]:
        """Samples the bytes that each plane has brought a host, as [time, plane 0, ...]."""
        table = self._table(host)
        samples = []
        for instant in range(0, length_ns + 1, SAMPLE_NS):
            sleep_until(self.start_ns + instant)
            samples.append([time.monotonic_ns() - self.start_ns, *received_bytes(table, "plane")])
        return samples

    def _collect(self, process: "subprocess.Popen[str]") -> Json:
        assert process.stdout
        result: Json = json.loads(process.stdout.read() or "{}")
        if process.wait() != 0:
            raise Failure(result.get("error", f"mrc-perf ended with {process.returncode}"))
        if "series" in result:
            result["series"].pop("plane_packets", None)
        result["start_ns"] -= self.start_ns
        return result

    def finish(self, settle_ns: int = 0) -> Json:
        """Waits for the flows, and after a rest takes MRC's counters and paths."""
        result: Json = {"flows": [self._collect(flow) for flow in self._flows]}
        for server in self._servers:
            self._collect(server)
        for flow in result["flows"]:
            if self.shape.gbps and flow["test"] == "bw" and flow["start_ns"] > 50 * US:
                raise Failure(f"a flow started {flow['start_ns'] // US} us late")
        if self._player:
            self._stop_player(self._player)
        if self.contender.ours:
            time.sleep(settle_ns / SECOND)
            result.update(self.inspect())
        return result

    @staticmethod
    def _stop_player(player: "subprocess.Popen[str]") -> None:
        assert player.stdout
        if player.poll():
            raise Failure("mrc-lab play failed")
        player.kill()
        if not player.stdout.read():
            raise Failure("the flows ended before the first fault")

    def inspect(self) -> Json:
        counters: Counter[str] = Counter()
        paths: Counter[str] = Counter()
        for host in self.hosts:
            for device in json.loads(run("ip-mrc", "-n", host, "-j", "stats")):
                counters.update(device["counters"])
            for path in json.loads(run("ip-mrc", "-n", host, "-j", "ev")):
                paths[path["state"]] += 1
        return {"counters": counters, "paths": paths}
