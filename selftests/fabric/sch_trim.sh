#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1
#
# sch_trim and its tc plug-in:  burst.py -> near [trim] ---- far -> burst.py

source "$(dirname "$0")/../lib/lib.sh"

port() {
	on trim tc qdisc add dev near root trim "$@"
	defer on trim tc qdisc del dev near root
}

shown() {
	on trim tc -s -j qdisc show dev near
}

# burst [OPTION...] COUNT,BYTES,DSCP,ECN...
burst() {
	on trim /usr/bin/python3 -S "$SELFTESTS/fabric/burst.py" near far "$@"
}

# Packet 0 keeps the transmitter busy for four seconds, so that the others meet in the queues.
queued_burst() {
	on trim tc qdisc change dev near root trim rate 8kbit
	burst --then "tc qdisc change dev near root trim rate 1gbit" 1,4000,0,0 "$@"
}

options_round_trip() {
	port rate 400gbit delay 1500ns loss 0.1% limit 64k ecn 1000 2000 trimmable 1,63 \
		priority none trimmed 7 keep 28
	on trim tc qdisc change dev near root trim limit 5000
	expect_json "$(shown)" '.[0].options == {rate: 5e10, delay_ns: 1500, loss_percent: 0.1,
		limit: 5000, ecn_min: 1000, ecn_max: 2000, trimmable: [1, 63], priority: [],
		trimmed: 7, keep: 28}'
	expect_match text "$(on trim tc qdisc show dev near)" \
		'rate 400Gbit delay 1.5us loss 0.1% limit 5000b ecn 1000b 2000b trimmable 1,63 priority none'
}

bad_options_change_nothing() {
	local before change=(on trim tc qdisc change dev near root trim rate 1mbit)

	port
	before=$(shown)
	expect_error 'first ECN threshold' "${change[@]}" ecn 2k 1k
	expect_error 'both trimmable and priority' "${change[@]}" trimmable 48
	expect_error 'longer than 60' "${change[@]}" delay 61s
	expect_error 'Illegal "priority"' "${change[@]}" priority 1,64
	expect_error 'Illegal "loss"' "${change[@]}" loss 101%
	expect_error 'Illegal "limit"' "${change[@]}" limit
	expect_error 'What is "speed"' "${change[@]}" speed 1
	expect_equal options "$(shown)" "$before"
}

only_at_the_root() {
	on trim tc qdisc add dev near root handle 1: prio
	defer on trim tc qdisc del dev near root
	expect_error 'must be the root' on trim tc qdisc add dev near parent 1:1 trim
}

trims_when_full() {
	port limit 4000
	expect_json "$(queued_burst --version "$1" 6,1000,10,2 1,1000,12,1)" '
		map([.number, .payload == 92, .dscp, .ecn]) == [[0, false, 0, 0],
			[5, true, 49, 2], [6, true, 49, 2], [7, true, 49, 1],
			[1, false, 10, 2], [2, false, 10, 2], [3, false, 10, 2], [4, false, 10, 2]]
		and all(.sound)'
	expect_json "$(shown)" '.[0] | .trimmed == 3 and .drops == 0 and .data_peak == 4000
		and .backlog == 0 and .qlen == 0'
}

drops_what_it_may_not_trim() {
	port limit 2000 trimmable 12 trimmed 50 keep 28
	expect_json "$(queued_burst 2,1000,0,0 1,1000,0,0 1,1000,10,0 1,1000,12,0)" '
		map(.number) == [0, 5, 1, 2] and .[1].dscp == 50 and .[1].payload == 28'
	expect_json "$(shown)" '.[0] | .data_drops == 2 and .drops == 2'
}

control_goes_first_within_its_limit() {
	port limit 2000
	expect_json "$(queued_burst 2,1000,10,0 3,1000,48,0)" 'map(.number) == [0, 3, 4, 1, 2]'
	expect_json "$(shown)" '.[0].priority_drops == 1'
}

marks_by_depth() {
	# As packet n of the 300 leaves, 300 - n remain.
	port limit 1m ecn 50000 250000
	expect_json "$(queued_burst 10,1000,10,0 290,1000,10,2)" '
		def marked(from; to): .[from:to] | map(select(.ecn == 3)) | length;
		marked(0; 11) == 0 and marked(11; 51) == 40 and marked(250; 301) == 0
		and marked(51; 151) > 50 and marked(151; 250) < 50 and marked(151; 250) > 5'
	expect_json "$(shown)" '.[0].marked > 100'
}

loses_its_share() {
	port loss 25%
	local arrived

	arrived=$(burst 1000,100,0,0 | jq length)
	expect "arrivals" "$arrived" -gt 660
	expect "arrivals" "$arrived" -lt 840
	expect_json "$(shown)" ".[0].lost == 1000 - $arrived"
}

# Each packet takes 8.08 ns, less than any timer and no whole number.
keeps_the_rate_exactly() {
	port limit 1m
	on trim tc qdisc change dev near root trim rate 8kbit
	expect_json "$(burst --then "tc qdisc change dev near root trim rate 100gbit" \
		1,1000,0,0 1,101,0,0 500,101,0,0 200,4000,0,0 | jq -c '[length, .[-1].ns]')" '
		.[0] == 702 and (.[1] - (501 * 8.08 + 200 * 320) | fabs) < 1000'
}

the_wire_is_no_queue() {
	port delay 100ms limit 1000
	expect_json "$(burst 50,1000,10,0)" 'map(.number) == [range(50)] and all(.payload > 92)'
}

removal_frees_what_is_held() {
	on trim tc qdisc add dev near root trim rate 80bit delay 60s
	burst 20,100,10,0 5,1000,48,0 >/dev/null
	expect_json "$(shown)" '.[0] | .qlen == 25 and .on_wire > 0 and .priority_backlog > 0'
	on trim ip link set near down
	expect_json "$(shown)" '.[0] | .qlen + .on_wire + .priority_backlog + .data_backlog == 0'
	on trim ip link set near up
	on trim tc qdisc del dev near root
}

ip netns add trim
defer ip netns del trim
on trim sysctl -qw net.ipv6.conf.default.disable_ipv6=1
on trim ip -batch - <<-EOF
	link add near mtu 4352 type veth peer far mtu 4352
	link set near up
	link set far up
EOF

check "tc sets, changes and shows every option" options_round_trip
check "bad options are refused and change nothing" bad_options_change_nothing
check "it refuses to be a child qdisc" only_at_the_root
check "a full queue trims IPv6, and trimmed packets overtake" trims_when_full 6
check "a full queue trims IPv4, and mends its checksum" trims_when_full 4
check "a full queue drops what it may not trim" drops_what_it_may_not_trim
check "control packets go first, within their own limit" control_goes_first_within_its_limit
check "ECN marks follow the depth of the queue" marks_by_depth
check "the wire loses its share, and counts it" loses_its_share
check "packets on the wire take no room in the queue" the_wire_is_no_queue
if virtual_time; then
	check "the rate is exact at 100 Gb/s" keeps_the_rate_exactly
else
	skip "the rate is exact at 100 Gb/s" "needs virtual time"
fi
check "a link that goes down frees what was held" removal_frees_what_is_held
