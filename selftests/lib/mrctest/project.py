# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where the files and programs are that tests use, in the source tree and once installed."""

import os
import pathlib
import subprocess

SELFTESTS = pathlib.Path(__file__).resolve().parents[2]
# The files of the project that tests read: links in the source tree, and copies once installed.
PROJECT = SELFTESTS / "lib/project"


def set_environment():
    """The same as lib.sh does for a shell test."""
    build = SELFTESTS / "build"
    if build.is_dir():
        os.environ["PATH"] = f"{build}/bin:{os.environ['PATH']}"
        os.environ["TC_LIB_DIR"] = f"{build}/lib/tc"
        if subprocess.run(["ip", "mrc", "dev"], capture_output=True).returncode:
            os.environ["PATH"] = f"{PROJECT}/userspace/ip-mrc/iproute2:{os.environ['PATH']}"
    if os.environ.get("LD_PRELOAD", "").endswith("/libstdbuf.so"):
        del os.environ["LD_PRELOAD"]
