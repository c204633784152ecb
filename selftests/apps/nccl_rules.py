#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1
"""The NCCL plug-in keeps each rule that NCCL relies on, and says what it lacks."""

import concurrent.futures
import ctypes
import json
import mmap
import multiprocessing
import os
import pathlib
import re
import resource
import subprocess
import tempfile
import time

from mrctest import nccl
from mrctest.flows import KIB, MIB, pattern
from mrctest.lab import Lab, sh
from mrctest.nccl import Buffer, Net, Rank, fails, poll
from mrctest.node import Node
from mrctest.tap import UNLESS_VIRTUAL_TIME, VIRTUAL_TIME, check, defer, run, wait_for

GROUP = 8


def on(host, case, *arguments):
    return Rank(host, case, *arguments).result()


def pinned_kib():
    return int(re.search(r"VmPin:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())[1])


def transfer(net, ends, source, target, size):
    source.memory[:size] = pattern(size, size)
    receive = net.irecv(ends[1], (target, 0, size, 0))
    assert net.wait(net.send(ends[0], source, 0, size)) == net.wait(receive) == [size]
    assert target.memory[:size] == pattern(size, size)


def describes_itself(version, speed):
    net = Net(version)
    found, = net.properties()
    assert (net.table.name, found.name, found.pciPath) == (b"MRC", b"mrc0", None)
    assert (found.speed, found.ptrSupport, found.regIsGlobal) == (speed, nccl.HOST_MEMORY, 0)
    assert (found.maxRecvs, found.netDeviceType, net.table.regMrDmaBuf) == (GROUP, 0, None)
    assert version < 9 or (found.ndevs, found.maxP2pBytes, found.maxCollBytes) == (1, 2**30, 2**30)
    assert version < 11 or found.maxMultiRequestSize == 1
    assert version < 12 or (found.railId, found.planeId) == (-1, -1)


def speed_is_the_sum(lab):
    def ethtool():
        return sh("ip netns exec h0 ethtool mrc0")

    for plane, rate in enumerate(("100gbit", "25gbit")):
        lab.h0.mrc(f"plane set {plane} rate {rate}")
        defer(lab.h0.mrc, f"plane set {plane} rate 1gbit")
    for version in nccl.VERSIONS:
        on(lab.h0, describes_itself, version, 125_000)
    assert "Speed: 125000Mb/s" in ethtool() and "Link detected: yes" in ethtool()
    assert sh("ip netns exec h0 cat /sys/class/net/mrc0/speed") == "125000\n"
    assert "driver: mrc\n" in sh("ip netns exec h0 ethtool -i mrc0")
    lab.h0.mrc("plane drain 0")
    defer(lab.h0.mrc, "plane undrain 0")
    on(lab.h0, describes_itself, 12, 25_000)
    assert "Speed: 25000Mb/s" in ethtool()


def groups_are_matched_by_tag(version):
    net = Net(version)
    to, of = net.pair()
    source, target = Buffer(net, 64 * KIB), Buffer(net, 64 * KIB)
    source.memory[:] = pattern(0, 64 * KIB)
    assert net.isend(to, source, 0, 1) is None
    tags, sizes = (5, 3, 5, -1), (100, 0, 5000, 8 * KIB)
    group = net.irecv(of, *((target, n * 8 * KIB, 8 * KIB, tag) for n, tag in enumerate(tags)))
    later = net.irecv(of, (target, 0, 0, 9), preset=nccl.OPTIONAL_COMPLETION)
    for index in 3, 0, 1, 2:
        assert net.test(group) is None and net.isend(to, source, 0, 0, 9) is None
        assert net.wait(net.send(to, source, index, sizes[index], tags[index])) == [sizes[index]]
    assert net.wait(net.send(to, source, 0, 0, 9)) == net.wait(later) == [0]
    assert net.wait(group) == list(sizes)
    for index, size in enumerate(sizes):
        room = target.memory[index * 8 * KIB:][:8 * KIB]
        assert room == pattern(index, size).ljust(8 * KIB, b"\0")
    assert net.make("iflush", of, 0, None, None, None, preset=1) is None


def many_requests():
    net = Net()
    to, of = net.pair()
    count = nccl.MAX_REQUESTS * GROUP
    source, target = Buffer(net, count * KIB), Buffer(net, count * KIB)
    for lap in range(3):
        source.memory[:] = pattern(lap, count * KIB)
        receives = [net.irecv(of, *((target, (n + tag) * KIB, KIB, tag) for tag in range(GROUP)))
                    for n in range(0, count, GROUP)]
        assert all(receives) and net.irecv(of, (target, 0, 1, 0)) is None
        sends = [net.send(to, source, n * KIB, KIB, n % GROUP) for n in range(count)]
        assert all(set(net.wait(request)) == {KIB} for request in reversed(sends + receives))
        assert target.memory[:] == source.memory[:]


def registrations_are_shared():
    net = Net()
    pairs = [net.pair() for _ in range(3)]
    before = pinned_kib()
    source, target = Buffer(net, MIB, pairs[0][0]), Buffer(net, MIB, pairs[0][1])
    within = net.register(pairs[1][0], source.address + 100, 5000)
    assert pinned_kib() - before == 2 * 1024
    net.call("deregMr", pairs[1][0], within)
    for ends in pairs:
        transfer(net, ends, source, target, 300_000)
    for buffer in source, target:
        net.call("deregMr", pairs[0][0], buffer.handle)
    assert pinned_kib() == before
    net.call("deregMr", pairs[0][0], net.register(pairs[0][0], 0, 0))


def mapped_file(folder):
    with tempfile.TemporaryFile(dir=folder) as file:
        file.truncate(MIB)
        return mmap.mmap(file.fileno(), MIB)


def any_host_memory_serves():
    """A ramfs stands in for a GPU driver: the kernel refuses to write to the pages of either."""
    def locked():
        memory = mmap.mmap(-1, MIB)
        assert ctypes.CDLL(None).mlock(ctypes.byref(ctypes.c_char.from_buffer(memory)), MIB) == 0
        return memory

    net = Net()
    ends = net.pair()
    with tempfile.TemporaryDirectory() as folder:
        sh(f"mount -t ramfs none {folder}")
        kinds = [lambda: MIB, locked, lambda: mapped_file("/dev/shm"), lambda: mapped_file(folder)]
        buffers = [[Buffer(net, kind()) for kind in kinds] for _ in range(2)]
        sh(f"umount --lazy {folder}")
    for n, source in enumerate(buffers[0]):
        for m, target in enumerate(buffers[1]):
            transfer(net, ends, source, target, 10_000 + 4 * n + m)


def threads_work_at_once():
    def work(number):
        for size in range(number, 200_000, 50_000):
            ends, own = net.pair(), Buffer(net, 256 * KIB)
            held = net.register(ends[0], shared.address, 256 * KIB)
            receive = net.irecv(ends[1], (own, 0, 256 * KIB, 0))
            assert net.wait(net.send(ends[0], shared, 0, size)) == net.wait(receive) == [size]
            assert own.memory[:size] == pattern(0, size)
            for handle in held, own.handle:
                net.call("deregMr", ends[0], handle)
            net.call("closeSend", ends[0])
            net.call("closeRecv", ends[1])

    net = Net()
    shared = Buffer(net, 256 * KIB)
    shared.memory[:] = pattern(0, 256 * KIB)
    descriptors = os.listdir("/proc/self/fd")
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert os.listdir("/proc/self/fd") == descriptors


def mistakes_are_named():
    net = Net()
    to, of = net.pair()
    buffer = Buffer(net, 8 * KIB)
    with fails(nccl.INTERNAL_ERROR, "only host memory"):
        net.register(to, buffer.address, 1, nccl.GPU_MEMORY)
    with fails(nccl.INTERNAL_ERROR, "outside its registration"):
        net.irecv(of, (buffer, 1, 8 * KIB, 0))
    with fails(nccl.INTERNAL_ERROR, "maxRecvs"):
        net.irecv(of, *[(buffer, 0, 1, 0)] * (GROUP + 1))
    with fails(nccl.INTERNAL_ERROR, "no device"):
        net.listen(1)
    with fails(nccl.INVALID_USAGE, "NCCL_NET_PLUGIN=mrc on every rank"):
        net.connecting(bytes(range(128)))()
    net.irecv(of, (buffer, 0, 10, 0))
    with fails(nccl.INVALID_USAGE, "a send of 11 bytes"):
        net.send(to, buffer, 0, 11)

    listener, handle = net.listen()
    with fails(nccl.REMOTE_ERROR, "no longer listens"):
        poll(net.connecting(handle[:8] + bytes(8) + handle[16:]))
    assert net.accept(listener) is None
    with fails(nccl.SYSTEM_ERROR, 'no route to the peer; run "ip mrc doctor 2001:db8::"'):
        poll(net.connecting(handle[:16] + b"\x20\x01\x0d\xb8".ljust(16, b"\0") + handle[32:]))


def abandoned_requests():
    net = Net()
    source = Buffer(net, MIB)
    for closes, cause in (False, "has deregistered a buffer"), (True, "has closed"):
        (to, of), target = net.pair(), Buffer(net, MIB)
        assert all(net.irecv(of, (target, 0, MIB, 0)) for _ in range(4))
        net.call("deregMr", of, target.handle)
        if closes:
            net.call("closeRecv", of)
            time.sleep(0.1)
        for request in [net.send(to, source, 0, MIB) for _ in range(8)]:
            with fails(nccl.REMOTE_ERROR, cause):
                net.wait(request)
        net.call("closeSend", to)


def locked_memory_runs_out():
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (MIB, MIB))
    net = Net()
    os.setuid(65534)
    transfer(net, net.pair(), Buffer(net, 64 * KIB), Buffer(net, 64 * KIB), KIB)
    with fails(nccl.SYSTEM_ERROR, "ulimit -l unlimited"):
        Buffer(net, MIB)


def init_fails(result, text, timeout=""):
    os.environ["NCCL_MRC_PEER_TIMEOUT"] = timeout
    with fails(result, text):
        Net()


def init_says_what_is_missing(lab):
    on(Node("bare"), init_fails, nccl.SYSTEM_ERROR, "ip mrc doctor")
    on(lab.h0, init_fails, nccl.INVALID_USAGE, 'NCCL_MRC_PEER_TIMEOUT: "30" is not a time', "30")


def module_is_missing():
    wait_for(lambda: subprocess.run(["rmmod", "mrc"], capture_output=True).returncode == 0, 0.1)
    defer(sh, f"insmod {os.environ['MRC_MODULES']}/mrc.ko")
    on(Node("bare"), init_fails, nccl.SYSTEM_ERROR, "modprobe mrc")


def late_accept(lab):
    """The receiver calls accept() long after the timeout, and sends nothing for as long again."""
    def receiver():
        net = Net()
        listener, handle = net.listen()
        assert net.accept(listener) is None
        mail.put(handle)
        time.sleep(100)
        buffer = Buffer(net, KIB)
        return net.wait(net.irecv(net.accept(listener), (buffer, 0, KIB, 0)), 200)

    def sender():
        net = Net()
        attempt = net.connecting(mail.get())
        assert attempt() is None
        to = poll(attempt)
        time.sleep(140)
        return net.wait(net.send(to, Buffer(net, KIB), 0, 5))

    mail = multiprocessing.SimpleQueue()
    assert [rank.result() for rank in (Rank(lab.h1, receiver), Rank(lab.h0, sender))] == [[5]] * 2


def idle_ends_notice_silence(lab):
    """Neither end has anything in flight: the sender waits for room, and the receiver for data."""
    def end(sends):
        os.environ["NCCL_MRC_PEER_TIMEOUT"] = "2s"
        net = Net()
        buffer = Buffer(net, KIB)
        if sends:
            handle = mail.get()
            to = poll(net.connecting(handle))
        else:
            listener, handle = net.listen()
            mail.put(handle)
            request = net.irecv(poll(lambda: net.accept(listener)), (buffer, 0, 1, 0))
        ready.put(True)
        began = time.monotonic()
        with fails(nccl.REMOTE_ERROR, "has not answered within NCCL_MRC_PEER_TIMEOUT"):
            net.wait(net.send(to, buffer, 0, 1, 77) if sends else request)
        assert time.monotonic() - began < 3.5 or not VIRTUAL_TIME
        if sends:
            with fails(nccl.REMOTE_ERROR, "has not answered"):
                poll(net.connecting(handle))

    mail, ready = multiprocessing.SimpleQueue(), multiprocessing.SimpleQueue()
    ranks = Rank(lab.h0, end, True), Rank(lab.h1, end, False)
    assert ready.get() and ready.get()
    time.sleep(0.1)
    lab.fail("port h1 0-1")
    for rank in ranks:
        rank.result()


def mrc_run_names_the_plugin():
    def seen(options, **variables):
        script = 'echo "$NCCL_NET_PLUGIN $NCCL_NET $NCCL_IB_DISABLE"'
        done = subprocess.run(["mrc-run", *options, "sh", "-c", script], text=True, check=True,
                              capture_output=True, env=os.environ | variables)
        return done.stdout.split(), "NCCL_NET_PLUGIN is set already" in done.stderr

    assert seen([]) == (["mrc"], False)
    assert seen([], NCCL_NET_PLUGIN="ofi") == (["ofi"], True)
    assert seen(["--strict"], NCCL_NET_PLUGIN="ofi", NCCL_NET="IB") == (["mrc", "MRC", "1"], False)
    sh("mrc-run /usr/bin/python3 -S -",
       ["import ctypes", *(f"ctypes.CDLL('lib{name}-net-mrc.so').ncclNetPlugin_v8"
                           for name in ("nccl", "rccl"))])
    needed = sh(f"ldd {nccl.library_path()}")
    assert "libstdc++" not in needed, needed


def benchmark_runs():
    report = json.loads(sh("mrc-run selftest-nccl-bw h0 h1 64k 512k 1ms 10ms 20us"))
    assert report["bytes"] >= MIB and report["gbps"] > 0, report


def main():
    check("a missing module is logged with its remedy", module_is_missing,
          skip=None if "MRC_MODULES" in os.environ else "needs MRC_MODULES")
    lab = Lab("--direct", planes=2)
    check("the speed is that of the usable planes, for ethtool too", speed_is_the_sum, lab)
    for version in nccl.VERSIONS:
        check(f"version {version}: sends fill a group by tag, and may be short or empty",
              on, lab.h0, groups_are_matched_by_tag, version)
    for name, case in (
            ("32 groups of 8 are in flight, and are tested in any order", many_requests),
            ("one registration serves every connection", registrations_are_shared),
            ("anonymous, locked, shared and unwritable memory all serve", any_host_memory_serves),
            ("threads connect, register and send at once", threads_work_at_once),
            ("a mistake is logged with its cause", mistakes_are_named),
            ("requests that the peer has abandoned fail when they are tested", abandoned_requests),
            ("the locked-memory limit is logged with its remedy", locked_memory_runs_out)):
        check(name, on, lab.h0, case)
    check("init() says what is missing", init_says_what_is_missing, lab)
    check("a slow peer is waited for", late_accept, lab, skip=UNLESS_VIRTUAL_TIME)
    check("mrc-run names the plug-in, and with --strict no other network", mrc_run_names_the_plugin)
    check("the benchmark runs", benchmark_runs)
    check("a silent peer fails requests that only wait", idle_ends_notice_silence, lab)


run(main)
