#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: stock
"""The manual's commands switch real units on and off. rclone, a Go program, serves and fetches.

systemd is the first process of a PID namespace on h1, and starts nothing but these units.
"""

import hashlib
import os
import pathlib
import random
import shutil
import subprocess
import tempfile
import time

from mrctest.flows import MIB
from mrctest.inet import connect, reason_of
from mrctest.lab import Lab, sh
from mrctest.manual import commands, type_in
from mrctest.tap import check, defer, note, run, wait_for

SYSTEMD = "/lib/systemd/systemd"
CGROUP = pathlib.Path("/sys/fs/cgroup/mrc-systemd")
UNITS = pathlib.Path("/etc/systemd/system")
SERVED = pathlib.Path("/var/lib/mrc-files")
DATA = random.Random(1).randbytes(24 * MIB)
SILENCED = 3

TEXTS = {
    "idle.target": "",
    "files.service": f"""[Service]
ExecStart=rclone serve http --addr :8080 {SERVED}
User=nobody
RestrictAddressFamilies=AF_INET AF_INET6 AF_UNIX
ProtectSystem=strict
ProtectControlGroups=yes""",
    "echo.socket": "[Socket]\nListenStream=7\nAccept=yes",
    "echo@.service": "[Service]\nExecStart=cat\nStandardInput=socket",
}


def boot():
    """Returns what to put before a command to run it beside systemd."""
    for name, text in TEXTS.items():
        (UNITS / name).write_text(f"[Unit]\nDefaultDependencies=no\n{text}\n")
    pathlib.Path("/usr/local/bin/ip-mrc").symlink_to(shutil.which("ip-mrc"))
    CGROUP.mkdir()
    # This mounts /sys/fs/bpf, which systemd does only on a real host.
    sh("ip-mrc cgroup")
    outer = subprocess.Popen(
        ["nsenter", "--net=/run/netns/h1", "unshare", "--pid", "--mount-proc", "--uts",
         "--kill-child", SYSTEMD, "--unit=idle.target", "--log-target=null", "--show-status=no"],
        env={"container": "test", "PATH": os.environ["PATH"]},
        preexec_fn=lambda: (CGROUP / "cgroup.procs").write_text("0"))
    defer(outer.wait)
    defer(outer.kill)
    wait_for(pathlib.Path("/run/systemd/private").exists)
    return ["nsenter", "--all", "--target", sh(f"pgrep -P {outer.pid}").strip()]


def follow(section, beside):
    for command in commands("services", section):
        type_in(command, before=beside)


def await_server(port):
    wait_for(lambda: sh(f"ss -N h1 -Hltn sport = :{port}"))


def transport_to(lab, port):
    await_server(port)
    return reason_of(connect(lab.h0, lab.h1.address, port))


def service_is_switched(lab, beside):
    sh(" ".join(beside) + " systemctl start files.service echo.socket")
    assert transport_to(lab, 8080) == "no-listener"
    follow("A service", beside)
    assert transport_to(lab, 8080) == "none"
    server = sh("pgrep -x rclone").strip()
    assert "libmrc" not in pathlib.Path(f"/proc/{server}/maps").read_text()


def fetch(lab, command, silence):
    """Returns the bytes that each plane carried."""
    def sent():
        return [plane["tx_bytes"] for plane in lab.h1.mrc("stats")[0]["planes"]]

    before, counted = sent(), lab.h1.count()
    with tempfile.TemporaryDirectory() as folder:
        with subprocess.Popen(["nsenter", "--net=/run/netns/h0", "sh", "-c", command], cwd=folder,
                              stderr=subprocess.PIPE) as client:
            while silence and client.poll() is None and counted()["tx-write-bytes"] < 2 * MIB:
                time.sleep(0.1)
            if silence:
                lab.fail(f"plane {SILENCED}")
            errors = client.communicate()[1]
        assert client.returncode == 0, errors
        copy = pathlib.Path(folder, "data").read_bytes()
    assert hashlib.sha256(copy).digest() == hashlib.sha256(DATA).digest()
    assert counted()["tx-write-bytes"] >= len(DATA) and not counted()["fallback-tcp-client"]
    shares = [now - then for now, then in zip(sent(), before)]
    note(f"bytes on each plane: {shares}; {counted()['retransmits']} writes resent")
    return shares


def manuals_command(lab):
    command, = commands("services", "Moving files")
    return command.text.replace("fd00::2", str(lab.h1.address))


def go_client_under_mrc_run(lab):
    assert min(fetch(lab, manuals_command(lab), False)) > len(DATA) / 40


def go_client_in_a_cgroup(lab):
    cgroup = CGROUP.with_name("mrc-client")
    cgroup.mkdir()
    defer(cgroup.rmdir)
    sh(f"ip-mrc cgroup add {cgroup}")
    client = manuals_command(lab).removeprefix("mrc-run --strict")
    shares = fetch(lab, f"echo 0 >{cgroup}/cgroup.procs && exec {client} --bwlimit 1M", True)
    assert 0 < shares.pop(SILENCED) < min(shares) * 0.75


def socket_is_switched(lab, beside):
    assert transport_to(lab, 7) == "no-listener"
    follow("Socket activation", beside)
    client = connect(lab.h0, lab.h1.address, 7, strict=True)
    client.settimeout(60)
    client.send(b"hello")
    assert client.recv(16) == b"hello"


def service_is_switched_back(lab, beside):
    follow("Switching back", beside)
    assert transport_to(lab, 8080) == "no-listener"
    assert "files.service" not in sh("ip-mrc cgroup")


def main():
    SERVED.mkdir()
    (SERVED / "data").write_bytes(DATA)
    lab = Lab("--direct")
    defer(sh, "ip-mrc cgroup flush")
    beside = boot()
    check("a drop-in switches a confined Go service, with no preload",
          service_is_switched, lab, beside)
    check("a Go client under mrc-run fetches over every plane", go_client_under_mrc_run, lab)
    check("one in a switched cgroup outlives a silent plane", go_client_in_a_cgroup, lab)
    check("a drop-in switches a socket unit", socket_is_switched, lab, beside)
    check("removing the drop-in switches the service back", service_is_switched_back, lab, beside)


READY = shutil.which("rclone") and os.path.exists(SYSTEMD)
run(main, skip=None if READY and "MRC_GUEST" in os.environ else
    "needs rclone, systemd, and a guest whose /etc it may change")
