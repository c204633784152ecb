#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""libmrc-verbs.so serves the programs that open a verbs library and look its calls up."""

import ctypes
import errno
import os
import re
import tempfile
from ctypes import byref, c_char_p, c_int, c_uint64, c_void_p

from mrctest.lab import Lab, sh
from mrctest.nccl import Rank, library_path
from mrctest.tap import check, run

# What NCCL 2.30 asks dlvsym() for, and what MSCCL++ asks dlsym() for besides.
NCCL = dict.fromkeys("""
    get_device_list free_device_list get_device_name open_device close_device get_async_event
    ack_async_event query_device query_port query_gid query_qp alloc_pd dealloc_pd reg_mr dereg_mr
    create_cq destroy_cq create_qp modify_qp destroy_qp fork_init event_type_str
    """.split(), "1.1") | {"reg_mr_iova2": "1.8", "query_ece": "1.10", "set_ece": "1.10",
                           "reg_dmabuf_mr": "1.12", "query_port_speed": "1.16"}
MSCCLPP = ["wc_status_str"]


def ours():
    return library_path().with_name("libmrc-verbs.so")


def default_versions(path):
    return dict(re.findall(r"^(_?ibv_\w+)@@(IBVERBS_[\d.]+)$",
                           sh(f"nm -Dj --defined-only {path}"), re.M))


def versions_are_those_of_libibverbs():
    real = default_versions(re.search(r"libibverbs.so.1 .*=> (\S+)", sh("ldconfig -p"))[1])
    names = [line.partition("@")[0] for line in sh(f"nm -Dj --defined-only {ours()}").split()]
    own = default_versions(ours())
    assert {name: own.get(name) for name in names if name in real} == \
        {name: real[name] for name in names if name in real}
    others = [name for name in names if not re.match(r"_?ibv_|mrc_verbs_|IBVERBS_", name)]
    assert others == ["__realpath_chk", "realpath"], others


def use_as_nccl_does(path):
    def call(name, *arguments, result=c_int):
        return ctypes.CFUNCTYPE(result, use_errno=True)(found[name])(*arguments)

    def make(name, *arguments):
        made = call(name, *arguments, result=c_void_p)
        assert made, name
        return c_void_p(made)

    library, libc = ctypes.CDLL(path, os.RTLD_NOW), ctypes.CDLL(None)
    libc.dlvsym.restype = c_void_p
    found = {name: libc.dlvsym(c_void_p(library._handle), f"ibv_{name}".encode(),
                               f"IBVERBS_{version}".encode()) for name, version in NCCL.items()}
    assert all(found.values()) and all(hasattr(library, f"ibv_{name}") for name in MSCCLPP), found

    count, speed, memory = c_int(), c_uint64(), ctypes.create_string_buffer(4096)
    assert call("fork_init") == 0
    devices = make("get_device_list", byref(count))
    device = c_void_p.from_address(devices.value)
    assert (count.value, call("get_device_name", device, result=c_char_p)) == (1, b"mrc0")
    context = make("open_device", device)
    assert (call("query_port_speed", context, 1, byref(speed)), speed.value) == (0, 20)
    pd, cq = make("alloc_pd", context), make("create_cq", context, 8, None, None, 0)
    mr = make("reg_mr", pd, memory, 4096, 3)
    assert not call("reg_dmabuf_mr", pd, 0, 0, 0, -1, 0, result=c_void_p)
    assert ctypes.get_errno() == errno.EOPNOTSUPP

    # struct ibv_qp_init_attr, for an RC queue pair with 4 requests of 1 entry each way
    attributes = (c_uint64 * 8)(0, cq.value, cq.value, 0, 4 << 32 | 4, 1 << 32 | 1, 2 << 32)
    qp = make("create_qp", pd, attributes)
    assert call("query_ece", qp, memory) == errno.EOPNOTSUPP
    assert call("event_type_str", 1, result=c_char_p) == b"local work queue catastrophic error"
    for name, made in (("destroy_qp", qp), ("dereg_mr", mr), ("destroy_cq", cq), ("dealloc_pd", pd),
                       ("close_device", context)):
        assert call(name, made) == 0
    call("free_device_list", devices)


def loads(lab, name):
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(ours(), f"{folder}/{name}")
        Rank(lab.h0, use_as_nccl_does, f"{folder}/{name}").result()


def device_link_resolves():
    script = """import ctypes
resolve = ctypes.CDLL(None).realpath
resolve.restype = ctypes.c_char_p
for path in "mrc0/device", "mrc0/device/..", "mrc0/devices", "mrc1/device", "../../../proc/.":
    print(resolve(f"/sys/class/infiniband/{path}".replace("infiniband/../", "").encode(), None))"""
    assert sh("ip netns exec h0 mrc-run /usr/bin/python3 -S -", [script]).split() == \
        ["b'/sys/devices/virtual/net'", "b'/sys/devices/virtual'", "None", "None", "b'/proc'"]


def main():
    lab = Lab("--direct", planes=2)
    check("each call has its version in libibverbs", versions_are_those_of_libibverbs)
    check("NCCL finds every call, and they work with no preload", loads, lab, "libmrc-verbs.so")
    check("the library may go by libibverbs' own name", loads, lab, "libibverbs.so")
    check("under mrc-run, the device's link in /sys resolves", device_link_resolves)


run(main)
