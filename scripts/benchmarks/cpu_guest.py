# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Takes the samples of the processor-cost experiments inside the stock guest, and prints them.

MRC runs its peers' own tools under mrc-run, so that each side does the same work.
"""

import contextlib
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from . import cpu, profiling
from .lab import Failure, Json, inside, received_bytes, run
from .rig import HOSTS, MTU, Rig, busy_ns, ip, within

SECONDS = 4
# perftest sets itself up over IPv4, which these planes do not carry.
SIDE_NETWORK = "192.0.2"
RXE_NETWORK = "198.51.100"


def speed() -> str:
    sources = Path("/sys/devices/system/clocksource/clocksource0/available_clocksource")
    return "KVM" if "kvm-clock" in sources.read_text() else "emulation"


def kernel_kib() -> int:
    """All the memory in use, but for the processes' own and the page cache."""
    info = {words[0]: int(words[1])
            for words in map(str.split, Path("/proc/meminfo").read_text().splitlines())}
    return info["MemTotal:"] - info["MemFree:"] - info["AnonPages:"] - info["Cached:"]


def timer_runs() -> int:
    rows = map(str.split, Path("/proc/softirqs").read_text().splitlines())
    return sum(int(count) for row in rows if row[0].endswith("TIMER:") for count in row[1:])


def plane_packets() -> int:
    reports = (json.loads(run("ip-mrc", "-n", host, "-j", "stats"))[0] for host in HOSTS)
    return sum(int(plane["tx_packets"]) for report in reports for plane in report["planes"])


def idle_load() -> Json:
    packets, timers = plane_packets(), timer_runs()
    time.sleep(SECONDS)
    return {"timers": (timer_runs() - timers) / SECONDS,
            "packets": (plane_packets() - packets) / SECONDS}


class StockRig(Rig):
    """Beside the two hosts, two Soft-RoCE devices on one veth pair."""

    def __init__(self, rps: bool, profile: bool) -> None:
        super().__init__()
        self._profile = profile
        ip("h0", "link add side type veth peer name side netns h1")
        for index, host in enumerate(HOSTS):
            ip(host, f"address add {SIDE_NETWORK}.{index + 1}/24 dev side", "link set side up")
        self._add_rxe()
        if rps:
            self._spread_receiving()

    def measure(self, case: cpu.Case) -> Json:
        measure = partial(super().measure, case)
        return profiling.profiled(measure) if self._profile and case.who == "mrc" else measure()

    @staticmethod
    def _add_rxe() -> None:
        # Soft-RoCE works only in the initial namespace.
        ip("", f"link add wire0 mtu {MTU} type veth peer name wire1 mtu {MTU}")
        run("modprobe", "--all", "crc32_generic", "rdma_rxe", "ib_uverbs")
        for index in range(2):
            Path(f"/proc/sys/net/ipv4/conf/wire{index}/accept_local").write_text("1")
            ip("", f"address add {RXE_NETWORK}.{index + 1}/24 dev wire{index}",
               f"link set wire{index} up")
            run("rdma", "link", "add", f"rxe{index}", "type", "rxe", "netdev", f"wire{index}")

    @staticmethod
    def _spread_receiving() -> None:
        """veth receives on the sender's processor, as no NIC does."""
        mask = f"{(1 << min(os.cpu_count() or 1, 32)) - 1:x}"
        script = 'for file in /sys/class/net/[pw]*/queues/rx-*/rps_cpus; do echo $0 >"$file"; done'
        run("sh", "-c", script, mask)
        for host in HOSTS:
            run("ip", "netns", "exec", host, "sh", "-c", script, mask)

    def _pair(self, who: str, server: Sequence[str], client: Sequence[str]) -> tuple[str, Json]:
        """Returns the client's output, and the processor time for each byte while data flowed."""
        sender, receiver = ("", "") if who == "rxe" else HOSTS
        with inside(receiver):
            table = os.open("/proc/self/net/dev", os.O_RDONLY)
        with subprocess.Popen(within(receiver, server), stdout=subprocess.DEVNULL) as serving:
            try:
                self._await_listener(serving)
                with tempfile.TemporaryFile("w+") as file:
                    with subprocess.Popen(within(sender, client), stdout=file) as process:
                        cost = self._watch(process, table, "wire" if who == "rxe" else "plane")
                    file.seek(0)
                    output = file.read()
            finally:
                serving.kill()
                os.close(table)
        if process.returncode != 0:
            raise Failure(f"{' '.join(client)} ended with {process.returncode}")
        return output, cost

    def _await_listener(self, server: "subprocess.Popen[bytes]") -> None:
        """Under mrc-run too, these tools listen on TCP."""
        listening = re.compile(f":{self._port:04X} 0+:0000 0A ")
        while server.poll() is None:
            # The tables vanish when the server ends.
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if any(listening.search(Path(f"/proc/{server.pid}/net/{table}").read_text())
                       for table in ("tcp", "tcp6")):
                    return
            time.sleep(0.1)
        raise Failure(f"the server ended with {server.returncode}")

    @staticmethod
    def _watch(process: "subprocess.Popen[bytes]", table: int, prefix: str) -> Json:
        samples: list[tuple[int, int]] = []
        while process.poll() is None:
            if len(samples) == 480:
                process.kill()
            samples.append((sum(received_bytes(table, prefix)), busy_ns()))
            time.sleep(0.25)
        # The middle half of the bytes leaves out the setting up and the ending.
        start, end = samples[0][0], samples[-1][0]
        middle = [sample for sample in samples
                  if 3 * start + end <= 4 * sample[0] <= start + 3 * end]
        if len(middle) < 2 or middle[0][0] == middle[-1][0]:
            return {}
        return {"ns_per_byte": (middle[-1][1] - middle[0][1]) / (middle[-1][0] - middle[0][0])}

    def _perftest(self, who: str, tool: str, options: str) -> tuple[list[float], Json]:
        """Returns the line of numbers that the tool prints."""
        common = [tool, *self.next_port(), "--CPU-freq", "--mtu", "4096", *options.split()]
        if who == "rxe":
            output, cost = self._pair(who, [*common, "-d", "rxe1"],
                                      [*common, "-d", "rxe0", f"{RXE_NETWORK}.2"])
        else:
            command = ["mrc-run", *common, "-d", "mrc0"]
            output, cost = self._pair(who, command, [*command, f"{SIDE_NETWORK}.2"])
        for words in map(str.split, output.splitlines()):
            if len(words) >= 5 and words[0].isdecimal():
                return [float(word) for word in words], cost
        raise Failure(f"{tool} printed no result")

    def write(self, who: str, size: int) -> Json:
        numbers, cost = self._perftest(who, "ib_write_bw", f"-s {size} -D {SECONDS} --report_gbits")
        return {"value": numbers[3]} | cost

    def message_rate(self, who: str, size: int) -> Json:
        numbers, _ = self._perftest(who, "ib_write_bw", f"-s {size} -D {SECONDS}")
        return {"value": numbers[4] * 1000}

    def latency(self, who: str, size: int) -> Json:
        numbers, _ = self._perftest(who, "ib_write_lat", f"-s {size} -n 5000")
        return {"median": numbers[4], "99%": numbers[7]}

    def queue_pairs(self, who: str, count: int) -> Json:
        """perftest polls only once it has posted to every queue pair, which takes seconds here."""
        numbers, cost = self._perftest(
            who, "ib_write_bw", f"-s 65536 -q {count} -t 4 -D {4 * SECONDS} --report_gbits")
        return {"value": numbers[3]} | cost

    def idle(self, _: str, count: int) -> Json:
        """The connections wait for a start that is a day away."""
        common = [*self.next_port(), "-t", "stream"]
        timers, before = idle_load()["timers"], kernel_kib()
        server = subprocess.Popen(within("h1", ["mrc-perf", "server", *common]))
        client = subprocess.Popen(within("h0", [
            "mrc-perf", "bw", self.addresses[1], *common, "--connections", str(count),
            "--start-at", str(int(time.time()) + 86400)]))
        with server, client:
            try:
                while len(os.listdir(f"/proc/{server.pid}/fd")) <= count:
                    if server.poll() is not None or client.poll() is not None:
                        raise Failure("mrc-perf could not make the connections")
                    time.sleep(2)
                time.sleep(2)
                return idle_load() | {"value": (kernel_kib() - before) / (2 * count),
                                      "timers_before": timers}
            finally:
                server.kill()
                client.kill()


def main(rps: str, profile: str, *turns: str) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1 << 16, 1 << 16))
    StockRig(rps == "True", profile == "True").take_turns(turns, speed())


if __name__ == "__main__":
    main(*sys.argv[1:])
