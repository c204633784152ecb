# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where the files are that tests read, in the source tree and once installed."""

import pathlib

SELFTESTS = pathlib.Path(__file__).resolve().parents[2]
# The files of the project that tests read: links in the source tree, and copies once installed.
PROJECT = SELFTESTS / "lib/project"
