# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The life of an installation, by the manual's commands. Each case starts where the last ended.

usage: cases.py FOLDER SECOND-KERNEL KERNEL-ARGUMENTS QEMU...

    h0, from the packages     eth1 ------- eth1     h1, from a clone
    6.1, and later 6.12       eth2 ------- eth2     6.12
"""

import json
import pathlib
import sys

from mrctest import manual, tap
from server import back_to_back

# The names in the compiler's cache are hashes, which can spell anything.
FIND_OURS = (r"find / -xdev \( -path /root -o -path /var/cache/compiler \) -prune "
             r"-o \( -iname '*mrc*' -o -name '*_trim.*' \)")
INDEXED = "cat /lib/modules/*/modules.{dep,alias} | { grep -cw -e mrc -e sch_trim || true; }"


def follow(servers, page, *sections):
    for command in manual.commands(page, *sections):
        for server in servers:
            if command.host in ("", server.name):
                server.run(command.text)


def boot(*servers):
    for server in servers:
        server.power_on()
    for server in servers:
        server.await_boot()


def reboot(*servers):
    for server in servers:
        server.shut_down()
    boot(*servers)


def loaded(server):
    return server.run("ls /sys/module | { grep -x mrc || true; }") == "mrc"


def unit(server, name):
    return server.run(f"systemctl show --value --property {name} mrcd")


def assert_same_data():
    assert h0.run("sha256sum data") == h1.run("sha256sum data")


def copy_works():
    for server in h0, h1:
        # The ports' driver can load after mrcd has started.
        server.run("timeout 300 sh -c "
                   "'until [ $(ip-mrc plane | grep -c state.up.*mtu.4352) = 2 ]; do sleep 1; done'")
    h0.run("head -c 8M /dev/urandom >data")
    h1.run("mrc-perf server --output data &")
    report = json.loads(h0.run("mrc-perf copy data fd00::2 --wait 2min --json"))
    h1.run("wait $!")
    assert_same_data()
    assert all(report["plane_packets"][:2])


def packages_install():
    boot(h0)
    assert h0.run(f"{FIND_OURS} -print") == ""
    h0.run("apt-get update")
    for command in manual.commands("install", "Debian"):
        if command.text != "scripts/package":
            h0.run(command.text)
    assert h0.run("dkms status -k $(uname -r)").endswith(": installed")
    assert "DKMS" in h0.run("modinfo -F signer mrc")
    assert unit(h0, "ActiveState") == "inactive"
    assert not loaded(h0)


def packages_are_complete():
    for page in (manual.PAGES / "man").glob("*.rst"):
        h0.run(f"test -s /usr/share/man/man{page.stem[-1]}/{page.stem}.gz")
    h0.run("test -s /usr/lib/*/wireshark/plugins/mrc.lua")
    h0.run("mrcd --check /usr/share/doc/mrc/examples/mrcd.toml")
    assert h0.run("(source /usr/share/bash-completion/completions/ip-mrc; "
                  "COMP_LINE='ip-mrc pla' COMP_POINT=10 _ip_mrc; echo $COMPREPLY)") == "plane"
    h0.run("gcc-12 consumer.c $(pkg-config --cflags --libs libmrc) && ./a.out")


def socket_loads_module():
    assert not loaded(h0)
    h0.run("setpriv --reuid nobody --regid nogroup --clear-groups "
           "perl -e 'socket(S, 13, 1, 0) or die $!'")
    assert loaded(h0)
    h0.run("modprobe -r mrc")


def guide_copies_a_file():
    boot(h1)
    follow([h0, h1], "two-servers", "Set up", "Try it")
    h1.run("wait $!")
    assert_same_data()


def daemon_runs_confined():
    follow([h0, h1], "two-servers", "Keep it across reboots")
    assert h0.run("systemd-analyze verify --man=no mrcd.service") == ""
    status = h0.run(f"grep -E 'CapEff|Seccomp:' /proc/{unit(h0, 'MainPID')}/status")
    assert status.split() == ["CapEff:", "0000000000001000", "Seccomp:", "2"]
    assert "mrc_plane_state" in h0.run(
        r"(exec 4<>/dev/tcp/127.0.0.1/9971; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&4; "
        "grep ^mrc_plane_state <&4)")
    h0.run("sed -i 's/\"eth1\"/&, rate = \"7gbit\"/' /etc/mrc/mrcd.toml && systemctl reload mrcd")
    assert "7gbit" in h0.run("ip-mrc plane show eth1").lower()
    copy_works()


def all_works_after_reboot():
    reboot(h0, h1)
    copy_works()
    for server in h0, h1:
        assert unit(server, "NRestarts") == "0"
        assert server.run("journalctl --quiet --boot --unit mrcd --priority err") == ""


def demo_runs(server):
    server.run("head -c 4M /dev/urandom >original && ./demo original copy && cmp original copy")
    server.run("mrc-lab down")


def upgrade_keeps_device():
    daemon, device = unit(h0, "MainPID"), h0.run("cat /sys/class/net/mrc0/ifindex")
    h0.run("apt install --reinstall ./build/packages/mrc-tools_*.deb")
    assert unit(h0, "MainPID") not in ("0", daemon)
    assert h0.run("cat /sys/class/net/mrc0/ifindex") == device
    follow([h0], "install", "Upgrading")
    copy_works()


def new_kernel_gets_module():
    first = h0.run("uname -r")
    h0.run(f"apt install {second_kernel}")
    reboot(h0)
    second = h0.run("uname -r")
    assert second != first
    assert h0.run("modinfo -F vermagic mrc").split()[0] == second
    copy_works()


def purge_leaves_nothing():
    follow([h0], "install", "Removing", "Removing the packages")
    assert h0.run(f"{FIND_OURS} -print") == ""
    assert h0.run(INDEXED) == "0"
    assert "mrc" not in h0.run("dkms status; ip link; dpkg-query -Wf '${Package} '")
    assert not loaded(h0)
    h0.shut_down()


def removal_leaves_no_file():
    follow([h1], "install", "Removing", "Removing a build")
    assert h1.run(f"{FIND_OURS} ! -type d -print") == ""
    assert h1.run(INDEXED) == "0"
    h1.shut_down()


def main():
    tap.defer(h0.cut_power)
    tap.defer(h1.cut_power)
    tap.check("the packages install, and start nothing", packages_install)
    tap.check("they have the pages, plug-ins, sample and headers", packages_are_complete)
    tap.check("an ordinary user's socket loads the module", socket_loads_module)
    tap.check("the guide's commands copy a file between two servers", guide_copies_a_file)
    tap.check("mrcd adopts the device, serves and reloads under its unit", daemon_runs_confined)
    tap.check("all works after a reboot", all_works_after_reboot)
    tap.check("the demo runs from the packages", demo_runs, h0)
    tap.check("the demo runs from a clone's installation", demo_runs, h1)
    tap.check("an upgrade keeps the device, and the module reloads", upgrade_keeps_device)
    tap.check("a second kernel gets the module", new_kernel_gets_module)
    tap.check("a purge leaves nothing", purge_leaves_nothing)
    tap.check("removing a clone's installation leaves no file", removal_leaves_no_file)


if __name__ == "__main__":
    folder, second_kernel, arguments, *qemu = sys.argv[1:]
    h0, h1 = back_to_back(pathlib.Path(folder), qemu, arguments)
    tap.report(main)
