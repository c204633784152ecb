# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A fabric built by mrc-lab, and its hosts as "ip mrc" shows them."""

import collections
import ipaddress
import json
import socket
import subprocess

from .libc import inside
from .tap import VIRTUAL_TIME, defer

ALIASES = 48


def sh(command, lines=None):
    result = subprocess.run(command.split(), input="\n".join(lines or []) + "\n", text=True,
                            capture_output=True)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


class Counters(dict):
    def __sub__(self, earlier):
        return Counters({name: value - earlier[name] for name, value in self.items()})

    def __repr__(self):
        return str({name: value for name, value in self.items() if value})


class Host:
    def __init__(self, name, planes):
        self.name = name
        self.address = ipaddress.ip_address(sh(f"mrc-lab address {name}").strip())
        self.planes = [f"plane{plane}" for plane in range(planes)]
        self._aliases = None
        with inside(name):
            self.plane_of = {socket.if_nametoindex(link): n for n, link in enumerate(self.planes)}

    def new_address(self):
        """One that no host has talked to, and so has learnt nothing about."""
        if self._aliases is None:
            self._aliases = [self.address + (n << 16) for n in range(ALIASES, 0, -1)]
            sh(f"ip -n {self.name} -batch -",
               [f"address add {alias} dev mrc0 nodad preferred_lft 0" for alias in self._aliases])
        return self._aliases.pop()

    def mrc(self, words):
        output = sh(f"ip-mrc -n {self.name} -j {words}")
        return json.loads(output) if output.strip() else None

    def tc(self, *templates):
        """Runs each tc command for each plane, whose name replaces {}."""
        sh(f"tc -n {self.name} -batch -",
           [template.format(link) for template in templates for link in self.planes])

    def paths(self, peer):
        return self.mrc(f"ev show peer {peer}")

    def counters(self):
        stats = self.mrc("stats")[0]
        return Counters(stats["counters"] | {f"{plane['link']}-tx": plane["tx_packets"]
                                             for plane in stats["planes"]})

    def count(self):
        """Returns a function that tells how far each counter has moved since now."""
        before = self.counters()
        return lambda: self.counters() - before


class Lab:
    """Lasts until its scope ends. No daemon runs, so all that is tested is the kernel's doing."""

    def __init__(self, options="", planes=8, hosts=2, shape="--rate 1gbit --delay 5us"):
        # Virtual time stands still on links that take none; an emulator is slow enough as it is.
        sh(f"mrc-lab up --no-mrcd --planes {planes} --hosts {hosts} {options} "
           f"{shape if VIRTUAL_TIME else ''}")
        defer(sh, "mrc-lab down")
        self.hosts = [Host(f"h{n}", planes) for n in range(hosts)]
        self.h0, self.h1 = self.hosts[:2]

    def fail(self, target, how="", during=None):
        """Breaks the target until the scope ends, while the flow `during` keeps going."""
        defer(self.restore, target)
        command = f"mrc-lab fail {target} {how}"
        if during is None:
            sh(command)
            return
        with subprocess.Popen(command.split()) as process:
            during.run_until(lambda: process.poll() is not None)
        assert process.returncode == 0, command

    def restore(self, target):
        sh(f"mrc-lab restore {target}")

    def received(self, namespace):
        """How many packets a switch has taken in."""
        with inside(namespace), open("/proc/thread-self/net/dev") as table:
            return sum(int(row.split(":")[1].split()[1]) for row in table if ":" in row)

    def queues(self, *namespaces):
        """The sums of these switches' queue counters."""
        total = collections.Counter()
        for namespace in namespaces:
            for qdisc in json.loads(sh(f"tc -n {namespace} -s -j qdisc show")):
                total.update({key: value for key, value in qdisc.items() if type(value) is int})
        return Counters(total)
