# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The commands of a page of the manual, so that tests run what a reader would type.

They are in "code-block:: console" blocks, after a prompt that may name a host: "$ ", "# " or
"h0# ". A backslash or a here-document continues one. Other lines are its output.
"""

import dataclasses
import re
import subprocess
import textwrap

from .project import PROJECT
from .tap import defer

PAGES = PROJECT / "Documentation"

_TITLE_OR_BLOCK = re.compile(
    r"^(?P<title>\S.*)\n(?:={3,}|-{3,})$"
    r"|^(?P<margin> *)\.\. code-block:: console\n(?P<block>(?:\n|(?P=margin) .*\n)+)", re.M)
_PROMPT = re.compile(r"(?P<host>\w*)[#$] (?P<text>.*)")
_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)")


@dataclasses.dataclass
class Command:
    section: str
    host: str  # empty if the prompt names none
    text: str
    output: list[str]


def _read_block(section, block):
    found = []
    lines = iter(textwrap.dedent(block).strip("\n").splitlines())
    for line in lines:
        prompt = _PROMPT.fullmatch(line)
        if not prompt:
            found[-1].output.append(line)
            continue
        text = [prompt["text"]]
        while text[-1].endswith("\\"):
            text.append(next(lines))
        if here := _HERE_DOCUMENT.search("\n".join(text)):
            while text[-1] != here[1]:
                text.append(next(lines))
        found.append(Command(section, prompt["host"], "\n".join(text), []))
    return found


def commands(page, *sections):
    """In the page's order; of these sections, if any are named. `page` is such as "fabric"."""
    found, title = [], ""
    for match in _TITLE_OR_BLOCK.finditer((PAGES / f"{page}.rst").read_text()):
        title = match["title"] or title
        if match["block"] and (not sections or title in sections):
            found += _read_block(title, match["block"])
    missing = set(sections) - {command.section for command in found}
    assert found and not missing, f"{page} has no commands in {missing or 'it'}"
    return found


def pattern_of(output):
    """A measured loss stands for any other, and "..." for any text."""
    text = re.escape("\n".join(output).strip())
    text = re.sub(r"(?:\\\s)*(?:\\\.){3}(?:\\\s)*", ".*", text)
    return re.sub(r"(?<=drops\\ )[\d\\.]+%", r"\\S+%", text)


def type_in(command, host=None, before=None):
    """Runs it on its own host, or else on this one, whose name then replaces the other.

    `before` is what runs the shell there, if that takes more than the host's network namespace.
    """
    host = host or command.host
    text = re.sub(rf"\b{command.host}\b", host, command.text) if command.host else command.text
    shell = (before or (["nsenter", f"--net=/run/netns/{host}"] if host else [])) + ["bash", "-ec"]
    if text.endswith("&"):
        process = subprocess.Popen([*shell, f"exec {text[:-1]}"], stderr=subprocess.DEVNULL)
        defer(process.wait)
        defer(process.terminate)
        return
    result = subprocess.run([*shell, text], text=True, capture_output=True)
    assert result.returncode == 0, f"{text}:\n{result.stdout}{result.stderr}"
    if command.output:
        assert re.fullmatch(pattern_of(command.output), result.stdout.strip(), re.S), \
            f"{text}:\n{result.stdout}"
