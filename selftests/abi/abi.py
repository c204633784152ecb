#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""What programs, scripts and stored files rely on is as it was when it was released."""

import errno
import http.client
import json
import pathlib
import re
import select
import shutil
import socket
import subprocess
import tempfile

from mrctest import genl, headers
from mrctest.flows import KIB, StreamFlow
from mrctest.lab import Lab, sh
from mrctest.libc import inside
from mrctest.node import Node
from mrctest.project import PROJECT
from mrctest.promises import STORED, keeps, shape, values
from mrctest.sockets import AF_MRC, SOL_MRC, Socket, listening_pair
from mrctest.tap import PATIENCE, check, defer, raises, run, wait_for

UAPI = [f"linux/{path.name}" for path in sorted((PROJECT / "uapi/linux").iterdir())]
INCLUDE = f"-I{PROJECT}/uapi", f"-I{PROJECT}/userspace/libmrc/include"
MAY_CHANGE = re.compile(r"(__\w+|MRC_(A_\w+|CMD)_MAX|TCA_TRIM_MAX|\w+_(CURRENT_VERSION|VER_USED)"
                        r"|sizeof (mrc_info|tc_trim_xstats)|\w+\.reserved\d?) ")
MRC_PROTO_INET6 = 2
PLAN = STORED / "plan"


def spawn(command):
    process = subprocess.Popen(command.split(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                               text=True)
    defer(process.communicate)
    defer(process.terminate)
    return process


def permanent(lines):
    return [line for line in lines if not MAY_CHANGE.match(line)]


def kernel_headers():
    lines = headers.describe(UAPI, *INCLUDE, "-Wpadded", "-Werror")
    keeps("uapi", permanent(lines))
    narrow = headers.describe(UAPI, *INCLUDE, "-m32")
    assert narrow == lines, set(narrow) ^ set(lines)


def library():
    path = pathlib.Path(shutil.which("mrc-run")).parents[1] / "lib/libmrc.so"
    keeps("libmrc", permanent(headers.describe(["mrc.h", "mrc_ctl.h"], *INCLUDE))
          + re.findall(r"SONAME.*", re.sub(" +", " ", sh(f"objdump -p {path}")))
          + sh(f"nm -Dj --defined-only {path}").replace("@@", "@").split())


def plugins():
    folder = pathlib.Path(shutil.which("mrc-run")).parents[1] / "lib"
    keeps("plugins", [f"{name} {symbol}" for name in ("libnccl-net-mrc.so", "libmrc-verbs.so")
                      for symbol in sh(f"nm -Dj --defined-only {folder / name}").split()
                      if not symbol.startswith("mrc_verbs_")])


def netlink_types():
    keeps("netlink", [f"{name} {spec['name']} {spec['type']}" + " multi" * ("multi-attr" in spec)
                      for name, specs in genl.SETS.items() for spec in specs])


def options_of(command):
    usage, _, commands = sh(f"{command} --help").partition("Subcommands:")
    options = " ".join(re.findall(r"^  (-\S+(?: --\S+)?)", usage, re.M))
    return [f"{command} {option}" for option in re.findall(r"--?\w[\w-]*", options)] + [
        line for name in re.findall(r"^  (\w+)", commands, re.M)
        for line in options_of(f"{command} {name}")]


def keywords_of(command):
    usage = re.sub(r"[][]", "", sh(f"{command} help"))
    words = set(re.findall(r"(?<!\S)(?:-\w+|[a-z][\w-]*)", usage))
    return [f"{command} {word}" for word in sorted(words - {"ip", "mrc", *command.split()})]


def command_lines():
    objects = re.findall(r"\w+", re.search(r"OBJECT +:= \{(.*?)\}", sh("ip-mrc help"), re.S)[1])
    lines = keywords_of("ip-mrc")
    for name in objects:
        lines += keywords_of(f"ip-mrc {name}")
    for command in "mrcd", "mrc-lab", "mrc-perf", "mrc-plan", "mrc-run":
        lines += options_of(command)
    keeps("commands", lines + [f"module {path.name}" for path in
                               sorted(pathlib.Path("/sys/module/mrc/parameters").iterdir())])


def socket_defaults():
    node = Node("a", "fd00::1/64")
    keeps("options", [f"{kind.name} option {option} = "
                      f"{Socket(node, kind).getsockopt(SOL_MRC, option)}"
                      for kind in (socket.SOCK_STREAM, socket.SOCK_RDM) for option in range(1, 10)])


def missing_profile_has_its_own_error():
    node = Node("a", "fd00::1/64")
    for option in "ev_profile", "cc_profile":
        sock, listener = listening_pair(node, node, socket.SOCK_STREAM, [node.address] * 2,
                                        **{option: 9})
        with raises(errno.ENOENT):
            sock.start_connect(listener)


def fallback_promises_no_protection():
    md5, ao_key, ao_info, ipv4_policies, ipv6_policies = 14, 38, 40, (16, 17), (34, 35)
    with socket.socket(AF_MRC, socket.SOCK_STREAM, MRC_PROTO_INET6) as sock:
        for level, names in ((socket.IPPROTO_TCP, (md5, ao_key, ao_info)),
                             (socket.IPPROTO_IP, ipv4_policies),
                             (socket.IPPROTO_IPV6, ipv6_policies)):
            for name in names:
                with raises(errno.ENOPROTOOPT):
                    sock.setsockopt(level, name, bytes(512))


def with_ports(name, *ports):
    node = Node(name)
    node.ip("link set lo up", *(f"link add {port} type dummy" for port in ports))
    return node


def start_daemon(node, path):
    spawn(f"ip netns exec {node.name} mrcd --config {path}")
    wait_for(lambda: subprocess.run(["ip", "netns", "exec", node.name, "mrcd", "--reload"],
                                    capture_output=True).returncode == 0, 0.1)


def stored_configuration():
    node = with_ports("a", "eth0", "eth1", "eth2")
    start_daemon(node, STORED / "mrcd.toml")
    lines = []
    for device in "plain", "full":
        nl = genl.Client(node.name, node.ifindex(device))
        for kind, key in (("dev", "ifname"), ("plane", "index"), ("route", "prefix"),
                          ("ev-profile", "id"), ("cc-profile", "id"), ("denial", "reason")):
            for each in nl.dump(f"{kind}-get"):
                name = f"{device} {kind}({each[key]})"
                lines += values({field: value for field, value in each.items() if not re.match(
                    rf"({key}|id|ifindex|link|resolved|seg6|[rt]x_\w+)$", field)}, name)
    keeps("settings", lines)


def stored_plan(form):
    node = with_ports("a", "plane0", "plane1")
    sh(f"ip -n a -batch {PLAN}/hosts/h2.ip")
    if form == "toml":
        start_daemon(node, PLAN / "hosts/h2.toml")
    else:
        sh(f"ip-mrc -n a -batch {PLAN}/hosts/h2.mrc")
    nl = genl.Client(node.name, node.ifindex("mrc0"))
    for peer, sids in (("fd00::1", {"2000:6000", "2400:6400"}),
                       ("fd00:0:1::1", {"2000:4000:2001:6000", "2000:4001:2001:6000",
                                        "2400:4400:2401:6400", "2400:4401:2401:6400"})):
        found = {path["sid"] for path in nl.dump("path-resolve", peer=peer)}
        assert found == {f"5f00:0:{sid}::" for sid in sids}, found


def effect(path):
    """A plan's file, but for how it adds things, and for the device that holds a SID's route."""
    text = re.sub(r"^link (add sr0 up type dummy|set up dev lo)\n", "", path.read_text())
    text = re.sub(r"^(\w+) (add|append|replace) (local )?", r"\1 ", text, flags=re.M)
    return re.sub(r" table main| dev (sr0|lo)$", "", text, flags=re.M)


def same_numbers_give_the_same_plan():
    with tempfile.TemporaryDirectory() as folder:
        sh(f"mrc-plan write {folder} --hosts 3 --leaves 2 --spines 2 --planes 2")
        for name in "cabling.csv", "hosts/h2.ip", "hosts/h2.mrc", "switches/p1leaf0.ip":
            assert effect(pathlib.Path(folder, name)) == effect(PLAN / name), name
        old, new = (set(values(json.loads(pathlib.Path(top, "switches/p1leaf0.json").read_text()),
                               "")) for top in (PLAN, folder))
        assert old <= new, old - new


def perf_json(lab):
    addresses = f"{lab.h0.address} {lab.h1.address}"
    server = spawn("ip netns exec h1 mrc-perf server --json --runs 2")
    rank = spawn(f"ip netns exec h1 mrc-perf allreduce {addresses} --rank 1 -p 7472 --size 1k")
    lines = []
    for test in (f"bw {lab.h1.address} --bytes 64k --series 1ms", f"lat {lab.h1.address} --count 3",
                 f"allreduce {addresses} --rank 0 -p 7472 --size 1k"):
        lines += shape(json.loads(sh(f"ip netns exec h0 mrc-perf {test} --json")),
                       f"mrc-perf {test.split()[0]} ")
    assert rank.wait(PATIENCE) == 0
    return lines + shape(json.loads(server.stdout.readline()), "mrc-perf server ")


def monitor_json(host):
    monitor = spawn(f"ip-mrc -n {host.name} -j -t monitor denial")

    def heard():
        host.mrc("denial add usid 1")
        host.mrc("denial delete usid 1")
        return select.select([monitor.stdout], [], [], 0.1)[0]
    wait_for(heard)
    return shape(json.loads(monitor.stdout.readline()), "ip-mrc monitor ")


def metrics(host):
    with inside(host.name):
        connection = http.client.HTTPConnection("127.0.0.1", 9971, PATIENCE)
        connection.request("GET", "/metrics")
    with connection.getresponse() as response:
        text = response.read().decode()
    return [f"metric {name} {label}" for name, labels in re.findall(r"^(\w+)(\S*)", text, re.M)
            for label in re.findall(r'(\w+)="', labels) or ["-"]]


def json_and_metrics():
    lab = Lab(planes=2, daemons=True)
    h0, peer = lab.h0, lab.h1.address
    lines = shape(json.loads(sh("mrc-plan size --radix 512 --json")), "mrc-plan size ")
    lines += perf_json(lab) + monitor_json(h0)

    StreamFlow(h0, lab.h1, addresses=(h0.address, peer)).transfer(64 * KIB)
    sh("ip-mrc -n h0 -batch -", [
        "profile add 7 type structured entropy 0xc000",
        "profile add 8 type srv6 sid 5f00:0:1:2:3:4:5:6 segment 5f00:0:7::",
        "profile add 9 type srv6 entry plane 0 entropy 1 sid 5f00:0:1:: segment 5f00:0:2::",
        "cc add 9 base-rtt 1us target-delay 1us qa-threshold 1us adjust-period 1us adjust-bytes 1k "
        "max-cwnd 1m fi 1k eta 1k fi-scale 1 gamma 1 max-md-jump 1 qa-gate 1 disable-qa owner me",
        "denial add plane 0 usid 1 next-usid 2 sid 5f00:: entropy 1 profile 9 peer fd00::/16 "
        "owner me reason why"])
    for words in ("dev", "plane", "route", "profile", "cc", "denial", "ev", "conn", "stats",
                  f"ping {peer}", f"trace {peer}", "doctor"):
        lines += shape(h0.mrc(words), f"ip-mrc {words.split()[0]} ")

    lab.fail("link p0leaf0 p0spine1")
    wait_for(lambda: h0.mrc("health")[0]["faults"], 0.1)
    h0.mrc("drain switch p1spine0")
    lines += shape(h0.mrc("drain"), "ip-mrc drain ")
    keeps("json", lines + shape(h0.mrc("health"), "ip-mrc health "))
    keeps("metrics", metrics(h0))


def main():
    check("the kernel's headers keep their constants and layouts, for 32 bits too", kernel_headers)
    check("libmrc keeps its symbols, prototypes, constants and layouts", library)
    check("the NCCL plug-in and the verbs library keep their symbols", plugins)
    check("netlink attributes keep their types", netlink_types)
    check("socket options keep their defaults", socket_defaults)
    check("a missing profile has an error of its own", missing_profile_has_its_own_error)
    check("the fallback mode refuses the options of protection", fallback_promises_no_protection)
    check("commands keep their keywords and options", command_lines)
    check("JSON and metrics keep their names and types", json_and_metrics)
    check("a stored configuration file keeps its meaning", stored_configuration)
    for form in "toml", "mrc":
        check(f"a stored plan's .{form} file gives the same paths", stored_plan, form)
    check("the same numbers give the same plan", same_numbers_give_the_same_plan)


run(main)
