# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""MRC 1.0 packets, read and written without any of the module's code. The CRC is zlib's."""

import struct
import types
import zlib

UDP_PORT = 4971
ENDPOINT_QPN = 2
PSN_MASK = 0xFFFFFF

FIRST, MIDDLE, LAST, LAST_IMM, ONLY, ONLY_IMM = WRITES = range(0xC6, 0xCC)
ACK, ENDPOINT_REQUEST, ENDPOINT_RESPONSE, SACK, NACK, PROBE = 0xD1, 0xD8, 0xD9, 0xDC, 0xDD, 0xDE
ACKNOWLEDGED, INVALID_REQUEST, ACCESS_ERROR = 0x1F, 0x61, 0x62
TRIMMED, TRIMMED_LAST_HOP, NO_BUFFER = 1, 2, 7
PORT_STATUS, EV_PROBE = 0, 1
SKIP, ALWAYS_SKIP = 1, 2
ECT, CE = 2, 3
# The defaults of a device.
DSCP_NO_TRIM, DSCP_DATA, DSCP_RETX = 0, 10, 12
DSCP_CONTROL, DSCP_TRIMMED, DSCP_TRIMMED_LAST_HOP = 48, 49, 50


class Header:
    """Fields as NAME:BITS, most significant first; the bits of "_" are reserved."""

    def __init__(self, layout):
        fields = [(name, int(bits)) for name, bits in (f.split(":") for f in layout.split())]
        shift = sum(bits for _, bits in fields)
        self.size = shift // 8
        self.fields = []
        self.reserved = 0
        for name, bits in fields:
            shift -= bits
            if name == "_":
                self.reserved |= (1 << bits) - 1 << shift
            else:
                self.fields.append((name, shift, (1 << bits) - 1))

    def read(self, data, offset, values):
        assert offset + self.size <= len(data), "a header is cut short"
        number = int.from_bytes(data[offset:offset + self.size], "big")
        assert not number & self.reserved, "a reserved bit is set"
        for name, shift, mask in self.fields:
            values[name] = number >> shift & mask
        return offset + self.size

    def write(self, values):
        number = sum((values.get(name, 0) & mask) << shift for name, shift, mask in self.fields)
        return number.to_bytes(self.size, "big")


BTH = Header("opcode:8 _:2 pad:2 _:4 pkey:16 variant:8 dqp:24 ar:1 _:1 rtx:1 ts:1 _:4 psn:24")
METH = Header("rqmsn:16 msn:16")
STAMP = "timestamp:16 tsr:1 _:11 ftype:4"
TSETH = Header(STAMP)
RETH = Header("va:64 rkey:32 dmalen:32")
IMMEDIATE = Header("imm:32")
CONTROL = {
    ACK: Header("syndrome:8 ack_msn:24"),
    SACK: Header("_:9 m:2 _:3 pr:1 _:1 ack_offset:16 entropy:32 spdcid:16 dpdcid:16 _:8 cack:24 "
                 "cc_type:4 _:4 mpr:8 sack_offset:16 bitmap:64 "
                 "timestamp:16 _:1 ooo_count:15 restore_cwnd:1 penalty:7 rcvd_bytes:24"),
    NACK: Header("_:16 reason:8 vendor:8 entropy:32 spdcid:16 dpdcid:16 _:8 nack_psn:24 "
                 "cc_type:4 _:12 timestamp:16"),
    PROBE: Header("_:24 vendor:8 probe_id:16 _:16 spdcid:16 dpdcid:16 " + STAMP),
    ENDPOINT_REQUEST: Header("_:14 op:2 _:8 vendor:8 ports:32 _:32 " + STAMP),
    ENDPOINT_RESPONSE: Header("_:12 op:2 _:210 timestamp:16 _:48"),
}


def _headers(opcode, stamped):
    if opcode in WRITES:
        return [METH] + [TSETH] * stamped + [RETH] + [IMMEDIATE] * (opcode in (LAST_IMM, ONLY_IMM))
    return [CONTROL[opcode]] if opcode in CONTROL else []


def icrc(datagram):
    """Of an IP packet that ends just before its iCRC."""
    if datagram[0] >> 4 == 4:
        size, variant = 20, {1: 0xFF, 8: 0xFF, 10: 0xFF, 11: 0xFF}
    else:
        size, variant = 40, {0: 0x0F, 1: 0xFF, 2: 0xFF, 3: 0xFF, 7: 0xFF}
    masked = bytearray(datagram)
    for index, bits in (variant | {size + 6: 0xFF, size + 7: 0xFF, size + 12: 0xFF}).items():
        masked[index] |= bits
    return struct.pack("<I", zlib.crc32(masked, zlib.crc32(b"\xff" * 8)))


class Packet(types.SimpleNamespace):
    """Has the fields of its headers. A damaged one has no more than `intact` and its IP fields."""

    opcode = None
    sid = None
    segments = None

    def __repr__(self):
        return str({name: value for name, value in vars(self).items()
                    if name not in ("frame", "payload")})

    @property
    def is_write(self):
        return self.opcode in WRITES


def _strip_srv6(data, values):
    values.update(sid=data[24:40], outer_class=int.from_bytes(data[:2], "big") >> 4 & 0xFF)
    if data[6] != 43:
        return data[40:]
    end = 48 + 8 * data[41]
    values["segments"] = [data[start:start + 16] for start in range(48, end, 16)]
    return data[end:]


def decode(data):
    """Reads an IP packet, under SRv6 or not. Returns None unless it is MRC's."""
    values = {}
    if data[0] >> 4 == 6 and data[6] in (4, 41, 43):
        data = _strip_srv6(data, values)
    if len(data) >= 40 and data[0] >> 4 == 4:
        traffic_class, length, protocol, source, target = struct.unpack_from("!xBH5xB2x4s4s", data)
        start, label = 20, 0
    elif len(data) >= 60:
        label, length, protocol, source, target = struct.unpack_from("!IHBx16s16s", data)
        start, length, traffic_class = 40, length + 40, label >> 20 & 0xFF
    else:
        return None
    source_port, port, udp_length, checksum = struct.unpack_from("!4H", data, start)
    if (protocol, port) != (17, UDP_PORT):
        return None

    data = data[:length]
    values.update(source=source, target=target, dscp=traffic_class >> 2, ecn=traffic_class & 3,
                  ev=(label & 0xFFFF) << 16 | source_port, udp_length=udp_length,
                  udp_checksum=checksum, true_udp_length=len(data) - start,
                  intact=icrc(data[:-4]) == data[-4:])
    if values["intact"]:
        offset = BTH.read(data, start + 8, values)
        for header in _headers(values["opcode"], values["ts"]):
            offset = header.read(data, offset, values)
        end = len(data) - 4 - values["pad"]
        assert not any(data[end:-4]), "the pad is not zero"
        values["payload"] = data[offset:end]
    return Packet(**values)


def encode(source, target, opcode, ev=0xC000, dscp=0, ecn=0, payload=b"", udp_length=0, **values):
    """Makes an IPv6 packet. Fields that are not given are 0."""
    pad = -len(payload) % 4
    values = {"opcode": opcode, "pad": pad, "pkey": 0xFFFF} | values
    body = b"".join(header.write(values) for header in [BTH, *_headers(opcode, "ts" in values)])
    body += payload + bytes(pad)
    length = 8 + len(body) + 4
    data = struct.pack("!IHBB16s16s4H", 6 << 28 | dscp << 22 | ecn << 20 | ev >> 16, length, 17, 64,
                       source, target, ev & 0xFFFF, UDP_PORT, udp_length or length, 0) + body
    return data + icrc(data)


def trim(data, dscp=DSCP_TRIMMED):
    """What a switch leaves of an IPv6 packet."""
    word = int.from_bytes(data[:4], "big") & ~(0x3F << 22) | dscp << 22
    return struct.pack("!IH", word, 28) + data[6:68]
