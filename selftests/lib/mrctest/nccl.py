# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Loads and calls a network plug-in as NCCL does. The declarations share nothing with its own.

The plug-in keeps state for the whole process, so each rank is a process of its own.
"""

import contextlib
import ctypes
import mmap
import multiprocessing
import os
import pathlib
import shutil
import time
import traceback
from ctypes import (byref, c_char_p, c_float, c_int, c_int16, c_size_t, c_uint64, c_ulong,
                    c_void_p)

from .libc import inside
from .tap import PATIENCE, VIRTUAL_TIME, defer

VERSIONS = range(8, 13)
SYSTEM_ERROR, INTERNAL_ERROR, INVALID_USAGE, REMOTE_ERROR = 2, 3, 5, 6
HOST_MEMORY, GPU_MEMORY = 1, 2
WARN = 2
MAX_REQUESTS = 32
OPTIONAL_COMPLETION = 1

CALLS = ("init devices getProperties listen connect accept regMr regMrDmaBuf deregMr isend irecv "
         "iflush test closeSend closeRecv closeListen getDeviceMr irecvConsumed").split()
# The plug-in's format has just two strings.
Logger = ctypes.CFUNCTYPE(None, c_int, c_ulong, c_char_p, c_int, c_char_p, c_char_p, c_char_p)


class Failed(Exception):
    """The arguments are the result, and what the plug-in logged."""


def structure(fields):
    return type("Structure", (ctypes.Structure,), {"_fields_": [
        (name, kind) for names, kind, present in fields if present for name in names.split()]})


def properties_type(version):
    return structure([
        ("name pciPath", c_char_p, True), ("guid", c_uint64, True),
        ("ptrSupport regIsGlobal", c_int, True), ("forceFlush", c_int, version >= 9),
        ("speed port", c_int, True), ("latency", c_float, True),
        ("maxComms maxRecvs netDeviceType netDeviceVersion", c_int, True),
        ("ndevs", c_int, version >= 9), ("devs", c_int * (8 if version >= 12 else 4), version >= 9),
        ("maxP2pBytes maxCollBytes", c_size_t, version >= 9),
        ("maxMultiRequestSize", c_int, version >= 11), ("railId planeId", c_int16, version >= 12),
        ("guard", c_uint64, True)])


def library_path(prefix="nccl"):
    return pathlib.Path(shutil.which("mrc-run")).parents[1] / f"lib/lib{prefix}-net-mrc.so"


def poll(attempt, patience=PATIENCE):
    """Returns the first result that is not None."""
    deadline, nap = time.monotonic() + patience, 1e-5 if VIRTUAL_TIME else 1e-3
    while (result := attempt()) is None:
        assert time.monotonic() < deadline, f"no progress in {patience} s"
        time.sleep(nap)
        nap = min(2 * nap, 0.02)
    return result


class Buffer:
    def __init__(self, net, memory, comm=None):
        """`memory` is an mmap, or the size of a new one."""
        self.memory = memory if isinstance(memory, mmap.mmap) else \
            mmap.mmap(-1, memory, mmap.MAP_PRIVATE)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        self.handle = net.register(comm, self.address, len(self.memory))


class Net:
    def __init__(self, version=VERSIONS[-1], library=None):
        names = CALLS + ["makeVDevice"] * (version >= 9) + \
            ["finalize", "setNetAttr"] * (version >= 11)
        table = structure([("name", c_char_p, True), (" ".join(names), c_void_p, True)])
        self.version, self.warnings = version, []
        self.table = table.in_dll(ctypes.CDLL(library or library_path(), os.RTLD_NOW),
                                  f"ncclNetPlugin_v{version}")
        self.size_type = c_int if version == 8 else c_size_t
        self.profile = [None] * (version >= 10)
        self.logger = Logger(self.log)
        self.config = c_int(-1)
        self.context = [c_void_p()] * (version >= 11)
        communicator = [byref(*self.context), c_uint64(7), byref(self.config)] \
            if self.context else []
        self.call("init", *communicator, self.logger, *self.profile)

    def log(self, level, subsystems, file, line, form, *texts):
        if level == WARN:
            self.warnings.append((form % texts).decode())

    def call(self, name, *arguments):
        if result := ctypes.CFUNCTYPE(c_int)(getattr(self.table, name))(*arguments):
            raise Failed(result, self.warnings[-1])

    def make(self, name, *arguments, after=(), preset=None):
        """For a call that returns a pointer through an argument. None stands for null."""
        made = c_void_p(preset)
        self.call(name, *arguments, byref(made), *after)
        return made if made.value else None

    def properties(self):
        count = c_int()
        self.call("devices", byref(count))
        found = [properties_type(self.version)(guard=99) for _ in range(count.value)]
        for device, each in enumerate(found):
            self.call("getProperties", device, byref(each))
            assert each.guard == 99
        return found

    def listen(self, device=0):
        handle = ctypes.create_string_buffer(b"\xff" * 128, 128)
        return self.make("listen", *self.context, device, handle), handle.raw

    def connecting(self, handle, device=0):
        """Returns a function that makes one call."""
        kept = ctypes.create_string_buffer(handle, 128)
        config = [byref(self.config)] * (self.version == 10)
        return lambda: self.make("connect", *self.context, device, *config, kept,
                                 after=[byref(c_void_p())])

    def accept(self, listener):
        return self.make("accept", listener, after=[byref(c_void_p())])

    def pair(self):
        """A connection from this process to itself."""
        listener, handle = self.listen()
        ends = poll(self.connecting(handle)), poll(lambda: self.accept(listener))
        self.call("closeListen", listener)
        return ends

    def register(self, comm, address, size, kind=HOST_MEMORY):
        return self.make("regMr", comm, c_void_p(address), c_size_t(size), kind)

    def isend(self, comm, buffer, offset, size, tag=0):
        return self.make("isend", comm, c_void_p(buffer.address + offset), self.size_type(size),
                         tag, buffer.handle, *self.profile)

    def irecv(self, comm, *parts, preset=None):
        """Each part is a buffer, an offset, a size and a tag."""
        def array(kind, values):
            return (kind * len(parts))(*values)

        buffers, offsets, sizes, tags = zip(*parts)
        return self.make(
            "irecv", comm, len(parts),
            array(c_void_p, (buffer.address + offset for buffer, offset in zip(buffers, offsets))),
            array(self.size_type, sizes), array(c_int, tags),
            array(c_void_p, (buffer.handle for buffer in buffers)), *self.profile, preset=preset)

    def test(self, request):
        """The sizes, once the request has ended."""
        done, sizes = c_int(), (c_int * 9)(*[-1] * 9)
        self.call("test", request, byref(done), sizes)
        return [size for size in sizes if size >= 0] if done.value else None

    def wait(self, request, patience=PATIENCE):
        return poll(lambda: self.test(request), patience)

    def send(self, *arguments):
        """Returns the request, once there is one."""
        return poll(lambda: self.isend(*arguments))


@contextlib.contextmanager
def fails(result, text):
    try:
        yield
    except Failed as failure:
        assert failure.args[0] == result and text in failure.args[1], failure
    else:
        raise AssertionError(f"expected: {text}")


class Rank:
    """Runs `function(*arguments)` in a process on `host`, which the current scope ends."""

    def __init__(self, host, function, *arguments):
        def main():
            try:
                with inside(host.name):
                    theirs.send((True, function(*arguments)))
            except BaseException:
                theirs.send((False, traceback.format_exc()))

        self.pipe, theirs = multiprocessing.Pipe(False)
        self.process = multiprocessing.Process(target=main)
        self.process.start()
        theirs.close()
        defer(self.process.join)
        defer(self.process.kill)

    def result(self):
        passed, value = self.pipe.recv()
        assert passed, value
        return value
