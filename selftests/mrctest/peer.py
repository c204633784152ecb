# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A scripted peer: it plays h1's end of a queue pair, packet by packet, against h0's module."""

import select
import socket
import time

from . import wire
from .capture import ETH_P_ALL, decode_frame, packet_socket
from .lab import Lab
from .libc import inside
from .sockets import QueuePair, Socket, memory_of
from .tap import PATIENCE

PMTU = 256
SO_RCVBUFFORCE = 33


class ScriptedLab(Lab):
    """Back to back. h1's module still answers neighbour discovery, but sees no MRC packet."""

    def __init__(self, planes=2):
        super().__init__("--direct", planes)
        self.h1.tc("qdisc add dev {} clsact",
                   "filter add dev {} ingress protocol ipv6 u32 match u8 17 0xff at 6 action drop")
        self.macs = []
        with inside("h0"):
            for link in self.h0.planes:
                with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as sock:
                    sock.bind((link, 0))
                    self.macs.append(sock.getsockname()[4])


class Peer:
    """PSNs are given and reported as numbers from 0. Both ends' real ones wrap after the second."""

    qpn = 0x0A0B0C
    first_psn = 0xFFFFFE

    def __init__(self, lab, features=0, peer_mpr=32, peer_max_wimm=32, size=8 * PMTU,
                 addresses=None, **options):
        self.attach(lab, addresses)
        self.mpr, self.max_wimm = peer_mpr, peer_max_wimm
        self.qp = QueuePair(Socket(lab.h0, socket.SOCK_RDM, **options))
        self.memory = memory_of(bytes(size))
        self.key = self.qp.domain.register(self.memory)
        self.target_qpn = self.qp.connect_explicit(self.target, self.first_psn, self, PMTU,
                                                   features)

    def attach(self, lab, addresses=None):
        self.lab = lab
        self.address, self.target = addresses or (lab.h1.new_address(), lab.h0.new_address())
        self.ignored = set()  # the EVs whose probes get no answer
        self.dead_plane = None
        self.longest_probe = 1 << 16
        self._probes = 0
        self._tap = packet_socket(lab.h1, ETH_P_ALL)
        self._tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 32 << 20)

    def psn(self, number):
        return self.first_psn + number & wire.PSN_MASK

    def number(self, psn):
        return (psn - self.first_psn + 0x800000 & wire.PSN_MASK) - 0x800000

    def encode(self, opcode, **fields):
        return wire.encode(self.address.packed, self.target.packed, opcode,
                           **{"dqp": self.target_qpn} | fields)

    def inject(self, datagram, plane=0):
        header = self.lab.macs[plane] + b"\x02\x00\x00\x00\x00\x01\x86\xdd"
        with inside("h1"):
            self._tap.sendto(header + datagram, (self.lab.h1.planes[plane], 0))

    def send(self, opcode, plane=0, **fields):
        self.inject(self.encode(opcode, **{"dscp": wire.DSCP_CONTROL} | fields), plane)

    def write(self, number, va, payload, opcode=wire.ONLY, **fields):
        """Makes a write packet that asks for an acknowledgement."""
        return self.encode(opcode, psn=self.psn(number), va=va, payload=payload, **{
            "rkey": self.key, "dmalen": len(payload), "ar": 1, "ecn": wire.ECT} | fields)

    def packets(self, seconds):
        """Yields what the module sends to this peer in that time, and answers its EV probes."""
        deadline = time.monotonic() + seconds
        while select.select([self._tap], [], [], max(deadline - time.monotonic(), 0))[0]:
            frame, (link, _, kind, _, _) = self._tap.recvfrom(1 << 16)
            if link not in self.lab.h1.planes or kind == socket.PACKET_OUTGOING:
                continue
            packet = decode_frame(frame, self.lab.h1.planes.index(link), False)
            if not packet or packet.target != self.address.packed:
                continue
            assert packet.intact, packet
            if (packet.opcode == wire.ENDPOINT_REQUEST and packet.ev not in self.ignored
                    and packet.plane != self.dead_plane
                    and packet.true_udp_length <= self.longest_probe):
                self.send(wire.ENDPOINT_RESPONSE, packet.plane, dqp=wire.ENDPOINT_QPN,
                          psn=packet.psn, op=packet.op, timestamp=packet.timestamp)
            yield packet

    def expect(self, opcode, **fields):
        """Waits for such a packet, passing over all others."""
        passed = []
        for packet in self.packets(PATIENCE):
            if packet.opcode == opcode and fields.items() <= vars(packet).items():
                return packet
            passed.append(packet)
        raise AssertionError(f"no packet {opcode:#x} with {fields}, only {passed[-4:]}")

    def state(self):
        """The responder's SACK for a reliability probe, which follows all that went before."""
        self._probes += 1
        self.send(wire.PROBE, probe_id=self._probes, spdcid=self.qpn, dpdcid=self.target_qpn,
                  dscp=wire.DSCP_NO_TRIM)
        return self.expect(wire.SACK, pr=1, ack_offset=self._probes)

    def deliver(self, *datagrams):
        """Returns the number of the last packet that has arrived with all before it."""
        for datagram in datagrams:
            self.inject(datagram)
        return self.number(self.state().cack)
