#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: stock
"""The manual's commands give a pod an mrc0, through cnitool, the macvlan plug-in and mrc-cni.

    pod -- macvlans of h0 ==== two cables ==== h1
"""

import ipaddress
import json
import os
import pathlib
import shutil
import subprocess
import types

from mrctest.inet import connect, exchange, listen, reason_of
from mrctest.lab import sh
from mrctest.manual import commands, type_in
from mrctest.tap import check, defer, run

PLUGINS = pathlib.Path("/usr/lib/cni")
STANDARD = pathlib.Path(os.environ.get("MRC_CNI_PLUGINS", PLUGINS))
LEASES = pathlib.Path("/var/lib/cni/networks/fabric")
FAR = types.SimpleNamespace(name="h1", address=ipaddress.ip_address("10.9.0.200"))
POD = types.SimpleNamespace(name="pod", address=ipaddress.ip_address("10.9.0.2"))


def set_up():
    PLUGINS.mkdir(exist_ok=True)
    for plugin in STANDARD / "macvlan", STANDARD / "host-local", shutil.which("mrc-cni"):
        link = PLUGINS / os.path.basename(plugin)
        if not link.exists():
            link.symlink_to(plugin)
            defer(link.unlink)

    sh("mrc-lab up --direct --planes 2 --ipv4 --no-mrcd")
    defer(sh, "mrc-lab down")
    sh("ip -n h0 link delete mrc0")
    sh(f"ip -n h1 address add {FAR.address}/24 dev mrc0")
    sh("ip netns add pod")
    defer(sh, "ip netns delete pod")


def cnitool(verb):
    return subprocess.run(["nsenter", "--net=/run/netns/h0", "cnitool", verb, "fabric",
                           "/run/netns/pod"], text=True, capture_output=True,
                          env=os.environ | {"CNI_PATH": str(PLUGINS), "CNI_IFNAME": "mrc0"})


def leases():
    return [path.name for path in LEASES.glob("10.*")]


def pod_reaches_a_host():
    for command in commands("services", "A container"):
        type_in(command)
    listener = listen(FAR, strict=True)
    client = connect(POD, FAR.address, listener)
    server = exchange(client, listener)
    assert (reason_of(client), server.getpeername()[0]) == ("none", str(POD.address))
    for _ in range(64):
        client.sendall(bytes(1024))
        assert server.recv(1024) == bytes(1024)
    conn, = json.loads(sh("ip-mrc -n pod -j conn"))
    assert all(conn["plane_packets"][:2]), conn


def check_finds_a_lost_plane():
    assert cnitool("check").returncode == 0
    sh("ip -n pod link set net1 nomaster")
    assert "net1 is not a plane of mrc0" in cnitool("check").stderr


def delete_leaves_nothing():
    assert leases() == [str(POD.address)]
    for _ in range(2):
        assert cnitool("del").returncode == 0
    assert not leases() and "mrc0" not in sh("ip -n pod link")


def refuses(cause, text=None, **changes):
    config = json.loads(pathlib.Path("/etc/cni/net.d/fabric.conf").read_text()) | changes
    result = subprocess.run("mrc-cni", input=text or json.dumps(config), text=True,
                            capture_output=True, env=os.environ | {
                                "CNI_COMMAND": "ADD", "CNI_CONTAINERID": "c", "CNI_IFNAME": "mrc0",
                                "CNI_NETNS": "/run/netns/pod", "CNI_PATH": str(PLUGINS)})
    assert result.returncode == 1 and cause in json.loads(result.stdout)["msg"], result
    assert not leases() and "mrc0" not in sh("ip -n pod link")


def errors_name_their_cause():
    refuses("parse error at line 1", text="{planes")
    refuses('"cniVersion" must be', cniVersion="0.1.0")
    refuses('"planes" must list', planes="net0")
    refuses('plane 1: "gw" is neither', planes=["net0", {"link": "net1", "gw": "fe80::1"}])
    refuses('no interface "net7"', planes=["net0", "net7"])
    refuses("must be an Ethernet interface", planes=["net0", "lo"])
    refuses('no plug-in "absent"', ipam={"type": "absent"})
    refuses("host-local: ", ipam={"type": "host-local"})


def main():
    set_up()
    check("a pod on macvlans reaches a host by MRC, over both planes", pod_reaches_a_host)
    check("CHECK finds a plane that has left", check_finds_a_lost_plane)
    check("DEL removes the device and frees its address", delete_leaves_nothing)
    check("a failed ADD names its cause, and leaves nothing", errors_name_their_cause)


READY = shutil.which("cnitool") and (STANDARD / "macvlan").exists()
run(main, skip=None if READY and "MRC_GUEST" in os.environ else
    "needs cnitool, the standard CNI plug-ins, and a guest whose /etc it may change")
