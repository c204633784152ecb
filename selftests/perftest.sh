#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: stock
#
# Debian's verbs programs, unmodified, under mrc-run.
#
#   h0 ==== eight planes, leaf and spine ==== h1
#    +------------- mgmt (IPv4) --------------+     perftest's own TCP connection

source "$(dirname "$0")/lib.sh"

SERVER=192.0.2.2

add_management_link() {
	ip -n h0 link add mgmt type veth peer mgmt netns h1
	ip -n h0 address add 192.0.2.1/24 dev mgmt
	ip -n h1 address add $SERVER/24 dev mgmt
	ip -n h0 link set mgmt up
	ip -n h1 link set mgmt up
}

listening() {
	[[ $(ss "$@" -Hlt sport = 18515) ]]
}

stats() {
	mrc_json h0 stats | jq '.[0]'
}

# growth BEFORE FILTER: how much a counter of h0 has grown.
growth() {
	echo $(($(stats | jq "$2") - $(jq "$2" <<<"$1")))
}

has_sent() {
	(($(growth "$1" '.counters["tx-write-bytes"]') >= $2))
}

# perftest PROGRAM SIZE COUNT [FAULT...]: the fault strikes once a tenth has been sent.
perftest() {
	local command=(mrc-run "$1" -d mrc0 -x 0 -F -s "$2" -n "$3") before server client plane

	before=$(stats)
	spawn_on h1 "${command[@]}"
	server=$!
	wait_for 60 listening -N h1
	spawn_on h0 "${command[@]}" $SERVER >"$TMP/report"
	client=$!
	if (($# > 3)); then
		wait_for 60 has_sent "$before" $(($2 * $3 / 10))
		lab_fail "${@:4}"
	fi
	wait $client
	wait $server

	note "$1: $(grep -E "^ *$2 +$3 " "$TMP/report" | tr -s ' \t' ' ')"
	expect_match "report" "$(<"$TMP/report")" " $2 +$3 "
	has_sent "$before" $(($2 * $3))
	for plane in {0..7}; do
		expect "bytes on plane $plane" "$(growth "$before" ".planes[$plane].tx_bytes")" \
			-gt $(($2 * $3 / 200))
	done
	(($# == 3)) || expect "packets resent" "$(growth "$before" .counters.retransmits)" -gt 0
}

devinfo_lists_the_device() {
	local report

	report=$(on h1 mrc-run ibv_devinfo -v)
	expect_match "ibv_devinfo" "$report" "hca_id:.mrc0.*PORT_ACTIVE.*$(mrc-lab address h1)"
}

send_is_refused() {
	spawn_on h1 mrc-run ib_send_bw -d mrc0 -x 0 -F -s 64 -n 10
	wait_for 60 listening -N h1
	expect_error "MRC has no Send" on h0 mrc-run ib_send_bw -d mrc0 -x 0 -F -s 64 -n 10 $SERVER
}

# Soft-RoCE works only in the first namespace, so an mrc device joins it there.
real_devices_stay_usable() {
	local command=(mrc-run ibv_rc_pingpong -d rxe0 -g 1 -n 10 -e)

	ip link add roce type dummy
	defer ip link del roce
	ip address add 192.0.2.9/32 dev roce
	ip link set roce up
	ip link set lo up
	rdma link add rxe0 type rxe netdev roce
	defer rdma link del rxe0
	ip link add mrc9 type mrc
	defer ip link del mrc9

	expect_match "devices" "$(mrc-run ibv_devices)" "rxe0.*mrc9"
	spawn "${command[@]}"
	wait_for 60 listening
	expect_match "ping-pong" "$("${command[@]}" 127.0.0.1)" "10 iters"
	wait $!
}

lab_up --no-mrcd
add_management_link

check "ibv_devinfo lists the device" devinfo_lists_the_device
check "ib_write_bw uses every plane" perftest ib_write_bw 65536 500
check "ib_write_lat uses every plane" perftest ib_write_lat 1024 1000
check "ib_write_bw outlives a silenced plane" perftest ib_write_bw 65536 4000 plane 3
check "ib_write_lat outlives a silenced plane" perftest ib_write_lat 1024 10000 plane 5
check "ib_send_bw is refused with the reason" send_is_refused
check "a real RDMA device stays usable" real_devices_stay_usable
