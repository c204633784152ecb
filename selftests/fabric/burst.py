# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Send a burst of IP packets into one end of a veth, and print as JSON what leaves the other."""

import argparse
import errno
import json
import socket
import struct
import subprocess

ETHERTYPE = {4: 0x0800, 6: 0x86DD}
HEADER = {4: 20, 6: 40}
EXPERIMENTAL = 253
ETHERNET = 14
SO_SNDBUFFORCE, SO_RCVBUFFORCE, SO_TIMESTAMPNS = 32, 33, 35


def checksum(header):
    return -sum(struct.unpack("!10H", header)) % 0xFFFF


def payload(number, size):
    return (struct.pack("!H", number) * size)[:size]


def frame(version, number, size, dscp, ecn):
    body = payload(number, size - ETHERNET - HEADER[version])
    dsfield = dscp << 2 | ecn
    if version == 6:
        header = struct.pack("!IHBB32x", 6 << 28 | dsfield << 20, len(body), EXPERIMENTAL, 64)
    else:
        header = struct.pack("!BBH4xBB10x", 0x45, dsfield, 20 + len(body), 64, EXPERIMENTAL)
        header = header[:10] + struct.pack("!H", checksum(header)) + header[12:]
    return bytes(12) + struct.pack("!H", ETHERTYPE[version]) + header + body


def describe(version, packet, stamp):
    header, body = packet[:HEADER[version]], packet[HEADER[version]:]
    if version == 6:
        word, length = struct.unpack_from("!IH", header)
        dsfield, sound = word >> 20 & 0xFF, length == len(body)
    else:
        dsfield, length = struct.unpack_from("!xBH", header)
        sound = length == len(packet) and checksum(header) == 0
    number, = struct.unpack_from("!H", body)
    seconds, nanoseconds = struct.unpack("ll", stamp)
    return {"number": number, "payload": len(body), "dscp": dsfield >> 2, "ecn": dsfield & 3,
            "sound": sound and body == payload(number, len(body)),
            "ns": seconds * 10**9 + nanoseconds}


def open_socket(device, ethertype):
    result = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    for option in SO_SNDBUFFORCE, SO_RCVBUFFORCE:
        result.setsockopt(socket.SOL_SOCKET, option, 64 << 20)
    result.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
    result.bind((device, ethertype))
    return result


def send(sender, version, groups):
    kinds = [tuple(map(int, group.split(","))) for group in groups]
    packets = [kind[1:] for kind in kinds for _ in range(kind[0])]
    for data in [frame(version, number, *packet) for number, packet in enumerate(packets)]:
        try:
            sender.send(data)
        except OSError as error:
            if error.errno != errno.ENOBUFS:
                raise


def receive(receiver, version):
    packets = []
    receiver.settimeout(6)
    try:
        while True:
            data, ((_, _, stamp),), _, _ = receiver.recvmsg(65536, 64)
            packets.append(describe(version, data[ETHERNET:], stamp))
            receiver.settimeout(2)
    except TimeoutError:
        return [{**packet, "ns": packet["ns"] - packets[0]["ns"]} for packet in packets]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("into")
    parser.add_argument("out_of")
    parser.add_argument("groups", nargs="+", metavar="COUNT,BYTES,DSCP,ECN")
    parser.add_argument("--version", type=int, choices=HEADER, default=6)
    parser.add_argument("--then", help="a command to run once all is sent")
    options = parser.parse_intermixed_args()

    receiver = open_socket(options.out_of, ETHERTYPE[options.version])
    sender = open_socket(options.into, ETHERTYPE[options.version])
    send(sender, options.version, options.groups)
    if options.then:
        subprocess.run(options.then.split(), check=True)
    print(json.dumps(receive(receiver, options.version)))


main()
