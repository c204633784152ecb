# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Servers under QEMU. Each has a disk and two ports, and sees nothing of the host."""

import base64
import re
import socket
import subprocess
import time

from mrctest.tap import note

# Seconds for a boot or a command; an emulated DKMS build on a busy host is the slowest.
PATIENCE = 3600

# The last three spare the emulator much of the work of starting a process.
_ARGUMENTS = "root=/dev/nvme0n1 rootwait rw net.ifnames=0 norandmaps init_on_alloc=0 audit=0"
_WARNING = re.compile(r"WARNING:|BUG:|Oops|Call Trace:|Kernel panic")


class Server:
    def __init__(self, name, folder, qemu, arguments, cables):
        """`qemu` is the start of its command, and `arguments` of the kernel's command line."""
        self.name = name
        self._disk = folder / f"{name}.img"
        self._kernel = folder / f"{name}.vmlinuz"
        self._console = folder / f"{name}.console"
        self._qemu = qemu
        self._arguments = arguments
        self._cables = cables
        self._process = None

    def _ports(self):
        # eth0 stands for the management port, and leads nowhere.
        backends = ["hubport,hubid=0"] + [f"socket,fd={end.fileno()}" for end in self._cables]
        for n, backend in enumerate(backends):
            mac = f"52:54:00:00:0{self.name[-1]}:0{n}"
            yield from ["-netdev", f"{backend},id=eth{n}",
                        "-device", f"virtio-net-pci,netdev=eth{n},mac={mac},romfile="]

    def _load_kernel(self):
        """As a boot loader would: the one that Debian's /vmlinuz points to."""
        def debugfs(request):
            return subprocess.run(["debugfs", "-R", request, self._disk], check=True,
                                  capture_output=True).stdout

        target = re.search(rb'link dest: "(.*)"', debugfs("stat /vmlinuz"))[1]
        self._kernel.write_bytes(debugfs(f"cat /{target.decode()}"))

    def power_on(self):
        self._load_kernel()
        ours, theirs = socket.socketpair()
        with ours, theirs, self._console.open("ab") as console:
            self._process = subprocess.Popen(
                [*self._qemu, "-m", "1G", "-kernel", self._kernel,
                 "-append", f"{self._arguments} {_ARGUMENTS}",
                 "-drive", f"file={self._disk},format=raw,if=none,id=disk,cache=unsafe",
                 "-device", "nvme,drive=disk,serial=disk", "-device", "virtio-serial",
                 "-chardev", f"socket,id=agent,fd={theirs.fileno()}",
                 "-device", "virtserialport,chardev=agent,name=agent", *self._ports()],
                stdin=subprocess.DEVNULL, stdout=console, stderr=console,
                pass_fds=[end.fileno() for end in (theirs, *self._cables)])
            ours.settimeout(PATIENCE)
            self._agent = ours.makefile("rwb")

    def _answer(self):
        line = self._agent.readline()
        assert line, f"{self.name} stopped:\n{self._console.read_text(errors='replace')[-4000:]}"
        status, _, output = line.partition(b" ")
        return int(status), base64.b64decode(output).decode(errors="replace").strip()

    def _send(self, command):
        self._agent.write(base64.b64encode(command.encode()) + b"\n")
        self._agent.flush()

    def await_boot(self):
        self._answer()
        self.run("systemctl is-system-running --wait || { systemctl --failed; false; }")

    def run(self, command):
        """Returns the output. All commands of one boot share a shell."""
        start = time.monotonic()
        self._send(command)
        status, output = self._answer()
        note(f"{self.name}# {command}  ({time.monotonic() - start:.0f} s)\n{output}")
        assert status == 0, f"on {self.name}, this ended with status {status}: {command}"
        return output

    def shut_down(self):
        self._send("systemctl reboot")
        self._process.wait(PATIENCE)
        console = self._console.read_text(errors="replace")
        warning = _WARNING.search(console)
        assert not warning, f"{self.name}'s kernel warned:\n{console[warning.start():][:4000]}"

    def cut_power(self):
        if self._process:
            self._process.kill()
            self._process.wait()


def back_to_back(folder, qemu, arguments):
    """h0 and h1, with a cable between their eth1 and another between their eth2."""
    ends = zip(socket.socketpair(), socket.socketpair())
    return [Server(f"h{n}", folder, qemu, arguments, cables) for n, cables in enumerate(ends)]
