# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Sockets of IPPROTO_MRC. They block, and close with their scope."""

import socket

from .libc import inside
from .sockets import OPTIONS, SOL_MRC
from .tap import PATIENCE, defer

IPPROTO_MRC = 259
MRC_SO_TIMEOUT, MRC_SO_EV_PROFILE = OPTIONS["timeout"], OPTIONS["ev_profile"]
MRC_SO_STRICT, MRC_SO_FALLBACK = 11, 13
REASONS = ("none", "loopback", "no-route", "no-listener", "icmp", "silent", "remembered",
           "timeout", "error", "tcp-client")


def open_socket(host, protocol=IPPROTO_MRC, device=None, strict=False):
    family = socket.AF_INET if host.address.version == 4 else socket.AF_INET6
    with inside(host.name):
        sock = socket.socket(family, socket.SOCK_STREAM, protocol)
    defer(sock.close)
    if device:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device.encode())
    if strict:
        sock.setsockopt(SOL_MRC, MRC_SO_STRICT, 1)
    return sock


def listen(host, port=0, backlog=128, **options):
    sock = open_socket(host, **options)
    sock.bind(("", port))
    sock.listen(backlog)
    sock.settimeout(PATIENCE)
    return sock


def connect(host, address, listener, **options):
    """`listener` may be just its port."""
    sock = open_socket(host, **options)
    sock.connect((str(address), listener if type(listener) is int else listener.getsockname()[1]))
    return sock


def exchange(client, listener):
    """Accepts the client, passes data both ways, and returns the accepted socket."""
    server = listener.accept()[0]
    defer(server.close)
    for one, other in (client, server), (server, client):
        other.settimeout(PATIENCE)
        one.send(b"hello")
        assert other.recv(16) == b"hello"
    return server


def reason_of(sock):
    return REASONS[sock.getsockopt(SOL_MRC, MRC_SO_FALLBACK)]
