#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1 latest
"""When a socket of IPPROTO_MRC turns to TCP, how soon, and what is said of that."""

import errno
import select
import socket
import time

from mrctest import inet
from mrctest.inet import connect, exchange, listen, reason_of
from mrctest.lab import Lab, sh
from mrctest.libc import inside
from mrctest.sockets import SOL_MRC, wait
from mrctest.tap import UNLESS_VIRTUAL_TIME, VIRTUAL_TIME, check, defer, raises, run, scope

MRC_PORT = 4971


def make_lab(options):
    return Lab(f"--direct {options}", planes=2)


def fallbacks(counted):
    return {name[len("fallback-"):]: count for name, count in counted().items()
            if name.startswith("fallback-") and count}


def timed_connect(lab, listener, within):
    """Returns the reason. Only virtual time can judge how long connecting took."""
    start = time.monotonic()
    client = connect(lab.h0, lab.h1.address, listener)
    assert time.monotonic() - start < within or not VIRTUAL_TIME, time.monotonic() - start
    exchange(client, listener)
    return reason_of(client)


def remove_mrc(lab):
    """h1 becomes a host with no mrc device, whose address is on its first port."""
    prefix = f"{lab.h1.address}/{24 if lab.h1.address.version == 4 else 32}"
    nodad = "nodad" if lab.h1.address.version == 6 else ""
    sh("ip -n h1 -batch -", ["link delete mrc0", f"address add {prefix} dev plane0 {nodad}"])
    lab.h0.mrc("plane delete plane1")
    return prefix, nodad


def install_mrc(prefix, nodad):
    sh("ip -n h1 -batch -", [f"address delete {prefix} dev plane0", "link add mrc0 up type mrc",
                             "link set plane0 master mrc0",
                             f"address add {prefix} dev mrc0 {nodad}"])


def drop_mrc(host, *planes):
    devices = ", ".join(planes)
    sh(f"ip netns exec {host.name} nft -f -",
       [f"table netdev t {{ chain c {{ type filter hook ingress devices = {{ {devices} }} "
        f"priority 0; udp dport {MRC_PORT} drop; }}; }}"])
    defer(sh, f"ip netns exec {host.name} nft flush ruleset")


def peer_without_mrc(options):
    lab = make_lab(options)
    address = remove_mrc(lab)
    listener, counted = listen(lab.h1), lab.h0.count()
    assert timed_connect(lab, listener, 0.01) == "icmp"
    assert timed_connect(lab, listener, 0.001 if VIRTUAL_TIME else 1) in ("remembered", "icmp")
    assert sum(fallbacks(counted).values()) == 2, counted()
    with raises(errno.ECONNREFUSED):
        connect(lab.h0, lab.h1.address, listener, strict=True)

    install_mrc(*address)
    time.sleep(1.1)
    reasons = [timed_connect(lab, listener, 0.01) for _ in range(1 if VIRTUAL_TIME else 2)]
    assert reasons[-1] == "none", reasons


def silent_peer(options):
    lab = make_lab(options)
    listener, counted = listen(lab.h1), lab.h0.count()
    with scope():
        drop_mrc(lab.h1, "plane0", "plane1")
        assert timed_connect(lab, listener, 0.6) == "silent"
        assert not select.select([listener], [], [], 0.5)[0], "the server saw the scout"
        for pause in (0, 2, 0, 3600) if VIRTUAL_TIME else (0, 2):
            time.sleep(pause)
            assert timed_connect(lab, listener, 0.01) == "remembered"
        assert set(fallbacks(counted)) == {"silent", "remembered"}
        assert fallbacks(counted)["silent"] == 1
    time.sleep(1.1)
    reasons = [timed_connect(lab, listener, 0.01) for _ in range(1 if VIRTUAL_TIME else 2)]
    assert reasons[-1] == "none", reasons


def closed_port_of_a_silent_peer():
    lab = make_lab("")
    drop_mrc(lab.h1, "plane0", "plane1")
    start = time.monotonic()
    with raises(errno.ECONNREFUSED):
        connect(lab.h0, lab.h1.address, 9)
    assert time.monotonic() - start < 1 or not VIRTUAL_TIME


def outage(seconds):
    """The last few end just before TCP's scout sends its SYN again."""
    lab = make_lab("")
    listener = listen(lab.h1)
    for length in seconds:
        client = inet.open_socket(lab.h0)
        client.setblocking(False)
        with scope():
            lab.fail("port h1 0-1")
            assert client.connect_ex((str(lab.h1.address), listener.getsockname()[1])) == \
                errno.EINPROGRESS
            time.sleep(length)
        wait(client, select.POLLOUT)
        assert reason_of(client) == "none", length
        exchange(client, listener)
        assert not select.select([listener], [], [], 0.5)[0], "the server saw the scout"
        assert timed_connect(lab, listener, 1) == "none"


def lost_packets():
    lab = make_lab("")
    listener = listen(lab.h1)
    lab.h0.tc("qdisc replace dev {} root netem loss 30% delay 5us")
    assert {timed_connect(lab, listener, 1) for _ in range(100)} == {"none"}


def one_plane_refuses():
    """h1's second port is not in its device, so h1's own stack answers there, with ICMP."""
    lab = make_lab("--ipv4")
    lab.h1.mrc("plane delete plane1")
    lab.h1.tc("qdisc replace dev {} root netem delay 50us")
    sh("tc -n h1 qdisc replace dev plane1 root netem delay 1us")
    sh(f"ip -n h1 route add {lab.h0.address} dev plane1")
    listener = listen(lab.h1)
    assert timed_connect(lab, listener, 0.01) == "none"
    with inside("h1"), open("/proc/thread-self/net/snmp") as table:
        names, values = [line.split() for line in table if line.startswith("Icmp:")]
    assert int(dict(zip(names, values))["OutDestUnreachs"]) > 0


def full_accept_queue():
    lab = make_lab("")
    listener = listen(lab.h1, backlog=0)
    first = connect(lab.h0, lab.h1.address, listener)
    second = inet.open_socket(lab.h0)
    second.setblocking(False)
    second.connect_ex((str(lab.h1.address), listener.getsockname()[1]))
    time.sleep(2)
    exchange(first, listener)
    wait(second, select.POLLOUT)
    assert reason_of(second) == "none"


def each_reason_is_counted():
    lab = make_lab("--ipv4")
    near, far = lab.h0.count(), lab.h1.count()
    switched, plain = listen(lab.h1), listen(lab.h1, protocol=socket.IPPROTO_TCP)
    plane = sh("mrc-lab address h1 --plane 0").strip()
    for host, address, listener, reason in ((lab.h0, lab.h1.address, switched, "none"),
                                            (lab.h0, lab.h1.address, plain, "no-listener"),
                                            (lab.h0, plane, switched, "no-route"),
                                            (lab.h1, "127.0.0.1", switched, "loopback")):
        client = connect(host, address, listener)
        exchange(client, listener)
        assert reason_of(client) == reason

    client = inet.open_socket(lab.h0)
    client.setsockopt(SOL_MRC, inet.MRC_SO_EV_PROFILE, 77)
    client.connect((str(lab.h1.address), plain.getsockname()[1]))
    assert reason_of(client) == "error"

    client = inet.open_socket(lab.h0)
    client.setsockopt(SOL_MRC, inet.MRC_SO_TIMEOUT, 100)
    drop_mrc(lab.h1, "plane0", "plane1")
    client.connect((str(lab.h1.address), plain.getsockname()[1]))
    assert reason_of(client) == "timeout"

    assert fallbacks(near) == {"no-listener": 1, "no-route": 1, "error": 1, "timeout": 1}
    assert fallbacks(far) == {"tcp-client": 1, "loopback": 2}


def closed_while_scouting():
    lab = make_lab("")
    lab.fail("port h1 0-1")
    clients = [inet.open_socket(lab.h0) for _ in range(8)]
    for client in clients:
        client.setblocking(False)
        client.connect_ex((str(lab.h1.address), 9))
    time.sleep(0.5)
    for client in clients:
        client.close()
    assert not sh("ss -N h0 -Htan")


def main():
    for name, options in ("IPv6", ""), ("IPv4", "--ipv4"):
        check(f"{name}: an ICMP error means TCP at once, until the peer has MRC",
              peer_without_mrc, options)
        check(f"{name}: a peer that drops MRC costs half a second, once", silent_peer, options)
    check("such a peer's closed port is refused as soon", closed_port_of_a_silent_peer)
    check("an outage moves no connection to TCP", outage,
          (0.2, 0.6, 5, 25, 1.24, 1.249, 2.249) if VIRTUAL_TIME else (2,))
    check("nor do lost packets", lost_packets, skip=UNLESS_VIRTUAL_TIME)
    check("nor does one plane's ICMP error", one_plane_refuses, skip=UNLESS_VIRTUAL_TIME)
    check("nor does a full accept queue", full_accept_queue)
    check("each connection on TCP is counted by its reason", each_reason_is_counted)
    check("closing a socket ends its scout", closed_while_scouting)


run(main)
