#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: debug stock 6.1
"""Each kind of memory is sent and written, or refused, as mrc-rdm(7) says; and pins come back."""

import concurrent.futures
import ctypes
import errno
import mmap
import os
import pathlib
import struct
import tempfile

from mrctest.flows import KIB, MIB, pattern
from mrctest.lab import sh
from mrctest.node import back_to_back
from mrctest.sockets import connect_queue_pairs, ioctl, memory_of
from mrctest.tap import Skip, check, defer, raises, run, scope, wait_for

SIZE = 64 * KIB
MAP_HUGETLB = 0x40000
_mmap = ctypes.CDLL(None).mmap
_mmap.restype = ctypes.c_void_p
_mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t] + [ctypes.c_int] * 3 + [ctypes.c_long]


def mapping(flags, fd=-1, protection=mmap.PROT_READ | mmap.PROT_WRITE, size=SIZE):
    """Returns its address."""
    start = _mmap(None, size, protection, flags | (mmap.MAP_ANONYMOUS if fd < 0 else 0), fd, 0)
    assert start != ctypes.c_void_p(-1).value
    defer(ctypes.CDLL(None).munmap, ctypes.c_void_p(start), ctypes.c_size_t(size))
    return start


def file_in(folder):
    file = tempfile.NamedTemporaryFile(dir=folder)
    defer(file.close)
    file.write(pattern(0, SIZE))
    file.flush()
    return file.fileno()


def file_on_disk():
    if sh("stat --file-system --format=%T .").strip() == "tmpfs":
        raise Skip("the current folder is not on a disk")
    return file_in(".")


def filled(start):
    ctypes.memmove(start, pattern(0, SIZE), SIZE)
    return start


def huge_page():
    pool = pathlib.Path("/proc/sys/vm/nr_hugepages")
    defer(pool.write_text, pool.read_text())
    pool.write_text("1")
    return filled(mapping(mmap.MAP_PRIVATE | MAP_HUGETLB, size=2 * MIB) + MIB + 1)


def transparent_huge_pages():
    """Across the boundary of two."""
    start = mapping(mmap.MAP_PRIVATE, size=6 * MIB)
    ctypes.CDLL(None).madvise(ctypes.c_void_p(start), 6 * MIB, mmap.MADV_HUGEPAGE)
    return filled(start + -start % (2 * MIB) + 2 * MIB - SIZE // 2 - 1)


def device_memory():
    try:
        device = open("/dev/mem", "r+b", buffering=0)
    except (FileNotFoundError, PermissionError) as error:
        raise Skip(f"/dev/mem: {error.strerror}") from error
    with device:
        return mapping(mmap.MAP_SHARED, device.fileno())


# How to make each kind, and whether it can be sent and written.
KINDS = {
    "private memory": (lambda: filled(mapping(mmap.MAP_PRIVATE)), True, True),
    "a huge page": (huge_page, True, True),
    "transparent huge pages": (transparent_huge_pages, True, True),
    "a shared file in tmpfs": (lambda: mapping(mmap.MAP_SHARED, file_in("/dev/shm")), True, True),
    "a private file": (lambda: mapping(mmap.MAP_PRIVATE, file_in(".")), True, True),
    "a shared file on disk": (lambda: mapping(mmap.MAP_SHARED, file_on_disk()), True, False),
    "a read-only file":
        (lambda: mapping(mmap.MAP_SHARED, file_in("/dev/shm"), mmap.PROT_READ), True, False),
    "inaccessible memory": (lambda: mapping(mmap.MAP_PRIVATE, protection=0), False, False),
    "a file's pages beyond its end":
        (lambda: mapping(mmap.MAP_SHARED, file_in("/dev/shm"), size=2 * SIZE) + 4096, False, False),
    "device memory": (device_memory, False, False),
}


def register(domain, start, writable):
    region = struct.pack("QQQI20x", start, SIZE, 0, writable)
    return struct.unpack_from("I", ioctl(domain.fd, "wr", 0x10, region)[1], 28)[0]


def pins():
    counts = dict(line.split() for line in open("/proc/vmstat"))
    return int(counts["nr_foll_pin_acquired"]) - int(counts["nr_foll_pin_released"])


def write(pair, source, target):
    pair[0].write(source, 0, SIZE, target, 0)
    assert pair[0].wait(None).error == 0


def use(near, far, make, sendable, writable):
    with scope():
        pair = connect_queue_pairs(near, far, addresses=(near.address, far.address))
        start, other = make(), memory_of(bytes(SIZE))
        if sendable:
            write(pair, register(pair[0].domain, start, False), pair[1].domain.register(other))
            assert other[:] == pattern(0, SIZE)
        else:
            with raises(errno.EFAULT):
                register(pair[0].domain, start, False)

        other[:] = pattern(1, SIZE)
        if writable:
            write(pair, pair[0].domain.register(other), register(pair[1].domain, start, True))
            assert ctypes.string_at(start, SIZE) == pattern(1, SIZE)
        else:
            with raises(errno.EFAULT):
                register(pair[1].domain, start, True)
    wait_for(lambda: pins() == 0)


def write_until_refused(qp, keys):
    """A fixed number of writes could all complete before the region goes."""
    for _ in range(16):
        qp.write(keys[0], 0, MIB, keys[1], 0)
    while not (error := qp.wait(None).error):
        qp.write(keys[0], 0, MIB, keys[1], 0)
    return error


def deregistration_races_with_packets(near, far):
    """With two processors, packets are being copied as the call is made."""
    source, target = memory_of(b"\xff" * MIB), memory_of(bytes(MIB))
    os.sched_setaffinity(0, {0})
    defer(os.sched_setaffinity, 0, range(os.cpu_count()))
    for node in near, far:
        for link in node.planes:
            sh(f"ip netns exec {node.name} tee /sys/class/net/{link}/queues/rx-0/rps_cpus",
               [f"{1 << os.cpu_count() - 1:x}"])
    for _ in range(8):
        with scope(), concurrent.futures.ThreadPoolExecutor() as threads:
            pair = connect_queue_pairs(near, far, addresses=(near.address, far.address))
            keys = pair[0].domain.register(source), pair[1].domain.register(target)
            writer = threads.submit(write_until_refused, pair[0], keys)
            wait_for(lambda: target[0])
            pair[1].domain.deregister(keys[1])
            target[:] = bytes(MIB)
            error = writer.result()
            assert target[:] == bytes(MIB)
            assert error == errno.EACCES, (error, pair[1].socket.info())


def main():
    near, far = back_to_back()
    for name, kind in KINDS.items():
        check(name, use, near, far, *kind)
    check("nothing is written once deregistration has returned, on any processor",
          deregistration_races_with_packets, near, far)


run(main)
