# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs a module of this package in a guest."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .lab import Json

SCRIPTS = Path(__file__).resolve().parent.parent
BUILD = SCRIPTS.parent / "build"
NATIVE_OBJECTS = BUILD / "kernel" / "native" / "kernel"
# Apart from the other modules, which every guest loads as it boots.
CEILING = BUILD / "kernel" / "ceiling"


def progress(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def build(kernel: str) -> None:
    subprocess.run([SCRIPTS / "modules", kernel], check=True, stdout=sys.stderr)


def build_ceiling() -> None:
    """After build("native"), which puts the headers in place."""
    CEILING.mkdir(exist_ok=True)
    for source in (SCRIPTS / "benchmarks" / "ceiling").iterdir():
        (CEILING / source.name).unlink(missing_ok=True)
        (CEILING / source.name).symlink_to(source)
    subprocess.run(["make", "-s", "-C", BUILD / "kernel" / "native.headers", f"M={CEILING}",
                    f"MO={CEILING}", "ARCH=um", "W=1"], check=True, stdout=sys.stderr)


def run_in_guest(kernel: str, module: str, *arguments: str, starved: bool = False,
                 processors: int = 0, wrapper: Sequence[str] = ()) -> Json:
    """Returns the JSON that the module prints, or an object that holds only "error"."""
    pinning = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))] if starved else []
    settings = {"MRC_BUILD": ""} | ({"MRC_CPUS": str(processors)} if processors else {})
    done = subprocess.run(
        [*wrapper, *pinning, str(SCRIPTS / "vm"), "--kernel", kernel, "--memory", "3G", "--",
         sys.executable, "-BSm", f"{__package__}.{module}", *arguments],
        cwd=SCRIPTS, env=os.environ | settings, stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        return {"error": f"the guest ended with status {done.returncode}"}
    record: Json = json.loads(done.stdout)
    return record
