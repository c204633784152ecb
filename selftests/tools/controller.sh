#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1
#
# The OCP controller API, from h0 of a lab with two planes. The cases are in controller.cpp.

source "$(dirname "$0")/../lib/lib.sh"

lab_up --planes 2 --delay 1us --no-mrcd
spawn_on h1 mrc-perf server --transport stream --runs 0 >/dev/null 2>&1

mapfile -t cases < <(selftest-controller --list-test-names-only)
((${#cases[@]})) || fail "selftest-controller lists no case"
for name in "${cases[@]}"; do
	check "$name" on h0 mrc-run selftest-controller "$name"
done
