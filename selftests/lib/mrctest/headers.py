# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the compiler makes of C headers: their constants, layouts and prototypes, a line each."""

import pathlib
import re
import subprocess
import tempfile

from elftools.elf.elffile import ELFFile

OURS = re.compile(r"_*(mrc_|sockaddr_mrc|tc_trim|MRC_|[AP]F_MRC|SOL_MRC|IPPROTO_MRC|TCA?_TRIM)")
NOT_NUMBERS = re.compile(r"_H_?$|_UNPOPULATED$")


def _name(die):
    return die.attributes["DW_AT_name"].value.decode() if "DW_AT_name" in die.attributes else ""


def _type(die):
    die = die.get_DIE_from_attribute("DW_AT_type")
    return _type(die) if die.tag == "DW_TAG_typedef" else die


def _spell(die):
    """Leaves out what a 32-bit compiler may name otherwise, such as long."""
    if die.tag == "DW_TAG_base_type":
        kind = {4: "f", 5: "s", 6: "s"}.get(die.attributes["DW_AT_encoding"].value, "u")
        return f"{kind}{8 * die.attributes['DW_AT_byte_size'].value}"
    if die.tag == "DW_TAG_array_type":
        return _spell(_type(die)) + "".join(f"[{each.attributes['DW_AT_upper_bound'].value + 1}]"
                                            for each in die.iter_children())
    return "pointer" if die.tag == "DW_TAG_pointer_type" else _name(die)


def _members(die, path, start):
    for member in die.iter_children():
        location = member.attributes.get("DW_AT_data_member_location")
        offset, kind = start + (location.value if location else 0), _type(member)
        if spelling := _spell(kind):
            yield f"{path}.{_name(member)} {spelling} at {offset}"
        else:
            yield from _members(kind, f"{path}.{_name(member)}", offset)


def _types(elf):
    for die in next(elf.get_dwarf_info().iter_CUs()).get_top_DIE().iter_children():
        if die.tag == "DW_TAG_enumeration_type":
            yield from (f"{_name(each)} = {each.attributes['DW_AT_const_value'].value}"
                        for each in die.iter_children() if OURS.match(_name(each)))
        elif "DW_AT_byte_size" in die.attributes and OURS.match(_name(die)):
            yield f"sizeof {_name(die)} = {die.attributes['DW_AT_byte_size'].value}"
            yield from _members(die, _name(die), 0)


def _compile(source, *options):
    result = subprocess.run(["gcc", "-xc", "-", *options], input=source, text=True,
                            capture_output=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def describe(headers, *options):
    source = "".join(f"#include <{header}>\n" for header in headers)
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        # With this, a 64-bit host's C library serves for -m32, as long as nothing is linked.
        (folder / "gnu").mkdir()
        (folder / "gnu/stubs-32.h").touch()
        options += ("-idirafter", folder, "-idirafter", "/usr/include/x86_64-linux-gnu")

        macros = sorted(re.findall(r"^#define (\w+) (.+)", _compile(source, *options, "-E", "-dM"),
                                   re.M))
        macros = {key: text for key, text in macros
                  if OURS.match(key) and not NOT_NUMBERS.search(key)}
        numbers = [key for key, text in macros.items() if not text.startswith('"')]
        _compile(source + f"const unsigned long long values[] = {{{', '.join(numbers)}}};",
                 *options, "-c", "-g", "-fno-eliminate-unused-debug-types",
                 "-o", folder / "object", "-aux-info", folder / "prototypes")

        with open(folder / "object", "rb") as file:
            elf = ELFFile(file)
            macros.update(zip(numbers, memoryview(elf.get_section_by_name(".rodata").data())
                              .cast("Q")))
            lines = [f"{key} = {value}" for key, value in macros.items()] + list(_types(elf))
        return lines + re.findall(r"extern (.*\bmrc_\w+ \(.*);",
                                  (folder / "prototypes").read_text())
