#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: stock
#
# The verbs programs of Debian 12 and 13, unmodified, under mrc-run.
#
#   h0 ==== eight planes, leaf and spine ==== h1
#    +------------- mgmt (IPv4) --------------+     perftest's own TCP connection

source "$(dirname "$0")/../lib/programs.sh"

SERVER=192.0.2.2
PORT=18515
# perftest's own timeout adds up to half a second, for which an emulated guest can stall.
OPTIONS=(--ib-dev mrc0 --gid-index 0 --CPU-freq --qp-timeout 20)

add_management_link() {
	ip -n h0 link add mgmt type veth peer mgmt netns h1
	ip -n h0 address add 192.0.2.1/24 dev mgmt
	ip -n h1 address add $SERVER/24 dev mgmt
	ip -n h0 link set mgmt up
	ip -n h1 link set mgmt up
}

# perftest PROGRAM SIZE COUNT
perftest() {
	local command=(mrc-run "${RELEASE[@]}" "$1" "${OPTIONS[@]}" --size "$2" --iters "$3")
	local server report

	mark h0
	spawn_on h1 "${command[@]}"
	server=$!
	wait_for 60 listening h1 $PORT
	report=$(on h0 "${command[@]}" $SERVER)
	wait $server

	expect_match "report" "$report" " $2 +$3 "
	note "$1: $(grep -E "^ *$2 +$3 " <<<"$report" | tr -s ' \t' ' ')"
	expect_sprayed h0 $(($2 * $3))
}

perftest_with_fault() {
	mark h1
	silence_after $(($2 * $3 / 3))
	perftest "$@"
	expect_recovered h0 h1
}

devinfo_lists_the_device() {
	local report

	report=$(on h1 mrc-run "${RELEASE[@]}" ibv_devinfo -v)
	expect_match "ibv_devinfo" "$report" "hca_id:.mrc0.*PORT_ACTIVE.*$(mrc-lab address h1)"
}

send_is_refused() {
	local command=(mrc-run "${RELEASE[@]}" ib_send_bw "${OPTIONS[@]}" --size 64 --iters 10)

	spawn_on h1 "${command[@]}"
	wait_for 60 listening h1 $PORT
	expect_error "MRC has no Send" on h0 "${command[@]}" $SERVER
}

# The cases of libmrc.sh that depend on libibverbs' private layout, or on vendors' libraries.
other_libraries_are_safe() {
	MRC_ADDRESS_h0=$(mrc-lab address h0) MRC_ADDRESS_h1=$(mrc-lab address h1) \
		mrc-run "${RELEASE[@]}" selftest-libmrc --warn NoTests "[rdma-core]"
}

listening_here() {
	[[ -n $(ss -Hltn "sport = :$PORT") ]]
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
	expect_equal "devices with --sockets-only" "$(mrc-run --sockets-only ibv_devices)" "$(ibv_devices)"
	spawn "${command[@]}"
	wait_for 60 listening_here
	expect_match "ping-pong" "$("${command[@]}" 127.0.0.1)" "10 iters"
	wait $!
}

needs ib_write_bw ibv_devinfo
lab_up --no-mrcd
add_management_link

check_releases "ibv_devinfo lists the device" devinfo_lists_the_device
check_releases "ib_write_bw uses every plane" perftest ib_write_bw 65536 100
check_releases "ib_write_lat uses every plane" perftest ib_write_lat 4096 200
check "ib_write_bw outlives a silenced plane" perftest_with_fault ib_write_bw 65536 300
wait_for 120 planes_are_back h0 h1
check "ib_write_lat outlives a silenced plane" perftest_with_fault ib_write_lat 4096 600
check_releases "ib_send_bw is refused with the reason" send_is_refused
check_debian_13 "calls that the device does not know are refused" other_libraries_are_safe
check "a real RDMA device stays usable" real_devices_stay_usable
