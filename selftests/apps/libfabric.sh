#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: stock
#
# The libfabric of Debian 12 and 13 starts under mrc-run, and its tcp provider runs on MRC.
#
#   h0 ==== eight planes, leaf and spine ==== h1

source "$(dirname "$0")/../lib/programs.sh"

PORT=47592
SIZE=65536
export FI_TCP_IFACE=mrc0

# A program that takes the first provider must not be given "verbs" on mrc0, which has no Send.
finds_the_same_providers() {
	on h0 "${RELEASE[@]}" fi_info >"$TMP/plain"
	on h0 mrc-run "${RELEASE[@]}" fi_info >"$TMP/under-mrc-run"
	grep -q "domain: mrc0" "$TMP/plain"
	diff "$TMP/plain" "$TMP/under-mrc-run"
}

# pingpong ENDPOINT COUNT [MRC-RUN-OPTION...], with the data checked.
pingpong() {
	local server command=(mrc-run --strict "${@:3}" "${RELEASE[@]}"
		fi_pingpong -6 -p tcp -e "$1" -c -S "$SIZE" -I "$2")

	mark h0
	mark h1
	spawn_on h1 "${command[@]}"
	server=$!
	wait_for 60 listening h1 $PORT
	on h0 "${command[@]}" "$(mrc-lab address h1)"
	wait $server
	expect_sprayed h0 $(($2 * SIZE))
	expect_sprayed h1 $(($2 * SIZE))
}

pingpong_with_fault() {
	wait_for 120 planes_are_back h0 h1
	silence_after $(($2 * SIZE / 2))
	pingpong "$@"
	expect_recovered h0 h1
}

needs fi_info fi_pingpong
lab_up --no-mrcd
check_releases "fi_info finds the same providers as without mrc-run" finds_the_same_providers
check_releases "fi_pingpong uses every plane" pingpong msg 40
check_releases "fi_pingpong with reliable datagrams, and --sockets-only" \
	pingpong rdm 40 --sockets-only
check_releases "fi_pingpong outlives a silenced plane" pingpong_with_fault msg 100
