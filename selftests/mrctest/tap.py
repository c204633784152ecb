# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""TAP output, clean-up and patience."""

import contextlib
import os
import sys
import time
import traceback

KSFT_SKIP = 4

VIRTUAL_TIME = os.environ.get("MRC_GUEST") == "timed"
# How many seconds anything may take before it counts as stuck.
PATIENCE = 5 if VIRTUAL_TIME else 60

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


def check(name, case, *args, **kwargs):
    """Runs one case, which fails by raising. MRC_CASE selects cases by part of their name."""
    if os.environ.get("MRC_CASE", "") not in name:
        return
    try:
        with scope():
            case(*args, **kwargs)
        _results.append(True)
    except Exception:
        note(traceback.format_exc())
        _results.append(False)
    print("ok" if _results[-1] else "not ok", len(_results), name, flush=True)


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


def run(main):
    if os.geteuid() != 0 or not os.path.isdir("/sys/module/mrc"):
        print("TAP version 13\n1..0 # SKIP needs root and the mrc module; scripts/vm gives both")
        sys.exit(KSFT_SKIP)
    report(main)
