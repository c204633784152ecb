# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""TAP output, clean-up and patience."""

import contextlib
import os
import sys
import time
import traceback

from .project import set_environment

KSFT_SKIP = 4

VIRTUAL_TIME = os.environ.get("MRC_GUEST", "").startswith("timed")
DEBUG_KERNEL = os.environ.get("MRC_GUEST", "").endswith("debug")
# How many seconds anything may take before it counts as stuck.
PATIENCE = 5 if VIRTUAL_TIME else 60

LONG = bool(os.environ.get("MRC_LONG"))
# Values for check()'s `skip`: None where the case can run, and otherwise the reason.
UNLESS_LONG = None if LONG else "is slow; set MRC_LONG=1"
SLOW_IF_EMULATED = None if VIRTUAL_TIME else UNLESS_LONG
UNLESS_VIRTUAL_TIME = None if VIRTUAL_TIME else "needs virtual time"
UNLESS_REAL_TIME = "needs real time" if VIRTUAL_TIME else None

_scopes = []
_results = []


def defer(function, *args):
    """Calls the function when the current case, or else the innermost scope, ends."""
    _scopes[-1].callback(function, *args)


@contextlib.contextmanager
def scope():
    try:
        with contextlib.ExitStack() as stack:
            _scopes.append(stack)
            yield
    finally:
        _scopes.pop()


def note(text):
    for line in text.splitlines():
        print("#", line, flush=True)


class Skip(Exception):
    """Raised by a case that finds that it cannot run here. The argument is the reason."""


def check(name, case, *args, skip=None, **kwargs):
    """Runs one case, which fails by raising. If `skip` is a reason, prints SKIP instead.

    MRC_CASE selects cases by part of their name.
    """
    if os.environ.get("MRC_CASE", "") not in name:
        return
    passed = True
    try:
        if not skip:
            with scope():
                case(*args, **kwargs)
    except Skip as reason:
        skip = str(reason)
    except Exception:
        note(traceback.format_exc())
        passed = False
    _results.append(passed)
    print("ok" if passed else "not ok", len(_results), name + (f" # SKIP {skip}" if skip else ""),
          flush=True)


def in_child(function):
    """Runs part of a case in a process of its own."""
    if not (child := os.fork()):
        try:
            with scope():
                function()
            os._exit(0)
        except BaseException as error:
            print("#", repr(error), flush=True)
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def wait_for(condition, step=0.001):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"still not so after {PATIENCE} s"
        time.sleep(step if VIRTUAL_TIME else max(step, 0.02))


@contextlib.contextmanager
def raises(*numbers):
    """The body must fail with one of these errno values."""
    try:
        yield
    except OSError as error:
        if error.errno not in numbers:
            raise
    else:
        raise AssertionError(f"expected: {os.strerror(numbers[0])}")


def report(main):
    print("TAP version 13", flush=True)
    with scope():
        main()
    print(f"1..{len(_results)}")
    sys.exit(0 if all(_results) else 1)


def run(main, skip=None):
    """Runs a test of the module. If `skip` is a reason, skips the whole test instead."""
    if os.geteuid() != 0 or not os.path.isdir("/sys/module/mrc"):
        skip = "needs root and the mrc module; scripts/vm gives both"
    if skip:
        print(f"TAP version 13\n1..0 # SKIP {skip}")
        sys.exit(KSFT_SKIP)
    set_environment()
    report(main)
