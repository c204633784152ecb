# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs clang-tidy on each C++ file of a build that has not already passed with the same input."""

import argparse
import functools
import hashlib
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Earlier versions match every check against the system's headers too, which doubles the time.
TIDY = "clang-tidy-22"


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def version() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True).split("Host CPU")[0]


def fingerprint(entry: dict[str, str]) -> str:
    """Covers all that a verdict depends on, but not where the checkout is."""
    command = shlex.split(entry["command"])
    output = command.index("-o")
    del command[output:output + 2]
    rule = subprocess.check_output([*command, "-M"], cwd=entry["directory"], text=True)
    inputs = [Path(entry["directory"], name) for name in shlex.split(rule.replace("\\\n", ""))[1:]]
    settings = [folder / ".clang-tidy" for folder in Path(entry["file"]).parents]
    inputs += [path for path in settings if path.exists()]
    text = "\n".join([version(), *command, *map(digest, inputs)])
    return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def tidy(build: Path, file: str, *options: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([TIDY, "--quiet", "-p", str(build), *options, file],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def passes(build: Path, cache: Path, entry: dict[str, str]) -> bool:
    stamp = cache / fingerprint(entry)
    if stamp.exists():
        return True
    # Leaving unused templates unparsed saves a third of the time, but that mode is not standard
    # C++, so only the ordinary one may reject a file.
    if tidy(build, entry["file"], "--extra-arg=-fdelayed-template-parsing",
            "--extra-arg=-Wno-delayed-template-parsing-in-cxx20").returncode != 0:
        result = tidy(build, entry["file"])
        if result.returncode != 0:
            print(result.stdout, flush=True)
            return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("build", type=Path)
    parser.add_argument("only", type=Path, nargs="*", help="files or folders; by default, all")
    args = parser.parse_args()

    wanted = [path.resolve() for path in args.only] or [ROOT]
    entries = {
        entry["file"]: entry
        for entry in json.loads((args.build / "compile_commands.json").read_text())
        if entry["file"].endswith(".cpp") and any(map(Path(entry["file"]).is_relative_to, wanted))
    }
    if not entries and not args.only:
        parser.error("the build has no C++ file")
    args.cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(args.jobs) as pool:
        verdicts = list(pool.map(functools.partial(passes, args.build, args.cache),
                                 entries.values()))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
