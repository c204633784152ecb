#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1
"""The netlink family: it behaves as its specification says."""

import collections
import ipaddress
import os
import re
import sys

from mrctest import genl
from mrctest.genl import Client, refused
from mrctest.libc import inside
from mrctest.node import Node, back_to_back
from mrctest.project import PROJECT, SELFTESTS
from mrctest.sockets import connect_streams
from mrctest.tap import Skip, check, defer, run

PEER = "fd00:0:12c:9::1"
FIELDS = [{"source": "plane", "offset": at, "width": 3, "base": 0} for at in (35, 51, 67, 83)] + [
    {"source": "uplink", "offset": 54, "width": 10, "base": 0, "count": 256},
    {"source": "leaf", "offset": 70, "width": 10, "base": 0},
    {"source": "peer", "offset": 86, "width": 10, "base": 0, "peer_offset": 54}]
TEMPLATE = {"type": "srv6", "sid": "5f00:0:2005:4000:2000:6000::", "field": FIELDS}


def host(planes=8, uplinks=256):
    """Leaf 5 of the specification's example, with a route to leaf 300."""
    node = Node("a", "fd00:0:5:1::1/32")
    node.ip(*(f"link add eth{n} type dummy" for n in range(planes)))
    node.add_planes(*(f"eth{n}" for n in range(planes)))
    fields = [field | {"count": uplinks} if "count" in field else field for field in FIELDS]
    node.nl.do("ev-profile-set", id=1, **TEMPLATE | {"field": fields})
    node.nl.do("route-set", prefix="fd00:0:12c::", prefix_len=48, ev_profile=1, leaf=300)
    return node.nl


def pyynl_follows_the_specification():
    if not (SELFTESTS / "build/pyynl").is_dir():
        raise Skip("needs the kernel's pyynl, which only the installed collection has")
    sys.path.append(str(SELFTESTS / "build"))
    from pyynl import YnlFamily
    near, far = back_to_back()
    connect_streams(far, near, addresses=(far.address, near.address))
    with inside(near.name):
        # To the pyynl of Linux 6.12, pad is an unknown type.
        ynl = YnlFamily(str(genl.SPEC_PATH), schema="", process_unknown=True)
    defer(ynl.sock.close)
    assert set(near.nl.groups) == set(ynl.mcast_groups)

    device, fields = {"ifindex": near.nl.ifindex}, FIELDS[:5]
    ynl.do("ev-profile-set", device | {"id": 1, "type": "srv6", "field": fields,
                                       "sid": ipaddress.ip_address(TEMPLATE["sid"]).packed})
    assert ynl.do("ev-profile-get", device | {"id": 1})["field"] == fields
    near.nl.do("route-set", prefix="fd01::", prefix_len=16)
    near.nl.do("denial-set", usid=1)
    for name in (name for name in ynl.ops if name.endswith("-get")):
        theirs = [{key.replace("-", "_") for key in each} - {"pad"}
                  for each in ynl.dump(name, device)]
        assert theirs == list(map(set, near.nl.dump(name))) != [], name


def objects_read_back():
    nl = host(2)
    entries = [{"plane": n % 8, "entropy": n, "sid": f"5f00:0:{n + 1:x}::", "segment": "5f00:0:1::"}
               for n in range(384)]
    for kind, key, values in (
            ("dev", {}, {"udp_port": 4791, "dscp_data": 1, "dscp_retx": 2, "dscp_no_trim": 3,
                         "dscp_control": 4, "dscp_trimmed": 5, "dscp_trimmed_last_hop": 6,
                         "locator": "5f00::", "locator_len": 32, "pkey": 0x8001}),
            ("plane", {"index": 1}, {"gateway": "192.0.2.1", "rate_mbps": 25000, "enabled": 0}),
            ("cc-profile", {"id": 0xFFFFFFFF}, {
                "owner": "x" * 15, "base_rtt_ns": 1, "target_delay_ns": 2, "qa_threshold_ns": 3,
                "adjust_period_ns": 4, "adjust_bytes": 5, "max_cwnd": 6, "fi": 7, "eta": 8,
                "fi_scale": 9, "gamma": 10, "max_md_jump": 11, "qa_gate": 8, "disable_qa": True}),
            ("ev-profile", {"id": 2}, TEMPLATE | {"encap": "seg6-reduced", "evs": 64, "spares": 8,
                                                  "min_active": 3, "block_len": 48}),
            ("ev-profile", {"id": 3}, {"type": "srv6", "entry": entries, "owner": "lab"}),
            ("route", {"prefix": "fd01::"}, {"prefix_len": 16, "ev_profile": 2, "leaf": 1023,
                                             "cc_profile": 0xFFFFFFFF, "owner": "me"})):
        nl.do(f"{kind}-set", **key, **values)
        answer = nl.do(f"{kind}-get", **key)
        assert {name: answer[name] for name in values} == values, answer
        assert answer in nl.dump(f"{kind}-get", ifindex=None)


def bad_requests_are_refused():
    nl = host(2)
    nl.do("ev-profile-set", id=2, type="structured")
    route = {"prefix": "fd01::", "prefix_len": 16}
    for why, command, values in (
            ("ifindex is missing", "dev-get", {"ifindex": None}),
            ("no mrc device", "dev-get", {"ifindex": 1}),
            ("out of range", "dev-set", {"dscp_data": 64}),
            ("out of range", "dev-set", {"pkey": 0x7FFF}),
            ("marks trimmed packets", "dev-set", {"dscp_data": 49}),
            ("go together", "dev-set", {"locator": "5f00::"}),
            ("no plane has this index", "plane-del", {"index": 5}),
            ("link names no interface", "plane-set", {"link": 9999}),
            ("another interface", "plane-set", {"index": 0, "link": 1}),
            ("unicast", "plane-set", {"index": 0, "gateway": "ff02::1"}),
            ("beyond its length", "route-set", route | {"prefix": "fd01::1"}),
            ("no such EV profile", "route-set", route | {"ev_profile": 9}),
            ("no such congestion profile", "route-set", route | {"cc_profile": 9}),
            ("does not fit", "route-set", route | {"ev_profile": 1, "leaf": 1024}),
            ("control character", "route-set", route | {"owner": "a\nb"}),
            ("IPv4 route", "route-set", {"prefix": "10.0.0.0", "prefix_len": 104, "ev_profile": 2}),
            ("no route has this prefix", "route-del", route),
            ("no route covers", "route-get", {"prefix": "fd01::1"}),
            ("still uses", "ev-profile-del", {"id": 1}),
            ("profile with this id already exists", "ev-profile-set", {"id": 1, "exclusive": True}),
            ("does not fit", "ev-profile-set",
             TEMPLATE | {"id": 1, "field": [FIELDS[5] | {"width": 8}]}),
            ("overlaps", "ev-profile-set", TEMPLATE | {"id": 3, "field": FIELDS + FIELDS[:1]}),
            ("end of the template", "ev-profile-set",
             TEMPLATE | {"id": 3, "field": [FIELDS[0] | {"offset": 128}]}),
            ("needs a sid", "ev-profile-set", {"id": 3, "type": "srv6"}),
            ("no fields", "ev-profile-set", {"id": 3, "field": FIELDS}),
            ("at most evs / 2", "ev-profile-set", {"id": 3, "evs": 8, "spares": 5}),
            ("min-active", "ev-profile-set", {"id": 3, "evs": 8, "min_active": 9}),
            ("needs entropy", "ev-profile-set", {"id": 3, "entry": [{"plane": 0}]}),
            ("at most 384", "ev-profile-set", {"id": 3, "entry": [{"plane": 0}] * 385}),
            ("at least one condition", "denial-set", {"owner": "me"}),
            ("next-usid needs usid", "denial-set", {"plane": 0, "next_usid": 1}),
            ("no denial has", "denial-del", {"plane": 0}),
            ("1 to 256", "probe", {"probe": [{"plane": 0}] * 257}),
            ("needs a peer", "probe", {"probe": [{"plane": 0}]}),
            ("IP version", "probe", {"probe": [{"plane": 0, "peer": "10.0.0.2"}]})):
        before = nl.dump("route-get"), nl.dump("ev-profile-get"), nl.do("dev-get")
        refused(why, nl.do, command, **values)
        assert before == (nl.dump("route-get"), nl.dump("ev-profile-get"), nl.do("dev-get"))
    for kind, key in (("plane", {"index": 0}), ("route", {"prefix": PEER}),
                      ("ev-profile", {"id": 1}), ("cc-profile", {"id": 0})):
        refused("Unknown attribute type", nl.dump, f"{kind}-get", **key)
    refused("no EV profile has this id", nl.dump, "path-resolve", peer=PEER, ev_profile=9)
    refused("no path", nl.dump, "path-resolve", peer="10.0.0.2", ev_profile=2)


def only_administrators_change_things():
    nl = host(1)
    os.seteuid(65534)
    try:
        for name, op in genl.OPERATIONS.items():
            if "flags" in op:
                refused("not permitted", nl.do, name)
        assert len(nl.dump("route-get")) == 1
    finally:
        os.seteuid(0)
    refused("no mrc device", Client(Node("b").name, nl.ifindex).do, "dev-set", udp_port=1)


def dumps_page():
    node = Node("a", "fd00::1/64")
    node.ip("link add mrc1 type mrc")
    devices = node.nl.ifindex, node.ifindex("mrc1")
    for ifindex in devices:
        for n in range(1, 601):
            node.nl.do("route-set", ifindex=ifindex, prefix=f"fd00:0:{n:x}::", prefix_len=48)
            node.nl.do("denial-set", ifindex=ifindex, usid=n, reason="r" * 127)
            node.nl.do("cc-profile-set", ifindex=ifindex, id=n * 7000000, fi=n)

    for command, key, count in (("route-get", "prefix", 600), ("denial-get", "usid", 600),
                                ("cc-profile-get", "id", 601)):
        seen = [(each["ifindex"], each[key]) for each in node.nl.dump(command, ifindex=None)]
        assert len(seen) == len(set(seen)) == 2 * count, (command, len(seen))
        assert len(node.nl.dump(command, ifindex=devices[1])) == count


def dumps_report_interruptions():
    """The kernel makes a dump's first page when it is requested, and the others as it is read."""
    near, far = back_to_back()
    near.ip("link add mrc1 type mrc")
    nl, reader = near.nl, Client(near.name)
    for n in range(1, 601):
        nl.do("route-set", prefix=f"fd01:{n:x}::", prefix_len=32)
    nl.do("ev-profile-set", id=0, evs=256)
    connect_streams(near, far, addresses=(near.address, far.address))

    def interrupted(command, change, **values):
        request = genl.encode(genl.OPERATIONS[command]["attribute-set"], values)
        reader.send(command, genl.DUMP, request, change)
        return reader.interrupted

    def route(leaf, **device):
        return lambda: nl.do("route-set", prefix="fd02::", prefix_len=16, leaf=leaf, **device)

    def denial(usid):
        return lambda: nl.do("denial-set", usid=usid)

    only, other = {"ifindex": nl.ifindex}, {"ifindex": near.ifindex("mrc1")}
    assert interrupted("route-get", route(1), **only)
    assert not interrupted("route-get", route(1), **only)
    assert not interrupted("route-get", denial(1), **only)
    assert not interrupted("route-get", route(1, **other), **only)
    assert interrupted("route-get", route(2, **other))
    assert interrupted("route-get", lambda: near.ip("link del mrc1"))
    assert interrupted("path-resolve", denial(2), peer="fd00::2", **only)
    assert not interrupted("path-get", denial(3), **only)


def paths_are_listed_by_peer():
    near, far = back_to_back()
    peers = "fd00::2", "10.0.0.2"
    for addresses in zip(("fd00::1", "10.0.0.1"), peers):
        connect_streams(near, far, addresses=tuple(map(ipaddress.ip_address, addresses)))

    def paths(**only):
        return [(path["peer"], path["plane"], path["entropy"])
                for path in near.nl.dump("path-get", **only)]

    for peer in peers:
        assert paths(peer=peer) == [path for path in paths() if path[0] == peer] != []
    assert not paths(peer="fd00::3")


def longest_prefix_wins():
    nl = Node("a", "fd00::1/64").nl
    for prefix, length in ("::", 0), ("fd00::", 16), ("fd00::7", 128), ("10.0.0.0", 104):
        nl.do("route-set", prefix=prefix, prefix_len=length)
    for address, length in ("fd00::7", 128), ("fd00::8", 16), ("fe00::", 0), ("10.1.2.3", 104):
        assert nl.do("route-get", prefix=address)["prefix_len"] == length
    refused("no route covers", nl.do, "route-get", prefix="11.0.0.1")
    nl.do("route-del", prefix="fd00::7", prefix_len=128)
    assert nl.do("route-get", prefix="fd00::7")["prefix_len"] == 16


def changes_are_announced_once():
    nl = host(1)
    nl.subscribe("config")
    for kind, key, values in (("dev", None, {"udp_port": 1}),
                              ("plane", {"index": 0}, {"enabled": 0}),
                              ("route", {"prefix": "fd01::", "prefix_len": 16}, {"leaf": 1}),
                              ("ev-profile", {"id": 7}, {"evs": 8}),
                              ("cc-profile", {"id": 7}, {"fi": 8}),
                              ("denial", {"usid": 7, "owner": "me"}, {"reason": "why"})):
        for _ in range(2):
            nl.do(f"{kind}-set", **key or {}, **values)
        name, event = nl.event()
        assert name == f"{kind}-ntf" and values.items() <= event.items(), (name, event)
        if key:
            nl.do(f"{kind}-del", **key)
            assert nl.event()[0] == f"{kind}-del-ntf"


def allowed(nl):
    return [path for path in nl.dump("path-resolve", peer=PEER) if path["state"] == "good"]


def template_gives_distinct_paths():
    paths = allowed(host())
    assert collections.Counter(path["plane"] for path in paths) == dict.fromkeys(range(8), 48)
    assert len({path["sid"] for path in paths}) == len({path["entropy"] for path in paths}) == 384
    for path in paths:
        plane, uplink = path["plane"] << 10, path["entropy"] >> 16
        usids = 0x2005 | plane, 0x4000 | plane | uplink, 0x212C | plane, 0x6009 | plane
        assert uplink < 256 and path["sid"] == "5f00:0:{:x}:{:x}:{:x}:{:x}::".format(*usids), path


def small_fabric_gets_all_its_evs():
    paths = allowed(host(uplinks=2))
    assert len(paths) == 16
    assert len({path["entropy"] + n for path in paths for n in range(path["variants"])}) == 256


def denials_cover_what_they_name():
    nl = host(planes=2, uplinks=2)
    every = {(path["plane"], path["entropy"] >> 16): path for path in allowed(nl)}
    for denial, covered in (
            ({"plane": 1}, {(1, 0), (1, 1)}),
            ({"usid": 0x4401}, {(1, 1)}),
            ({"usid": 0x212C}, {(0, 0), (0, 1)}),
            ({"usid": 0x212C, "next_usid": 0x4001}, {(0, 1)}),
            ({"usid": 0x2005, "next_usid": 0x212C}, set()),
            ({"usid": 0x5F00}, set()),
            ({"sid": every[0, 0]["sid"]}, {(0, 0)}),
            ({"sid": "0:0:0:1::", "sid_mask": "0:0:0:3ff::"}, {(0, 1), (1, 1)}),
            ({"entropy": every[1, 0]["entropy"] + 5, "peer": PEER}, {(1, 0)}),
            ({"plane": 0, "peer": "fd00:0:1::", "peer_len": 48}, set()),
            ({"plane": 0, "ev_profile": 2}, set())):
        nl.do("denial-set", **denial)
        left = {(path["plane"], path["entropy"] >> 16) for path in allowed(nl)}
        assert every.keys() - left == covered, (denial, left)
        nl.do("denial-del", **denial)

    for owner in "daemon", "operator":
        nl.do("denial-set", plane=0, owner=owner)
    nl.do("denial-del", plane=0, owner="daemon")
    assert [denial["owner"] for denial in nl.dump("denial-get")] == ["operator"]
    assert len(allowed(nl)) == 2


def denial_displaces_one_path():
    nl = host()
    before = {path["sid"] for path in allowed(nl)}
    nl.do("denial-set", sid=min(before))
    after = {path["sid"] for path in allowed(nl)}
    assert before - after == {min(before)} and len(after) == len(before)


def counters_are_documented():
    manual = (PROJECT / "Documentation/counters.rst").read_text()
    parts = re.split(r"\n(?:Fallbacks|Drops|Tracepoints)\n", manual)
    events, fallbacks, drops = (re.findall(r"^``(\S+)``  ", part, re.M) for part in parts[:3])
    listed = {name.replace("*", way) for name in events for way in ("tx", "rx")}
    listed |= {f"fallback-{reason}" for reason in fallbacks}
    listed |= {f"drop-{reason}" for reason in drops}
    found = set(Node("a", "fd00::1/64").nl.counters())
    assert listed == found, listed ^ found


def main():
    check("the kernel's ynl client can use the family", pyynl_follows_the_specification)
    check("the manual lists the counters that there are", counters_are_documented)
    check("what is set is read back", objects_read_back)
    check("a bad request is refused with the reason, and changes nothing", bad_requests_are_refused)
    check("only the namespace's administrators change things", only_administrators_change_things)
    check("long dumps give each object once", dumps_page)
    check("a dump says if the configuration that it lists changed", dumps_report_interruptions)
    check("a dump for one peer has all of its paths, and no others", paths_are_listed_by_peer)
    check("the longest prefix wins", longest_prefix_wins)
    check("a change is announced, and repeating it is not", changes_are_announced_once)
    check("a template gives each plane equally many distinct paths", template_gives_distinct_paths)
    check("a fabric with few paths still gets all its EVs", small_fabric_gets_all_its_evs)
    check("a denial covers what it names, for as long as any owner's", denials_cover_what_they_name)
    check("a denied path is replaced, and the others stay", denial_displaces_one_path)


run(main)
