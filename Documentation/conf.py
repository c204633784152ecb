# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Sphinx builds the manual from this folder, and a man page from each man/NAME.SECTION.rst."""

from pathlib import Path

project = "MRC for Linux"
author = "The MRC for Linux authors"
highlight_language = "none"
html_show_copyright = False

man_pages: list[tuple[str, str, str, list[str], str]] = [
    (f"man/{page.stem}", Path(page.stem).stem, "", [], Path(page.stem).suffix[1:])
    for page in sorted(Path(__file__).parent.glob("man/*.rst"))
]
