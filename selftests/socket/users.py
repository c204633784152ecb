#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1
"""Users of one host stay apart, pay for their own memory, and cannot configure the fabric."""

import contextlib
import errno
import itertools
import os
import pathlib
import socket
import types

from mrctest import genl
from mrctest.flows import FLOWS, KIB, MIB, SO_SNDBUFFORCE, RdmFlow, StreamFlow
from mrctest.genl import Client, refused
from mrctest.lab import sh
from mrctest.libc import call, inside
from mrctest.node import back_to_back
from mrctest.sockets import (AF_MRC, RECV, Domain, QueuePair, Socket, connect_queue_pairs,
                             listening_pair, memory_of)
from mrctest.tap import UNLESS_REAL_TIME, check, defer, in_child, raises, run, scope, wait_for

OTHER = 4973
CGROUPS = pathlib.Path("/sys/fs/cgroup")
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SO_RESERVE_MEM = 73
CHANGES = [name for name in genl.OPERATIONS if name.endswith(("-set", "-del", "probe"))]


@contextlib.contextmanager
def as_other(node):
    with inside(node.name):
        os.seteuid(OTHER)
        try:
            yield
        finally:
            os.seteuid(0)


def others_socket(node, kind):
    with as_other(node):
        fd = call("socket", AF_MRC, kind, 0)
    return Socket(node, kind, fd)


def connect(near, far, kind):
    return kind(near, far, addresses=(near.address, far.address))


def explicit_connection(queue_pair, near, far, qpn):
    peer = types.SimpleNamespace(address=far.address, qpn=qpn, first_psn=0, max_wimm=8, mpr=8)
    queue_pair.connect_explicit(near.address, 0, peer, 1024, 0)


def listing_hides_numbers(near, far):
    connect(near, far, StreamFlow)
    assert all("peer_qpn" in conn and "local_qpn" in conn for conn in near.nl.dump("conn-get"))
    with as_other(near):
        seen = near.nl.dump("conn-get")
    assert seen and not any("peer_qpn" in conn or "local_qpn" in conn for conn in seen), seen


def connection_cannot_be_joined(near, far, kind):
    """The far end knows its peer by address alone, so the near host has to tell users apart."""
    flow = connect(near, far, kind)
    queue_pair = QueuePair(others_socket(near, socket.SOCK_RDM))
    with raises(errno.EADDRINUSE):
        explicit_connection(queue_pair, near, far, flow.receiver.info().qpn)
    flow.transfer(16 * KIB)

    flow.close()
    flow.sender.close()
    wait_for(lambda: not any(conn["state"] == "ready" for conn in near.nl.dump("conn-get")))
    explicit_connection(queue_pair, near, far, flow.receiver.info().qpn)


def numbers_give_no_hint(near):
    numbers = [QueuePair(Socket(near, socket.SOCK_RDM)).attributes()[0] for _ in range(64)]
    steps = {(later - earlier) % (1 << 24) for earlier, later in itertools.pairwise(numbers)}
    assert len(set(numbers)) == 64 and len(steps) > 60 and len({n >> 20 for n in numbers}) > 8


def connection_cannot_be_awaited(near, far, client, server):
    """The other user has guessed the far end's number, before the handshake brings it here."""
    def enable_planes(enabled):
        for index in range(len(far.planes)):
            far.nl.do("plane-set", index=index, enabled=enabled)

    sock, listener = listening_pair(client, server, socket.SOCK_RDM,
                                    (client.address, server.address))
    asking = QueuePair(sock)
    sock.start_connect(listener)
    answering = QueuePair(listener.accept())
    enable_planes(False)
    if far is server:
        answering.accept()
    early = QueuePair(others_socket(near, socket.SOCK_RDM))
    guessed = answering if far is server else asking
    explicit_connection(early, near, far, guessed.socket.info().qpn)
    enable_planes(True)
    if far is client:
        answering.accept()
    sock.finish_connect()

    assert early.wait(RECV).error == errno.ECANCELED
    assert early.socket.info().error == errno.EADDRINUSE
    asking.write(0, 0, 0, 0, 0, imm=7)
    assert answering.wait(RECV).imm == 7


def keys_stay_in_their_domain(near, far):
    flow = connect(near, far, RdmFlow)
    source = memory_of(b"x" * 100)
    for stolen, error in ("target", errno.EACCES), ("source", errno.EFAULT):
        mine, its_far_end = connect_queue_pairs(near, far, addresses=(near.address, far.address))
        target = memory_of(bytes(100))
        keys = mine.domain.register(source), its_far_end.domain.register(target)
        mine.write(flow.source_key if stolen == "source" else keys[0], 0, 100,
                   flow.key if stolen == "target" else keys[1], 0)
        assert mine.wait(None).error == error
        assert not any(target[:]) and not any(flow.ring[:100])
    with raises(errno.ENOENT):
        mine.domain.deregister(flow.source_key)
    flow.transfer(16 * KIB)


def port_cannot_be_shared(near):
    for kind in socket.SOCK_STREAM, socket.SOCK_RDM:
        listener, second = Socket(near, kind), others_socket(near, kind)
        for sock in listener, second:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            with contextlib.suppress(OSError):
                sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        listener.bind(near.address)
        listener.listen()
        with raises(errno.EADDRINUSE):
            second._call("bind", near.address, listener.port)


def become_root_of_a_user_namespace():
    call("unshare", CLONE_NEWUSER)
    pathlib.Path("/proc/self/uid_map").write_text("0 0 1")


def only_the_owning_namespace_configures(near):
    def child():
        outer = Client(near.name, near.nl.ifindex)
        become_root_of_a_user_namespace()
        for name in CHANGES:
            refused("not permitted", outer.do, name)

        call("unshare", CLONE_NEWNET)
        sh("ip link add own0 type mrc")
        own = Client(None, socket.if_nametoindex("own0"))
        own.do("dev-set", udp_port=1)
        assert [dev["ifname"] for dev in own.dump("dev-get", ifindex=None)] == ["own0"]
        assert not own.dump("conn-get", ifindex=None)

    in_child(child)
    assert near.nl.do("dev-get")["udp_port"] != 1


class Cgroup:
    """This process is a member until the scope ends."""

    def __init__(self):
        (CGROUPS / "cgroup.subtree_control").write_text("+memory")
        self.path = CGROUPS / "mrc-users"
        self.path.mkdir()
        defer(self.path.rmdir)
        (self.path / "cgroup.procs").write_text("0")
        defer((CGROUPS / "cgroup.procs").write_text, "0")

    def charged(self):
        """What the kernel holds for it. The counts lag by up to two seconds."""
        stat = dict(line.split() for line in (self.path / "memory.stat").read_text().splitlines())
        return int(stat["kernel"]) + int(stat["sock"])

    def pays_for(self, make, least):
        before = self.charged()
        with scope():
            make()
            wait_for(lambda: self.charged() - before >= least, 0.1)
        wait_for(lambda: self.charged() - before < least / 2, 0.1)


def unsent_data(near, far):
    flow = connect(near, far, StreamFlow)
    flow.sender.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 4 * MIB)
    while flow.send():
        pass


def rings(near, far):
    for _ in range(100):
        QueuePair(Socket(near, socket.SOCK_RDM))


def page_lists(near, far):
    memory, domain = memory_of(bytes(4 * MIB)), Domain(Socket(near, socket.SOCK_RDM))
    for _ in range(512):
        domain.register(memory)


def unaccepted_connections(near, far):
    """The clients are outside the cgroup, and each costs the server 12 KiB or more."""
    _, listener = listening_pair(near, far, socket.SOCK_STREAM, (near.address, far.address),
                                 max_wimm=1024)
    listener.listen(256)
    (CGROUPS / "cgroup.procs").write_text("0")
    for _ in range(256):
        with scope():
            client = Socket(near, socket.SOCK_STREAM)
            client.start_connect(listener)
            client.finish_connect()


def reservation_is_refused(near):
    """Releasing one would refund what the stream still holds."""
    Cgroup()
    with raises(errno.EOPNOTSUPP, errno.ENOMEM):
        Socket(near, socket.SOCK_STREAM).setsockopt(socket.SOL_SOCKET, SO_RESERVE_MEM, 4096)


def main():
    near, far = back_to_back()
    check("a listing hides the numbers of other users' connections",
          listing_hides_numbers, near, far)
    check("one queue pair's number says nothing of the next", numbers_give_no_hint, near)
    for kind in FLOWS:
        check(f"{kind.name}: another user cannot connect to the far end of a connection",
              connection_cannot_be_joined, near, far, kind)
    for role, ends in ("client", (near, far)), ("server", (far, near)):
        check(f"nor stay connected to the far end of a {role}'s next one",
              connection_cannot_be_awaited, near, far, *ends)
    check("a key means nothing outside its domain", keys_stay_in_their_domain, near, far)
    check("another user cannot share a listener's port", port_cannot_be_shared, near)
    check("root of a user namespace configures its own devices, and no others",
          only_the_owning_namespace_configures, near)
    for make in unsent_data, rings, page_lists, unaccepted_connections:
        check(f"the cgroup pays for {make.__name__.replace('_', ' ')}",
              lambda: Cgroup().pays_for(lambda: make(near, far), 3 * MIB))
    check("a stream cannot reserve memory", reservation_is_refused, near)
    check("32-bit system calls work", sh, f"ip netns exec a selftest-compat {near.address}",
          skip=UNLESS_REAL_TIME and "User-Mode Linux has no 32-bit system calls")


run(main)
