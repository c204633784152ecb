#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1 latest
#
# SOCK_STREAM does what TCP does. Each case of selftests/contract runs on TCP, on AF_MRC and in the
# fallback mode against each kind of peer, and all must give the same results.
#
#   h0 ==== two planes ==== h1

source "$(dirname "$0")/../lib/lib.sh"

mapfile -t cases < <(selftest-contract list)
((${#cases[@]})) || fail "selftest-contract lists no case"

# run_cases LABEL CLIENT SERVER CASE...
run_cases() {
	local label=$1 name
	local ends=("$2" "$(mrc-lab address "$2")" "$3" "$(mrc-lab address "$3")")

	for name in "${@:4}"; do
		if [[ $name == SO_REUSEPORT* && $(uname -r) == 6.1.* ]]; then
			skip "$label: $name" "on Linux 6.1 it takes MRC_SO_REUSEPORT, or mrc-run"
			continue
		fi
		check "$label: $name" selftest-contract "$name" "${ends[@]}"
	done
}

# The cases in which the address makes a difference.
mapfile -t by_address < <(printf '%s\n' "${cases[@]}" | grep -E 'names|refus|wildcard|REUSEADDR|bulk')

lab_up --direct --planes 2 --no-mrcd
run_cases IPv6 h0 h1 "${cases[@]}"
run_cases "one host" h0 h0 "${by_address[@]}"
run_deferred

lab_up --direct --planes 2 --ipv4 --no-mrcd
run_cases IPv4 h0 h1 "${by_address[@]}"
