# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# What the tests of mrcd share.

source "$(dirname "$0")/../lib/lib.sh"

LAB=/run/mrc-lab

# health HOST: its device's report.
health() {
	on "$1" ip -j mrc health | jq -c '.[0]'
}

# health_is HOST FILTER
health_is() {
	on "$1" ip-mrc -j health 2>/dev/null | jq -ne "input[0] | $2" >/dev/null 2>&1
}

# eventually COMMAND...: as wait_for, but paced by the daemon, which is slower under emulation.
eventually() {
	local try pause=1

	! virtual_time || pause=0.1
	for ((try = 0; try < 60; try++)); do
		sleep $pause
		! "$@" || return 0
	done
	fail "never so: $*; $(tail -n 5 "$LAB"/h*.log)"
}

is_healthy() {
	health_is "$1" '.faults == [] and all(.planes[]; .state == "up")'
}

# accusations HOST [LINE]: all that its log blames, after that line.
accusations() {
	tail -n +$((${2:-0} + 1)) "$LAB/$1.log" |
		sed -nE '/while drained/! s/^mrcd: mrc0: (.*) (drops|delays|has no carrier).*/\1/p' | sort -u
}

now_ms() {
	echo $((${EPOCHREALTIME/[.,]/} / 1000))
}
