#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: 6.1 latest
"""Streams keep to a cgroup's limit as well as TCP does, and keep moving when memory is short."""

import contextlib
import ipaddress
import mmap
import os
import pathlib
import select
import socket
import struct
import subprocess
import tempfile
import time

from mrctest.flows import KIB, MIB, Flow, StreamFlow, run_until
from mrctest.lab import Lab, sh
from mrctest.libc import inside
from mrctest.sockets import Socket, held, wait
from mrctest.tap import (DEBUG_KERNEL, UNLESS_LONG, UNLESS_VIRTUAL_TIME, VIRTUAL_TIME, Skip, check,
                         defer, in_child, note, run, scope, wait_for)
from mrctest.trains import NEVER, set_trains

CGROUPS = pathlib.Path("/sys/fs/cgroup")
TRACING = pathlib.Path("/sys/kernel/tracing/instances")
HOST_LIMIT = pathlib.Path("/sys/module/mrc/parameters/stream_memory_mb")
SCARCE, LIMITED = 32 * KIB, 64 * KIB
# memory.current includes up to 64 pages that each processor has charged ahead. The bounds have room
# for one processor's.
CHARGED_AHEAD = 64 * mmap.PAGESIZE * (os.cpu_count() - 1)


class Cgroup:
    """Lasts until its scope ends. This process is a member in the body of a `with`."""

    def __init__(self, parent=CGROUPS, root=CGROUPS, **limits):
        if root == CGROUPS:
            (parent / "cgroup.subtree_control").write_text("+memory")
        self.root, self.path = root, pathlib.Path(tempfile.mkdtemp(prefix="mrc-", dir=parent))
        defer(self.path.rmdir)
        for name, value in limits.items():
            self.set(name, value)

    def set(self, name, value):
        (self.path / f"memory.{name}").write_text(str(value))

    def used(self):
        """Under KASAN, without the slab: red zones double the size of a connection's state."""
        stat = dict(map(str.split, (self.path / "memory.stat").read_text().splitlines()))
        current = int((self.path / "memory.current").read_text())
        return current - int(stat["slab"]) if DEBUG_KERNEL else current

    def __enter__(self):
        (self.path / "cgroup.procs").write_text("0")

    def __exit__(self, *_):
        (self.root / "cgroup.procs").write_text("0")

    def press(self):
        """Has reclaim scan pages that it cannot free, which means a second of socket pressure."""
        with mmap.mmap(-1, 4 * MIB, mmap.MAP_PRIVATE) as memory:
            with self:
                memory.write(bytes(len(memory)))
            memory.madvise(mmap.MADV_FREE)
            memory[::mmap.PAGESIZE] = b"x" * (len(memory) // mmap.PAGESIZE)
            self.set("high", 0)
            self.set("high", "max")


ANYWHERE = contextlib.nullcontext()


class Mrc:
    def __init__(self, lab):
        self.lab = lab

    def listen(self):
        listener = Socket(self.lab.h1, socket.SOCK_STREAM)
        listener.bind(self.lab.h1.address)
        listener.listen()
        return listener

    def connect(self, listener):
        client = Socket(self.lab.h0, socket.SOCK_STREAM)
        client.start_connect(listener)
        client.finish_connect()
        return client

    def accept(self, listener):
        return listener.accept()


class Tcp(Mrc):
    def _own(self, sock):
        defer(sock.close)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        sock.setblocking(False)
        return sock

    def __init__(self, lab):
        super().__init__(lab)
        self.address = ipaddress.ip_address(sh("mrc-lab address h1 --plane 0").strip())

    def listen(self):
        with inside("h1"):
            return self._own(socket.create_server((str(self.address), 0), family=socket.AF_INET6))

    def connect(self, listener):
        with inside("h0"):
            return self._own(socket.create_connection(listener.getsockname()[:2]))

    def accept(self, listener):
        wait(listener, select.POLLIN)
        return self._own(listener.accept()[0])


class TunedFlow(StreamFlow):
    """On sockets that size their own buffers."""

    def __init__(self, sender, receiver):
        Flow.__init__(self, sender, receiver)

    def window(self):
        """tcpi_rcv_space"""
        info = self.receiver.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 100)
        return struct.unpack_from("I", info, 96)[0]

    def buffers(self):
        return (self.sender.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF),
                self.receiver.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF))


def connect(transport, count=1, sending=ANYWHERE, receiving=ANYWHERE, listening=None):
    with listening or receiving:
        listener = transport.listen()
    flows = []
    for _ in range(count):
        with sending:
            sender = transport.connect(listener)
        with receiving:
            flows.append(TunedFlow(sender, transport.accept(listener)))
    return flows


def fill(flows):
    """Sends until three pauses in a row have made no room."""
    quiet = 0
    while quiet < 3:
        quiet = 0 if sum([flow.send() for flow in flows]) else quiet + 1
        time.sleep(0 if not quiet else 0.02 if VIRTUAL_TIME else 0.3)


def drain(flows):
    for flow in flows:
        flow.limit, flow.delivered_at = flow.sent, time.monotonic()
    run_until(flows, lambda: all(flow.delivered == flow.sent for flow in flows))


def held_when_stalled(transport, side, limit, count, warm_up, layout):
    """What the cgroup pays once the readers have stopped. MRC then has to deliver it all."""
    with scope():
        group = Cgroup(**{"high" if layout == "memory.high" else "max": limit})
        if layout == "a parent's limit":
            group = Cgroup(group.path)
        listening = ANYWHERE if layout == "a listener from outside" else None
        flows = connect(transport, count, listening=listening, **{side: group})
        with group if side == "sending" else ANYWHERE:
            for flow in flows:
                flow.transfer(warm_up)
            fill(flows)
        used = group.used()
        if not isinstance(transport, Tcp):
            # The peer, and so its window, is the same for a stream of another cgroup.
            connect(transport)[0].transfer(256 * KIB)
            drain(flows)
        return used


def no_more_than_tcp(lab, side, limit, count, warm_up=0, layout=None):
    """Buffers that have grown may also use the cgroup's allowance."""
    # A sender that meets the limit is killed, on either transport, so TCP is measured without one.
    tcp = held_when_stalled(Tcp(lab), side, "max", count, warm_up, layout)
    mrc = held_when_stalled(Mrc(lab), side, limit, count, warm_up, layout)
    note(f"TCP holds {tcp // KIB} KiB and MRC {mrc // KIB} KiB")
    assert mrc - CHARGED_AHEAD <= 1.25 * tcp + (limit / 4 if warm_up or side == "sending" else 0)


def full_window_keeps_to_the_buffer(lab):
    """On some kernels a single packet takes more than twice its payload."""
    set_trains(NEVER)
    flow, = connect(Mrc(lab), receiving=Cgroup(max=16 * MIB))
    fill([flow])
    assert flow.window() == LIMITED < held(flow.receiver) <= 2 * LIMITED, held(flow.receiver)
    drain([flow])


def allowance_is_shared_and_returned(lab):
    def grown():
        flow, = connect(Mrc(lab), receiving=group)
        assert flow.window() == LIMITED
        flow.transfer(2 * MIB)
        return flow.window() - LIMITED

    group = Cgroup(max=4 * MIB)
    for _ in range(2):
        with scope():
            assert grown() == 4 * MIB // 8
            assert grown() <= LIMITED


def long_paths_need_no_allowance():
    """The bandwidth-delay product is 500 KB, and the allowance 128 KiB."""
    lab = Lab("--direct", planes=2, shape="--rate 1gbit --delay 1ms")
    flow, = connect(Mrc(lab), receiving=Cgroup(max=MIB))
    flow.transfer(8 * MIB)
    assert flow.window() >= 500_000


def pressure_slows_a_reader_that_lags(lab):
    def throttled():
        fill([flow])
        group.press()
        flow._deliver(flow.receiver.recv(1))
        return flow.window() == SCARCE

    def recovered():
        flow.transfer(SCARCE)
        return flow.window() >= 256 * KIB

    group = Cgroup()
    flow, = connect(Mrc(lab), receiving=group)
    wait_for(throttled)
    flow.transfer(512 * KIB)
    assert not VIRTUAL_TIME or flow.window() == SCARCE
    wait_for(recovered, 0.2)


def pressure_stops_growth(lab):
    group = Cgroup()
    flow, = connect(Mrc(lab), sending=group, receiving=group)
    before = flow.buffers()
    group.press()
    flow.transfer(2 * MIB)
    assert flow.buffers() == before and flow.window() == 256 * KIB
    time.sleep(1.1)
    flow.transfer(2 * MIB)
    assert all(now > then for now, then in zip(flow.buffers(), before))


@contextlib.contextmanager
def host_memory_exhausted(lab):
    fill(connect(Mrc(lab), 4))
    before = HOST_LIMIT.read_text()
    HOST_LIMIT.write_text("1")
    try:
        yield
    finally:
        HOST_LIMIT.write_text(before)


def low_water_mark_outlasts_scarcity(lab):
    """The reader has granted less credit than it waits for."""
    with host_memory_exhausted(lab):
        flow, = connect(Mrc(lab))
    flow.receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, 100 * KIB)
    flow.limit = 100 * KIB
    fill([flow])
    wait(flow.receiver, select.POLLIN)


def low_water_mark_yields_to_refusals(lab):
    """The reader is asleep, with a wide window, when packets begin to be refused."""
    flow, = connect(Mrc(lab))
    flow.receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, 100 * KIB)
    flow.limit = 64 * KIB
    fill([flow])
    with select.epoll() as poller:
        poller.register(flow.receiver, select.EPOLLIN)
        assert not poller.poll(0)
        with host_memory_exhausted(lab):
            flow.limit += 1
            fill([flow])
            assert poller.poll(0)


def memory_hierarchy():
    """The first column of /proc/cgroups after the name; 0 is that of cgroup v2."""
    rows = [row.split() for row in pathlib.Path("/proc/cgroups").read_text().splitlines()]
    return next((int(row[1]) for row in rows if row[0] == "memory"), 0)


def mount_cgroup_v1():
    def mount():
        return subprocess.run(["mount", "-t", "cgroup", "-o", "memory", "none", root],
                              capture_output=True, text=True)

    # The controller returns to cgroup v2 at an unmount, once the last cgroup has been freed.
    def given_back():
        if memory_hierarchy() and not os.path.ismount(root):
            mount()
        if os.path.ismount(root):
            sh(f"umount {root}")
        time.sleep(1)
        return not memory_hierarchy()

    root = pathlib.Path(tempfile.mkdtemp())
    defer(root.rmdir)
    if error := mount().stderr:
        raise Skip(f"needs a memory controller that cgroup v1 can have: {error.splitlines()[0]}")
    defer(wait_for, given_back)
    return root


def refused_charge_is_traced(lab):
    """Only cgroup v1 refuses a charge. The tracepoint for that reads the protocol's limits."""
    def overrun():
        flow, = connect(Mrc(lab), receiving=group)
        fill([flow])
        assert "proto:MRC_STREAM " in (TRACING / "mrc-cgroup/trace").read_text()
        flow.transfer(512 * KIB)

    root = mount_cgroup_v1()
    group = Cgroup(root, root)
    defer(group.set, "force_empty", 1)
    group.set("kmem.tcp.limit_in_bytes", 64 * KIB)
    # Any page that this process was charged for would keep the cgroup alive.
    in_child(overrun)


def trace_sockets():
    """The core's tracepoints see our sockets in every case."""
    folder = TRACING / "mrc-cgroup"
    folder.mkdir()
    defer(folder.rmdir)
    (folder / "events/sock/enable").write_text("1")


def main():
    trace_sockets()
    with scope():
        lab = Lab("--direct", planes=2, shape="--rate 10gbit --delay 5us")
        # First, as cgroup v1 cannot have the controller while any cgroup of v2 lingers.
        check("a charge that cgroup v1 refuses is traced, and sent again",
              refused_charge_is_traced, lab)
        for side in "receiving", "sending":
            check(f"{side}: stalled streams hold no more than TCP's",
                  no_more_than_tcp, lab, side, 32 * MIB, 40)
            check(f"{side}: nor do streams that had been fast",
                  no_more_than_tcp, lab, side, 32 * MIB, 8, MIB)
            check(f"{side}: nor do 300 streams", no_more_than_tcp, lab, side, 128 * MIB, 300,
                  skip=UNLESS_LONG)
        check("nor do streams far beyond the limit",
              no_more_than_tcp, lab, "receiving", 2 * MIB, 40)
        for layout in "memory.high", "a parent's limit", "a listener from outside":
            check(f"nor with {layout}", no_more_than_tcp, lab, "receiving", 16 * MIB, 20, 0, layout)
        check("streams share an allowance, and return it", allowance_is_shared_and_returned, lab,
              skip=UNLESS_VIRTUAL_TIME)
        check("pressure narrows the window of a reader that lags, until it ends",
              pressure_slows_a_reader_that_lags, lab)
        check("no buffer grows under pressure, and each does after it", pressure_stops_growth, lab,
              skip=UNLESS_VIRTUAL_TIME)
        check("SO_RCVLOWAT waits for no credit that was withheld",
              low_water_mark_outlasts_scarcity, lab)
        check("nor for packets that are refused", low_water_mark_yields_to_refusals, lab)
    with scope():
        lab = Lab("--direct --mtu 1500", planes=2, shape="--rate 10gbit --delay 5us")
        check("at an MTU of 1500, stalled streams hold no more than TCP's",
              no_more_than_tcp, lab, "receiving", 48 * MIB, 60)
        check("and a full window takes at most twice its size", full_window_keeps_to_the_buffer,
              lab)
    check("a window covers a long path, whatever the allowance", long_paths_need_no_allowance,
          skip=UNLESS_VIRTUAL_TIME)


run(main)
