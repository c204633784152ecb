# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs tshark with the dissector over packets of every type."""

import ipaddress
import json
import struct
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
LINKTYPE_RAW = 101
IPV6, UDP, BTH = 40, 8, 12
PATH = "5f00:0:2805:4811:292c:6809::"

Fields = dict[str, list[str]]


def read_samples() -> dict[str, bytes]:
    text = (HERE / "packets.txt").read_text().replace("COUNTING", bytes(range(256)).hex())
    blocks = (block.split(maxsplit=1) for block in text.split("\n\n")[1:])
    return {name: bytes.fromhex(digits) for name, digits in blocks}


SAMPLES = read_samples()


def resized(packet: bytes) -> bytes:
    """Makes the lengths in a packet's IPv6 and UDP headers true."""
    length = struct.pack("!H", len(packet) - IPV6)
    return packet[:4] + length + packet[6:IPV6 + 4] + length + packet[IPV6 + 6:]


def with_opcode(packet: bytes, opcode: int) -> bytes:
    return packet[:IPV6 + UDP] + bytes([opcode]) + packet[IPV6 + UDP + 1:]


def encapsulated(packet: bytes, sid: str, segment: str = "", left: int = 0, dscp: int = 0) -> bytes:
    srh = b""
    if segment:
        srh = bytes([41, 2, 4, left, 0, 0, 0, 0]) + ipaddress.ip_address(segment).packed
    header = struct.pack("!IHBB16x", 6 << 28 | dscp << 22, len(srh + packet), 43 if srh else 41, 64)
    return header + ipaddress.ip_address(sid).packed + srh + packet


def handshake(kind: int) -> bytes:
    body = struct.pack("!4B2Q3I4H4B16s", 1, kind, 2, 3, 4, 5, 6, 7, 8, 9, 10, 4096, 11, 12, 13, 1,
                       7, b"\xab" * 16)
    return resized(with_opcode(SAMPLES["ack"], 0xFF)[:IPV6 + UDP + BTH] + body + bytes(4))


def flatten(pairs: list[tuple[str, object]]) -> Fields:
    fields: Fields = {}
    for name, value in pairs:
        inner = value if isinstance(value, dict) else {}
        for key, values in {name: [] if inner else [str(value)], **inner}.items():
            fields.setdefault(key, []).extend(values)
    return fields


def tshark(packets: list[bytes], *options: str, snap: int = 65535) -> str:
    capture = struct.pack("=IHH8xII", 0xA1B2C3D4, 2, 4, snap, LINKTYPE_RAW)
    for packet in packets:
        capture += struct.pack("=8xII", len(packet[:snap]), len(packet)) + packet[:snap]
    command = ["tshark", "-n", "-X", f"lua_script:{HERE.parent / 'mrc.lua'}", "-r", "-", *options]
    result = subprocess.run(command, input=capture, capture_output=True, check=True)
    output = result.stdout.decode()
    assert "Lua" not in output + result.stderr.decode(), output + result.stderr.decode()
    return output


def decode(packets: list[bytes], *options: str, snap: int = 65535) -> list[Fields]:
    output = tshark(packets, "-T", "json", *options, snap=snap)
    decoded: list[Fields] = json.loads(output, object_pairs_hook=flatten)
    assert len(decoded) == len(packets)
    return decoded


EXPECTED = {
    "first": "ev=0x0011c001 bth.opcode=0xc6 bth.dqp=658188 bth.psn=16777215 meth.rqmsn=1 "
             "tseth.timestamp=4096 reth.va=0x00007f0000001000 reth.rkey=0x11223344 reth.dmalen=261",
    "last_immediate": "bth.ar=1 bth.pad=3 immdt.value=0xcafe0001 payload=68:65:6c:6c:6f",
    "trimmed": "trimmed= meth.msn=1 tseth.ftype=1",
    "nack": "neth.reason=1 neth.entropy=0x0011c001 neth.spdcid=515 neth.dpdcid=2828 "
            "neth.nack_psn=16777215 neth.cc_type=2 neth.timestamp=4096",
    "sack": "seth.m=1 seth.pr=0 seth.ack_psn_offset=2 seth.entropy=0x0022c002 "
            "seth.cack_psn=16777214 seth.bitmap=0x0000000000000005 cc.timestamp=4098",
    "ack": "aeth.syndrome=0x1f aeth.msn=1",
    "only_ipv4": "ev=0x0000c003 bth.rtx=1 bth.ts=0 reth.dmalen=4 payload=de:ad:be:ef",
    "probe": "peth.probe_id=32769 peth.timestamp=8192 path.usid=0x0101,0x0205,0x0102,0x030b",
    "probe_answer": "seth.pr=1 seth.mpr=8 seth.sack_offset=70 cc.ooo_count=2 cc.restore_cwnd=1 "
                    "cc.rcv_cwnd_pen=16 cc.rcvd_bytes=350 path.usid=0x0102,0x0207,0x0101,0x030a",
    "port_status": "erth.op=0 erth.port_status_mask=0x0000000b bth.psn=7",
    "ev_probe": "erth.op=1 erth.timestamp=12288",
    "ev_answer": "eeth.op=1 eeth.timestamp=12292",
}


class DissectorTest(unittest.TestCase):
    def expect(self, fields: Fields, expected: str) -> None:
        for name, value in (pair.split("=") for pair in expected.split()):
            self.assertEqual(",".join(fields["mrc." + name]), value, name)

    def test_samples_give_their_fields_and_have_the_right_icrc(self) -> None:
        for name, fields in zip(SAMPLES, decode(list(SAMPLES.values()))):
            with self.subTest(name):
                self.expect(fields, EXPECTED[name])
                self.assertEqual(fields.get("mrc.icrc.good"), None if name == "trimmed" else ["1"])

    def test_every_packet_type_is_named_with_its_path(self) -> None:
        types = {
            "Write First": SAMPLES["first"],
            "Write Middle": with_opcode(SAMPLES["first"], 0xC7),
            "Write Last Len": with_opcode(SAMPLES["first"], 0xC8),
            "Write Last with Immediate": SAMPLES["last_immediate"],
            "Write Only Len": with_opcode(SAMPLES["first"], 0xCA),
            "Write Only with Immediate": with_opcode(SAMPLES["last_immediate"], 0xCB),
            "Acknowledge (ACK)": SAMPLES["ack"],
            "SACK": SAMPLES["sack"],
            "NACK (trimmed)": SAMPLES["nack"],
            "Reliability Probe": SAMPLES["probe"][IPV6:],
            "Endpoint Request (port status update)": SAMPLES["port_status"],
            "Endpoint Request (EV probe)": SAMPLES["ev_probe"],
            "Endpoint Response (EV probe)": SAMPLES["ev_answer"],
        }
        names = "request challenge accept reject close ping pong query limits"
        for kind, name in enumerate(names.split(), 1):
            types[f"Handshake ({name})"] = handshake(kind)

        lines = tshark([encapsulated(packet, PATH) for packet in types.values()]).splitlines()
        for name, line in zip(types, lines, strict=True):
            self.assertIn(f" {name} ".replace("Len ", "Len"), line)
            self.assertTrue(line.endswith("via p2leaf5 > p2spine17 > p2leaf300 > p2host9"), line)

    def test_the_handshake_gives_its_fields(self) -> None:
        expected = ("version=1 type=5 service=2 caps=0x03 token=0x0000000000000004 source_qpn=6 "
                    "cookie=0x0000000000000005 dest_qpn=7 psn=8 source_port=9 dest_port=10 "
                    "pmtu=4096 max_wimm=11 mpr=12 attempt=13 reason=1 plane=7")
        self.expect(decode([handshake(5)])[0], " ".join("handshake." + e for e in expected.split()))

    def test_an_srh_records_or_continues_the_path(self) -> None:
        record, continued, trimmed = decode([
            encapsulated(SAMPLES["ack"], "5f00:0:6809::", PATH),
            encapsulated(SAMPLES["ack"], "5f00:0:4811::", "5f00:0:292c:6809::", left=1),
            encapsulated(SAMPLES["first"][:68], "5f00:0:6809::", PATH, dscp=50),
        ])
        self.expect(record, "path.hop=p2leaf5,p2spine17,p2leaf300,p2host9 icrc.good=1")
        self.expect(continued, "path.hop=p2spine17,p2leaf300,p2host9")
        self.expect(trimmed, "trimmed= tseth.timestamp=4096 path.usid=0x2805,0x4811,0x292c,0x6809")

    def test_preferences_choose_the_port_and_the_address_plan(self) -> None:
        packet = SAMPLES["ack"][:IPV6 + 2] + struct.pack("!H", 4791) + SAMPLES["ack"][IPV6 + 4:]
        fields, = decode([encapsulated(packet, "fc00:2:f001:e003:e009:d001::")],
                         "-o", "mrc.port:4791", "-o", "mrc.address_plan:ua")
        self.expect(fields, "path.hop=p2up1,p2down3,p2down9,d001")

    def test_damage_is_reported_and_never_stops_the_dissector(self) -> None:
        write = SAMPLES["last_immediate"]
        corrupt, unknown, *cut = decode(
            [write[:-9] + b"j" + write[-8:], with_opcode(write, 0x04)] +
            [resized(write[:size]) for size in range(IPV6 + UDP + BTH, len(write) - 5)])
        self.expect(corrupt, "icrc.good=0 icrc.bad=")
        self.assertIn("mrc.unknown", unknown)
        for fields in cut:
            self.assertIn("mrc.short", fields)

    def test_a_short_capture_is_not_damage(self) -> None:
        fields, = decode([SAMPLES["first"]], snap=96)
        self.expect(fields, "reth.dmalen=261")
        self.assertFalse({"mrc.short", "mrc.icrc"} & fields.keys())


if __name__ == "__main__":
    unittest.main()
