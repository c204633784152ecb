#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: stock 6.1
#
# mrc-lab itself, seen through the stock kernel's ping and SRv6 alone. On each plane:
#
#	h0 -- leaf0 -- spine0, spine1 -- leaf1 -- h1

source "$(dirname "$0")/../lib/lib.sh"

ping_plane() {
	on h0 ping -q -c 1 -W 0.5 "${@:2}" "$(mrc-lab address h1 --plane "$1")"
}

# expect_planes RESULT...: whether h1 answers, as 1 or 0, on plane 0, plane 1 and so on.
expect_planes() {
	local plane results=()

	for ((plane = 0; plane < $#; plane++)); do
		results+=("$(ping_plane $plane >/dev/null 2>&1 && echo 1 || echo 0)")
	done
	expect_equal "planes that answer" "${results[*]}" "$*"
}

port() {
	on "$1" tc -s -j qdisc show dev "$2" | jq -c '.[0]'
}

carrier() {
	on "$1" ip -j link show "$2" | jq -r '.[0].flags | map(select(test("UP$"))) | join(",")'
}

routes() {
	on "$1" ip -6 route show | sed 's/ *linkdown//' | sort
}

# follows SID NAMESPACE: a packet that h0 sends to the SID on plane 1 reaches that host's plane 1.
follows() {
	on "$2" nft "flush ruleset; table netdev t { chain c {
		type filter hook ingress device plane1 priority 0; ip6 nexthdr 41 counter drop; }; }"
	on h0 ip -batch - <<-EOF
		route replace $1 via fd01:0:1::1 dev plane1
		route replace 2001:db8::1 encap seg6 mode encap.red segs $1 dev plane1
	EOF
	on h0 ping -q -c 1 -W 0.2 2001:db8::1 >/dev/null || true
	[[ $(on "$2" nft list ruleset) == *"packets 1 "* ]]
}

ports_are_shaped() {
	expect_json "$(port h0 plane0)" '.options | .rate == 1.25e10 and .delay_ns == 1000
		and .trimmable == [] and .ecn_max == null and .limit > 1e7'
	expect_json "$(port p0leaf0 spine1)" '.options | .trimmable == [10, 12] and .trimmed == 49
		and .limit == 139264 and .ecn_min > 0'
	expect_json "$(port p0leaf0 host0)" '.options | .trimmed == 50 and .ecn_max == null'
	expect_planes 1 1 1
}

sids_steer() {
	follows 5f00:0:2400:4401:2401:6400:: h1
	expect_json "$(port p1spine1 leaf1)" '.packets > 0'
	follows 5f00:0:2400:6400:: h0
	follows 5f00:0:2400:4400:2400:6400:: h0
}

a_missing_sid_stops_only_its_paths() {
	lab_fail sid p1spine1
	follows 5f00:0:2400:4401:2401:6400:: h1 && fail "a missing SID forwarded"
	follows 5f00:0:2400:4400:2401:6400:: h1
	mrc-lab restore sid p1spine1
	lab_fail sid p1leaf0 p1spine0
	follows 5f00:0:2400:4400:2401:6400:: h1 && fail "a missing route forwarded"
	follows 5f00:0:2400:4401:2401:6400:: h1
	mrc-lab restore switch p1leaf0
	follows 5f00:0:2400:4400:2401:6400:: h1
}

silent_faults_keep_carrier() {
	lab_fail plane 0,2
	expect_planes 0 1 0
	expect_equal carrier "$(carrier h0 plane0)" UP,LOWER_UP
	mrc-lab restore plane 0-2
	lab_fail switch p1leaf1
	lab_fail link h0 p2leaf0
	expect_planes 1 0 0
	mrc-lab restore all
	expect_planes 1 1 1
}

one_way() {
	lab_fail link p1spine0 p1leaf0 --one-way
	follows 5f00:0:2400:4400:2401:6400:: h1
	follows 5f00:0:2400:4400:2400:6400:: h0 && fail "the cut direction forwarded"
	expect_json "$(port p1spine0 leaf0)" '.lost > 0'
}

carrier_comes_back_whole() {
	local before

	before=$(routes p1leaf0 && routes p1spine0)
	lab_fail "$@" --carrier
	expect_equal carrier "$(carrier h0 plane1)" UP
	expect_planes 1 0
	mrc-lab restore "$@"
	expect_equal routes "$(routes p1leaf0 && routes p1spine0)" "$before"
	expect_planes 1 1
	follows 5f00:0:2400:4400:2401:6400:: h1
}

grey_faults_add_up_and_meet_a_packet_once() {
	lab_fail plane 1 --delay 200us --rate 10gbit
	lab_fail all --loss 0.1
	expect_json "$(port p1leaf1 host0)" '.options |
		.delay_ns == 201000 and .rate == 1.25e9 and .loss_percent == 0.1'
	expect_json "$(port p1leaf1 spine0)" '.options |
		.delay_ns == 1000 and .rate == 1.25e9 and .loss_percent == null'
	mrc-lab restore all
	expect_json "$(port p1leaf1 host0)" '.options |
		.delay_ns == 1000 and .rate == 1.25e10 and .loss_percent == null'
}

a_script_plays_in_order() {
	local log

	log=$(printf '%s\r\n' '# A comment' '900us restore plane 2' \
		'100us fail port h0 0-1 --carrier --flap 2 --period 200us' '0 fail plane 2' |
		mrc-lab play -)
	expect_equal events "$(cut -d ' ' -f 2,3 <<<"$log" | paste -sd ,)" \
		"fail plane,fail port,restore port,fail port,restore port,restore plane"
	expect_planes 1 1 1
	virtual_time || return 0
	# shellcheck disable=SC2016 # The variables are jq's.
	expect_json "[$(cut -d ' ' -f 1 <<<"$log" | paste -sd ,)]" '
		[., [0, 100, 200, 300, 400, 900]] as [$times, $planned] |
		all(range(6); $times[.] - $times[0] - 1000 * $planned[.] | fabs < 3000)'
}

a_script_waits_for_traffic() {
	local output

	lab_up --bare --direct --planes 1
	output=$(mrc-lab play - --after 9k --log "$TMP/log" -- nsenter --net=/run/netns/h0 \
		ping -c 10 -i 0.1 -W 0.5 -s 1000 "$(mrc-lab address h1 --plane 0)" <<<"0 fail plane 0")
	expect_match ping "$output" "10 packets transmitted, [45] received"
	expect_match log "$(<"$TMP/log")" '^[0-9]+ fail plane 0$'
	expect_error "after 0 of the script's 1 events" mrc-lab play - --after 1g -- true <<<"0 fail all"
}

mistakes_are_named_and_break_nothing() {
	expect_error 'already up' mrc-lab up
	expect_error 'planes from 0 to 2' mrc-lab fail plane 3
	expect_error 'no "p0spine2".*p2spine1' mrc-lab fail switch p0spine2
	expect_error 'no cable joins' mrc-lab fail link h0 p0leaf1
	expect_error 'not a percentage' mrc-lab fail all --loss 101
	expect_error '-:2: .*target' mrc-lab play - <<<$'0 fail all\n1us fail planes 1'
	expect_planes 1 1 1
}

flat() {
	lab_up --bare --planes 2 "$@"
	expect_planes 1 1
	lab_fail port h0 0-1
	expect_planes 0 0
	lab_fail port h0 1 --carrier
	expect_equal carrier "$(carrier h0 plane1)" UP
	mrc-lab restore all
	wait_for 10 ping_plane 1
}

a_large_lab_is_ready_at_once() {
	lab_up --bare --planes 8 --leaves 4 --spines 4 --rate 100gbit
	ping_plane 7
	expect_json "$(on p7spine3 ip -j link show type veth)" 'all(.operstate == "UP")'
}

adjacency_sids_steer() {
	lab_up --bare --planes 2 --address-plan ua
	follows fc00:1:f001:e001:e000:d001:: h1
	follows fc00:1:e000:d001:: h0
	lab_fail sid p1spine1 p1leaf1
	follows fc00:1:f001:e001:e000:d001:: h1 && fail "a missing SID forwarded"
	follows fc00:1:f000:e001:e000:d001:: h1
}

leaves_nothing_and_takes_nothing() {
	ip netns add p0spine1
	defer ip netns del p0spine1
	expect_error 'p0spine1 exists' mrc-lab up
	mrc-lab down
	expect_error 'run ip-mrc' env PATH=/nowhere "$(command -v mrc-lab)" up --direct --no-mrcd
	expect_equal namespaces "$(ls /run/netns)" p0spine1
	expect_error 'no lab is up' mrc-lab address h0
}

lab_up --bare --planes 3 --rate 100gbit --delay 1us
check "every port is shaped for its place" ports_are_shaped
check "uSIDs steer across a spine, and back to the sender" sids_steer
check "a missing SID stops only its own paths" a_missing_sid_stops_only_its_paths
check "silent faults drop packets and keep carrier" silent_faults_keep_carrier
check "a one-way cut spares the other way" one_way
check "a host's link loses carrier and comes back whole" carrier_comes_back_whole port h0 1
check_long "a plane loses carrier and comes back whole" carrier_comes_back_whole plane 1
check "grey faults add up, and meet a packet once" grey_faults_add_up_and_meet_a_packet_once
check "a script plays in order and on time" a_script_plays_in_order
check "mistakes are named and break nothing" mistakes_are_named_and_break_nothing
mrc-lab down

check "a script can wait for traffic" a_script_waits_for_traffic
check "a lab of many links is ready when up returns" a_large_lab_is_ready_at_once
check "direct cables, with IPv4" flat --direct --ipv4
check_long "a bridge for each plane" flat --bridge each
check_long "one shared bridge" flat --bridge shared --hosts 3
if [[ $(uname -r) == 6.1.* ]]; then
	check "uA SIDs are refused with the reason" expect_error 'next-csid' \
		mrc-lab up --bare --address-plan ua
else
	check "uA SIDs steer" adjacency_sids_steer
fi
check "it leaves nothing behind, and takes nothing of others'" leaves_nothing_and_takes_nothing
