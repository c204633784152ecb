# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Takes the samples of the processor-cost experiments inside the native guest, and prints them.

One program, mrc-perf, drives every transport, so that each does the same work.
"""

import json
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

from . import cpu, machine
from .lab import MS, NCCL_STEP, Failure, Json, inside, nccl_bandwidth, run
from .links import Links, Way, plain_address, plain_links
from .rig import HOSTS, MTU, PLANES, Rig, busy_ns, ip

WARMUP_NS = 200 * MS
SAMPLE_NS = 800 * MS
MIB = 1 << 20
CEILING_NS = 500 * MS
CONNECTIONS = 5000
PATIENCE_SECONDS = 30


def window(start_ns: int, length_ns: int) -> Json:
    """When a sample was taken, on the clock that the guest has in common with its host."""
    start_ns += time.time_ns() - time.monotonic_ns()
    return {"window_ns": [start_ns, start_ns + length_ns]}


class NativeRig(Rig):
    def __init__(self) -> None:
        super().__init__()
        self._planes, self._plain = Links(HOSTS), plain_links()
        ip("", "link add loop0 mtu 65535 up type veth peer name loop1 mtu 65535",
           "link set loop1 up")

    def _perf(self, who: str, test: str, way: Way, mtu: int = MTU, local: bool = False) -> Json:
        """Returns the client's report. A `local` server is on the client's own host."""
        links, host = self._planes if who in cpu.OURS else self._plain, 0 if local else 1
        address = self.addresses[host] if who in cpu.OURS else plain_address(host)
        common = [*self.next_port(), "--transport", "stream" if who == "mrc" else who]
        links.set(way, mtu)
        with inside(links.namespaces[host]):
            server = subprocess.Popen(["mrc-perf", "server", *common], stdout=subprocess.DEVNULL)
        with server, inside(links.namespaces[0]):
            before_ns = busy_ns()
            try:
                report: Json = json.loads(run("timeout", str(PATIENCE_SECONDS), "mrc-perf",
                                              *test.split(), address, *common, "--json"))
            finally:
                server.kill()
        return report | {"busy_ns": busy_ns() - before_ns}

    def _bulk(self, who: str, way: Way, options: str = "", mtu: int = MTU,
              local: bool = False) -> Json:
        test = f"bw --no-verify --size 1m --warmup {WARMUP_NS}ns --time {SAMPLE_NS}ns {options}"
        report = self._perf(who, test, way, mtu, local)
        if who == "mptcp" and report["subflows"] != PLANES:
            raise Failure(f"MPTCP had {report['subflows']} subflows, not {PLANES}")
        counts = {key: report[key] for key in (
            "packets", "retransmits", "subflows", "zerocopy_sends", "zerocopy_copied")
            if key in report}
        return ({"value": report["gbps"], "ns_per_byte": report["busy_ns"] / report["bytes"]}
                | counts | window(report["start_ns"] + WARMUP_NS, SAMPLE_NS))

    def offloaded_stream(self, who: str, _: int) -> Json:
        return self._bulk(who, Way.OFFLOADS)

    # These differ in the guest that they run in.
    processors = serial = offloaded_stream

    def nccl(self, _: str, own_steps: int) -> Json:
        """With NCCL's own steps, or with mrc-perf's writes: 1 MiB, always from the same buffer."""
        step, buffer = (NCCL_STEP, 8 * NCCL_STEP) if own_steps else (MIB, MIB)
        self._planes.set(Way.OFFLOADS, MTU)
        before_ns = busy_ns()
        # At 1 ns for each byte, a nap lasts about four steps, which is how long mrc-perf sleeps.
        report = nccl_bandwidth(WARMUP_NS, SAMPLE_NS, step, step, buffer)
        return ({"value": report["gbps"], "ns_per_byte": (busy_ns() - before_ns) / report["bytes"]}
                | window(report["start_ns"] + WARMUP_NS, SAMPLE_NS))

    def gro_stream(self, who: str, _: int) -> Json:
        return self._bulk(who, Way.GRO)

    def stream(self, who: str, _: int) -> Json:
        return self._bulk(who, Way.WIRE_SIZE)

    def zerocopy_stream(self, who: str, _: int) -> Json:
        return self._bulk(who, Way.OFFLOADS, "--zerocopy")

    def mtu(self, who: str, mtu: int) -> Json:
        return self._bulk(who, Way.OFFLOADS, mtu=mtu)

    def loopback(self, who: str, _: int) -> Json:
        return self._bulk(who, Way.OFFLOADS, local=True)

    def planes(self, _: str, count: int) -> Json:
        with self.only_planes(count):
            return self._bulk("rdm", Way.OFFLOADS)

    def connect(self, who: str, _: int) -> Json:
        report = self._perf(who, f"connect --count {CONNECTIONS}", Way.OFFLOADS)
        return ({"value": report["per_second"] / 1000}
                | window(report["start_ns"], report["duration_ns"]))

    def ceiling(self, _: str, train: int) -> Json:
        run("insmod", str(machine.CEILING / "ceiling.ko"), "device=loop0", f"train={train or 1}",
            f"duration_ns={CEILING_NS}")
        size, spent = (int(Path("/sys/module/ceiling/parameters", name).read_text())
                       for name in ("placed_bytes", "duration_ns"))
        run("rmmod", "ceiling")
        if not size:
            raise Failure("nothing crossed the ceiling's veth")
        return {"value": size * 8 / spent, "ns_per_byte": spent / size}


def main(symbols: str, *turns: str) -> None:
    """Leaves the kernel's symbols in the file `symbols`, if it is named."""
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (resource.RLIM_INFINITY,) * 2)
    if symbols:
        shutil.copyfile("/proc/kallsyms", symbols)
    NativeRig().take_turns(turns, cpu.NATIVE_SPEED)


if __name__ == "__main__":
    main(*sys.argv[1:])
