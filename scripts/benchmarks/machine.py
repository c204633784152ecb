# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs a module of this package in a guest."""

import json
import os
import subprocess
import sys
from pathlib import Path

from .lab import Json

SCRIPTS = Path(__file__).resolve().parent.parent


def progress(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def build(kernel: str) -> None:
    subprocess.run([SCRIPTS / "modules", kernel], check=True, stdout=sys.stderr)


def run_in_guest(kernel: str, module: str, *arguments: str, starved: bool = False) -> Json:
    """Returns the JSON that the module prints, or an object that holds only "error"."""
    pinning = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))] if starved else []
    done = subprocess.run(
        [*pinning, str(SCRIPTS / "vm"), "--kernel", kernel, "--memory", "3G", "--",
         sys.executable, "-BSm", f"{__package__}.{module}", *arguments],
        cwd=SCRIPTS, env=os.environ | {"MRC_BUILD": ""}, stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        return {"error": f"the guest ended with status {done.returncode}"}
    record: Json = json.loads(done.stdout)
    return record
