#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: debug timed
# long-guests: stock 6.1 latest
"""Planes, namespaces, threads, peers and the module itself end while they are in use."""

import concurrent.futures
import contextlib
import errno
import os
import pathlib
import select
import signal
import socket
import struct
import subprocess
import threading
import time

from mrctest.flows import FLOWS, KIB, MIB, RdmFlow, StreamFlow, run_until
from mrctest.lab import sh
from mrctest.libc import call
from mrctest.node import Node, back_to_back
from mrctest.sockets import (QueuePair, Socket, connect_queue_pairs, connect_streams,
                             listening_pair, memory_of, wait)
from mrctest.tap import (LONG, PATIENCE, UNLESS_VIRTUAL_TIME, VIRTUAL_TIME, check, defer, note, run,
                         scope, wait_for)

ROUNDS = (20000 if VIRTUAL_TIME else 500) if LONG else (300 if VIRTUAL_TIME else 20)
UNLESS_RELOADABLE = None if "MRC_MODULES" in os.environ else "unloads the module; set MRC_MODULES"


def between(near, far):
    return {"addresses": (near.address, far.address)}


@contextlib.contextmanager
def running(flows):
    """Another thread drives the flows, and checks their bytes."""
    done = threading.Event()
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        driver = pool.submit(run_until, flows, done.is_set)
        try:
            yield
        finally:
            done.set()
            driver.result()


def planes_change_under_load():
    near, far = back_to_back(2)
    elsewhere = Node("elsewhere")
    flows = [kind(near, far, **between(near, far)) for kind in FLOWS]

    def all_send_on(plane):
        for flow in flows:
            before = flow.plane_packets()
            wait_for(lambda: flow.plane_packets(before)[plane] > 16)

    def rejoin(*nodes):
        for node in nodes:
            node.ip("link set eth1 up mtu 4352 master mrc0")

    with running(flows):
        for fault, mend in (
                ("link delete eth1", lambda: near.cable(far, {"eth1": "eth1"})),
                ("link set eth1 netns elsewhere", lambda: elsewhere.ip("link set eth1 netns a")),
                ("link set eth1 mtu 1280", lambda: None)):
            near.ip(fault)
            all_send_on(0)
            mend()
            rejoin(near, far)
            all_send_on(1)


def leave_orphans(near, far):
    """Closed streams with data that the far ends, which are returned, have no room for."""
    flows = [StreamFlow(near, far, **between(near, far)) for _ in range(2)]
    for flow in flows:
        while flow.sent < 512 * KIB:
            flow.send()
        flow.sender.close()
    return [flow.receiver for flow in flows]


def namespace_goes_with_its_orphans():
    near, far = back_to_back()
    receivers = leave_orphans(near, far)
    assert len(near.nl.dump("conn-get")) == len(receivers)
    near.nl.socket.close()
    near.delete()
    wait_for(lambda: not far.nl.dump("plane-get"))

    for receiver in receivers:
        receiver.setsockopt(socket.SOL_TCP, socket.TCP_USER_TIMEOUT, 50)
        receiver.send(b"?")
        wait(receiver, select.POLLERR)
        assert receiver.info().error == errno.ETIMEDOUT


def sockets_keep_their_namespace():
    near, far = back_to_back()
    with scope():
        flows = [kind(near, far, **between(near, far)) for kind in FLOWS]
        near.nl.socket.close()
        near.delete()
        run_until(flows, lambda: all(flow.delivered > 256 * KIB for flow in flows))
    wait_for(lambda: not far.nl.dump("plane-get"))


def blocking_calls(near, far):
    """Yields each call with a socket that it will wait on for ever."""
    def idle():
        return connect_streams(near, far, **between(near, far))[0]

    def full():
        sock = idle()
        with contextlib.suppress(BlockingIOError):
            for _ in range(8):
                sock.send(bytes(64 * KIB))
        return sock

    absent = listening_pair(near, far, socket.SOCK_STREAM, **between(near, far))[1]
    absent.address += 7
    for kind in socket.SOCK_STREAM, socket.SOCK_RDM:
        sock, listener = listening_pair(near, far, kind, **between(near, far))
        if kind == socket.SOCK_RDM:
            queue_pair = QueuePair(sock)
            yield sock, lambda _: select.select([queue_pair.cq], [], [])
        yield sock, lambda sock: sock.start_connect(absent)
        yield listener, lambda sock: call("accept", sock.fileno(), None, None)
    yield idle(), lambda sock: sock.recv(1)
    yield idle(), lambda sock: os.splice(sock.fileno(), os.pipe()[1], 1)
    yield idle(), lambda sock: sock.sendall(bytes(64 << 20))
    lingering = full()
    lingering.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 1000))
    yield lingering, lambda sock: sock.close()


def block_in_threads(near, far, ready):
    calls = list(blocking_calls(near, far))
    for sock, function in calls:
        sock.setblocking(True)
        threading.Thread(target=function, args=[sock]).start()
    os.write(ready, bytes([len(calls)]))
    signal.pause()


def blocked_threads_are_killed():
    near, far = back_to_back()
    reader, writer = os.pipe()
    defer(os.close, reader)
    if not (child := os.fork()):
        try:
            block_in_threads(near, far, writer)
        finally:
            os._exit(1)
    os.close(writer)
    try:
        count, = os.read(reader, 1)

        def waiting_in_calls():
            places = [(task / "wchan").read_text()
                      for task in pathlib.Path(f"/proc/{child}/task").iterdir()]
            states = [(task / "stat").read_text().split()[2]
                      for task in pathlib.Path(f"/proc/{child}/task").iterdir()]
            return states == ["S"] * (count + 1) and not any("futex" in each for each in places)

        wait_for(waiting_in_calls)
    finally:
        os.kill(child, signal.SIGKILL)
    wait_for(lambda: os.waitpid(child, os.WNOHANG)[0])
    wait_for(lambda: not near.nl.dump("conn-get") and not far.nl.dump("conn-get"))


def region_goes_amid_losses():
    """The refusal waits for the holes before it, among hundreds of packets that go unanswered."""
    near, far = back_to_back()
    sh("tc -n a -batch -", [f"qdisc replace dev {link} root netem rate 1gbit limit 100 delay {ms}ms"
                            for link, ms in zip(near.planes, (2, 5))])
    source, target = memory_of(bytes(MIB)), memory_of(bytes(MIB))
    for number in range(30):
        with scope():
            sender, receiver = connect_queue_pairs(near, far, **between(near, far))
            keys = sender.domain.register(source), receiver.domain.register(target)
            # A whole window can arrive while the first write waits for a resend.
            for _ in range(48):
                sender.write(keys[0], 0, MIB, keys[1], 0)
            sender.wait(None)
            time.sleep(number % 12 * 0.003)

            receiver.domain.deregister(keys[1])
            start = time.monotonic()
            while not (error := sender.wait(None).error):
                pass
            assert error == errno.EACCES
            assert time.monotonic() - start < 0.15, time.monotonic() - start


def unloads():
    return not subprocess.run(["rmmod", "mrc"], capture_output=True).returncode


def reload():
    if not os.path.isdir("/sys/module/mrc"):
        sh(f"insmod {os.environ['MRC_MODULES']}/mrc.ko")


def module_stays_while_in_use():
    defer(reload)
    near, far = back_to_back()
    with scope():
        flows = [kind(near, far, **between(near, far)) for kind in FLOWS]
        with running(flows):
            assert not unloads()

    def users():
        return int(pathlib.Path("/sys/module/mrc/refcnt").read_text())

    # Each of these outlives the socket that made it.
    for keep in (lambda pair: os.dup(pair.domain.fd)), (lambda pair: os.dup(pair.cq)):
        with scope():
            fd = keep(QueuePair(Socket(near, socket.SOCK_RDM)))
        wait_for(lambda: users() == 1)
        assert not unloads()
        os.close(fd)


def module_goes_with_its_devices_and_orphans():
    defer(reload)
    near, far = back_to_back()
    with scope():
        flow = StreamFlow(near, far, **between(near, far))
        near.nl.do("probe", probe=[{"plane": 0, "peer": "fd00::9"}], timeout_us=10000000)
        sh("tc -n a -batch -", [f"qdisc replace dev {link} root netem delay 1s loss 50%"
                                for link in near.planes])
        flow.send()
    assert near.nl.dump("conn-get")
    wait_for(unloads, 0.1)
    assert [link["ifname"] for link in near.show("link show")] == ["lo", *near.planes]


def reboot(near, far):
    """The links go first, so that the host says nothing more."""
    far.ip(*(f"link delete {link}" for link in far.planes), "link delete mrc0")
    far.delete()
    far = Node("b", "fd00::2/64")
    near.cable(far, dict(zip(near.planes, near.planes)))
    for node in near, far:
        node.ip(*(f"link set {link} master mrc0" for link in near.planes))
    return far


def peer_reboots():
    near, far = back_to_back()
    options = between(near, far) | {"timeout": 3600000}
    stream, idle, rdm = (kind(near, far, **options) for kind in (StreamFlow, StreamFlow, RdmFlow))
    idle.sender.setsockopt(socket.SOL_TCP, socket.TCP_KEEPIDLE, 1)
    idle.sender.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    far = reboot(near, far)

    stream.send()
    rdm.near.write(rdm.source_key, 0, 100, rdm.key, 0)
    for flow in stream, idle, rdm:
        wait(flow.sender, select.POLLERR)
        assert flow.sender.info().error == errno.ECONNRESET, flow.sender.info()
    StreamFlow(near, far, **options).transfer(64 * KIB)


def echo_late(node, delay):
    """Each frame that the node sends arrives once more, after the delay in netem's words."""
    node.ip("link add late mtu 4352 up type veth peer name back mtu 4352", "link set back up")
    sh(f"tc -n {node.name} -batch -", [
        f"qdisc add dev late root netem limit 100000 delay {delay}",
        "qdisc add dev back clsact", "qdisc add dev eth0 clsact",
        "filter add dev back ingress matchall action mirred egress redirect dev eth0",
        "filter add dev eth0 egress prio 1 flower indev back action ok",
        "filter add dev eth0 egress prio 2 matchall action mirred egress mirror dev late"])


def old_packets_are_not_accepted():
    """Every connection has the same ports and first PSNs, and only its number to go by."""
    near, far = back_to_back(1)
    longest = 0.02 if VIRTUAL_TIME else 0.5
    for node in near, far:
        echo_late(node, f"{longest * 500}ms {longest * 500}ms")
    listener = listening_pair(near, far, socket.SOCK_STREAM, **between(near, far), first_psn=0)[1]

    for number in range(ROUNDS):
        message = struct.pack("I", number) * (1 + number % 7 * 200)
        with scope():
            client = Socket(near, socket.SOCK_STREAM, first_psn=0)
            client._call("bind", near.address, 7000)
            client.start_connect(listener)
            server = listener.accept()
            client.finish_connect()
            assert client.send(message) == len(message)
            client.close()
            server.settimeout(PATIENCE)
            assert server.makefile("rb").read() == message, number

    time.sleep(2 * longest)
    assert not select.select([listener], [], [], 0)[0], "an old request opened a connection"
    late = far.nl.counters()["drop-no-qp"]
    note(f"{ROUNDS} rounds; {late} packets came after their connection had ended")
    assert late >= ROUNDS / 2


def main():
    check("under load a plane is deleted, moved and shrunk, and each time is used again",
          planes_change_under_load)
    check("a namespace goes while closed streams still hold data", namespace_goes_with_its_orphans)
    check("open sockets keep their namespace, and it goes with the last",
          sockets_keep_their_namespace)
    check("a region that goes amid losses is missed within 30 round trips",
          region_goes_amid_losses, skip=UNLESS_VIRTUAL_TIME)
    check("SIGKILL ends threads in each call that blocks", blocked_threads_are_killed)
    check("a peer that reboots is noticed, long before the timeout", peer_reboots)
    check("connections in quick succession accept no old packet", old_packets_are_not_accepted)
    check("the module stays while any descriptor is open", module_stays_while_in_use,
          skip=UNLESS_RELOADABLE)
    check("the module goes with its devices, orphans and probes",
          module_goes_with_its_devices_and_orphans, skip=UNLESS_RELOADABLE)


run(main)
