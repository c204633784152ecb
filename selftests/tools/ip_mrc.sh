#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: stock 6.1
#
# "ip mrc", through iproute2's own ip: first on two dummy planes in the namespace "solo", then
# between h0 and h1 of a lab with two planes and two spines.

source "$(dirname "$0")/../lib/lib.sh"

TOOL=$PROJECT/userspace/ip-mrc

solo() {
	ip -n solo "$@"
}

make_solo() {
	ip netns add solo
	defer ip netns delete solo
	solo -batch - <<-EOF
		link add eth0 up mtu 9000 type dummy
		link add eth1 up mtu 9000 type dummy
		mrc dev add mrc0 address fd00::1/64 locator 5f00::/32
		mrc plane add eth0 via fe80::1 rate 25gbit
		mrc plane add eth1 index 5
	EOF
}

# expect_status STATUS REGEX COMMAND...
expect_status() {
	local output status=0

	output=$("${@:3}" 2>&1) || status=$?
	expect_equal "status of ${*:3}" "$status" "$1"
	expect_match "${*:3}" "$output" "$2"
}

devices_and_planes_are_configured() {
	make_solo
	solo mrc dev set mrc0 port 4791 dscp-data 26 address 10.0.0.1/24
	expect_json "$(solo -j mrc dev)" '.[0] | .dev == "mrc0" and .planes == [0, 5] and .port == 4791
		and .dscp_data == 26 and .locator == "5f00::/32"
		and (.addresses | sort) == ["10.0.0.1", "fd00::1"]'
	expect_json "$(solo -j mrc plane show eth0)" '.[0] | .via == "fe80::1" and .rate_mbps == 25000'

	solo mrc plane set 0 onlink rate auto
	solo mrc plane drain eth1
	expect_json "$(solo -j mrc plane)" 'map([.via, .rate_source, .state]) ==
		[[null, "link", "up"], [null, "link", "drained"]]'
	solo mrc plane undrain 5
	solo mrc plane del eth0
	expect_match "brief" "$(solo -br mrc p)" '^mrc0 +5 eth1 +up '

	solo mrc dev add mrc1
	expect_status 1 'several mrc devices' solo mrc plane add eth0
	solo mrc dev delete mrc0
	expect_json "$(solo -j -p mrc dev)" 'map(.dev) == ["mrc1"]'
}

the_habits_of_iproute2_work() {
	make_solo
	solo link property add dev eth1 altname enp1s0
	solo mrc plane set dev mrc0 link enp1s0 rate 100G
	solo mrc plane replace link eth0 dev mrc0 index 0 rate 100000Mb/s
	expect_json "$(solo -j mrc plane)" 'map([.via, .rate_mbps]) == [[null, 100000], [null, 100000]]'
	solo mrc dev set dev mrc0 dscp-data AF31 dscp-control cs5
	expect_json "$(solo -j mrc dev)" '.[0] | .dscp_data == 26 and .dscp_control == 40'

	solo mrc route add fd01::/32
	solo mrc route add to fd01:0:1::/48
	expect_json "$(solo -j mrc route show fd01::/32)" 'map(.prefix) == ["fd01::/32"]'
	expect_status 1 'needs a prefix' solo mrc route flush to
	expect_json "$(solo -j mrc route show match fd01:0:1::5)" 'length == 2'
	expect_status 1 'no-such-host' solo mrc ev get no-such-host.invalid

	expect_match "a summary" "$(solo mrc ev get fd00::2)" '^fd00::2 dev mrc0 plane 0 paths [0-9]+ good [0-9]+
fd00::2 dev mrc0 plane 5 paths [0-9]+ good [0-9]+$'
	expect "lines with -d" "$(solo -d mrc ev get fd00::2 | wc -l)" -ge 128
	expect_match "what is in effect" "$(solo -d mrc cc show 0)" 'gamma 0.8'
}

a_device_that_cannot_be_set_up_is_not_left_behind() {
	make_solo
	expect_status 2 '^Error: .*DSCP' solo mrc dev add mrc1 dscp-trimmed 10
	expect_json "$(solo -j mrc dev)" 'length == 1'
}

what_is_shown_restores_the_tables() {
	local object before

	make_solo
	solo mrc -batch - <<-EOF
		profile add 1 type srv6 sid 5f00:0:2000:4000:: field plane offset 35 width 3 \
			field uplink offset 54 width 10 base 1 count 4
		profile add 2 type structured entry plane 0 entropy 0x10001 entry plane 5 entropy 7
		cc add 1 target-delay 12.5us max-cwnd 2m gamma 0.75 disable-qa owner me
		route add fd00:1::/48 profile 1 cc 1 leaf 3
		route add 10.1.0.0/16
	EOF
	expect_json "$(solo -j mrc route get fd00:1::9)" '.[0] | .profile == 1 and .leaf == 3'
	expect_json "$(solo -j -4 mrc route)" 'map(.prefix) == ["10.1.0.0/16"]'
	expect_json "$(solo -j mrc ev get fd00:1::9 plane 5)" 'map(.sid) | sort ==
		[range(1; 5) | "5f00:0:3400:400\(.)::"]'

	before=$(printf '%s\n' profile cc route | solo mrc -j -batch -)
	for object in profile cc route; do
		solo -o mrc $object | tr -d '\134' | sed "s/^/$object replace /"
	done >"$TMP/saved"
	printf '%s\n' 'route flush dev mrc0' 'profile delete '{1,2} 'cc delete 1' | solo mrc -b -
	expect_json "$(solo -j mrc profile)" 'map(.id) == [0]'
	solo mrc -batch "$TMP/saved"
	expect_equal "tables" "$(printf '%s\n' profile cc route | solo mrc -j -batch -)" "$before"
}

refusals_have_their_text_and_status() {
	make_solo
	solo mrc profile add 1
	solo mrc route add fd00:1::/48 profile 1
	expect_status 2 '^Error: .*route' solo mrc profile delete 1
	expect_status 2 '^Error: .*exist' solo mrc route add fd00:1::/48
	expect_status 1 'Cannot find device "eth9"' solo mrc plane add eth9
	expect_status 1 'not an mrc device' solo mrc stats dev eth0
	expect_status 1 'Command failed -:2' solo -batch - <<<$'mrc dev\nmrc bogus\nlink delete eth0'
	expect_status 2 'not permitted' on solo setpriv --bounding-set -all ip-mrc plane drain 0
	expect_status 1 'cannot write' bash -c 'ip -n solo mrc dev >/dev/full'
	expect_json "$(solo -j mrc plane)" 'map(.state) == ["up", "up"]'
}

# A netlink buffer holds 32 KiB: some 400 routes, 150 denials or three long profiles.
dumps_go_past_one_buffer() {
	make_solo
	solo mrc dev add mrc1
	awk 'BEGIN {
		for (i = 0; i < 3000; i++)
			printf "route add fd00:%x::/32 dev mrc%d leaf %d\n", i, i % 2, i
		for (i = 1; i <= 600; i++)
			printf "denial add dev mrc0 usid %d reason %0120d\n", i, i
		for (i = 1; i <= 12; i++) {
			printf "profile add %d dev mrc0 type srv6", i
			for (j = 1; j <= 384; j++)
				printf " entry plane %d sid 5f00:0:%x::", j % 2 * 5, j
			print ""
		}
		print "route add fd01::/16 dev mrc0 profile 12 leaf 3000"
	}' | solo mrc -batch -
	expect_json "$(solo -j mrc route)" 'map(.leaf) | sort == [range(3001)]'
	expect_json "$(solo -j mrc route show dev mrc1)" 'map(.leaf) | sort == [range(1; 3000; 2)]'
	expect_json "$(solo -j mrc denial)" 'map(.usid) | sort == [range(1; 601)]'
	expect_json "$(solo -j mrc profile show dev mrc0)" 'map(.entries | length) == [0, (range(12) | 384)]'
	expect_json "$(solo -j mrc ev get fd01::1 dev mrc0)" 'map(.sid) | length == 384 and (unique | length) == 384'
}

has_event() {
	jq -se "any($1)" "$TMP/events" >/dev/null
}

# It cannot tell when it has started to listen, so make changes until it shows one.
monitor_is_listening() {
	ip -n "$1" mrc cc replace 9 qa-gate $((RANDOM % 8 + 1))
	has_event '.object == "cc"'
}

start_monitor() {
	spawn ip -n "$1" -j -ts mrc monitor cc "${@:2}" >"$TMP/events"
	wait_for 20 monitor_is_listening "$1"
}

monitor_reports_the_chosen_changes() {
	make_solo
	start_monitor solo route denial
	printf '%s\n' 'plane drain 0' 'denial add plane 5 reason "new optics"' \
		'route '{add,delete}' fd00:7::/32' | solo mrc -batch -
	wait_for 20 has_event .deleted
	expect_json "$(jq -s 'map(select(.object != "cc"))' "$TMP/events")" 'all(.timestamp) and
		map([.object, .deleted, .prefix // .reason]) == [["denial", false, "new optics"],
		["route", false, "fd00:7::/32"], ["route", true, "fd00:7::/32"]]'
}

the_wrapper_serves_an_unpatched_ip() {
	make_solo
	PATH=$TOOL/iproute2:$(dirname "$(command -v ip-mrc)"):/usr/sbin:/usr/bin:/sbin:/bin
	expect_json "$(ip -j -net solo mrc plane)" 'length == 2'
	expect_json "$(ip -n solo -j link show mrc0)" '.[0].ifname == "mrc0"'
	expect_status 1 'Object "bogus"' ip mrc bogus
}

completions() {
	COMP_LINE=$1 COMP_POINT=${#1} COMPREPLY=()
	"$(complete -p "${1%% *}" | awk '{ print $3 }')"
	echo "${COMPREPLY[*]}"
}

bash_completes_words_and_names() {
	make_solo
	# shellcheck source=userspace/ip-mrc/completion.bash
	source "$TOOL/completion.bash"
	expect_equal "objects" "$(completions 'ip -j mrc p')" "plane profile ping"
	expect_equal "planes" "$(completions 'ip -n solo mrc plane drain ')" "eth0 eth1"
	expect_equal "keywords" "$(completions 'ip-mrc route add fd00::/32 l')" "leaf"
	expect_equal "mrc itself" "$(completions 'ip mr')" "mrc"
	expect_json "$(solo -j mrc plane)" 'map(.state) == ["up", "up"]'
}

ping_covers_one_path_or_all() {
	local output

	expect_json "$(ip -n h0 -j mrc ping "$peer")" 'length == 4 and all(.received == 3 and .rtt_min_ns > 0)'
	expect_json "$(ip -n h0 -j mrc ping "$peer" plane 1 sid 5f00:0:2400:4401:2401:6400:: count 1 size 4000)" \
		'length == 1 and .[0].received == 1'
	expect_status 1 "larger than the plane's MTU" ip -n h0 mrc ping "$peer" size 5000

	lab_fail link p1leaf0 p1spine1 --one-way
	output=$(ip -n h0 -br mrc ping "$peer") && fail "a dead path is not a failure"
	expect_equal "text" "$output" "plane 1 via p1leaf0,p1spine1,p1leaf1 sid 5f00:0:2400:4401:2401:6400:: sent 3 received 0 (no answer)
3 of 4 paths answered"
	ip -n h0 mrc denial add usid 0x2400 next-usid 0x4401
	defer ip -n h0 mrc denial flush dev mrc0
	expect_json "$(ip -n h0 -j mrc ev get "$peer")" 'map(select(.state == "denied").plane) == [1]'
	ip -n h0 mrc ping "$peer"
}

a_denial_of_nothing_warns() {
	defer ip -n h0 mrc denial flush dev mrc0
	expect_status 0 'matches no path.*did you mean usid 0x4001' ip -n h0 mrc denial add usid 4001
	expect_status 0 'matches no path.$' ip -n h0 mrc denial add usid 0x2000 next-usid 0x4401
	expect_status 0 '^$' ip -n h0 mrc denial add usid 0x2000 next-usid 0x4001
}

trace_shows_where_a_path_ends() {
	expect_json "$(ip -n h0 -j mrc trace "$peer" plane 0)" "all(.reached) and
		(map(.hops | map(.node)) | sort) == [range(2) | [\"p0leaf0\", \"p0spine\(.)\", \"p0leaf1\", \"$peer\"]]"
	lab_fail link p0leaf1 p0spine1
	expect_json "$(ip -n h0 -j mrc trace "$peer" sid 5f00:0:2000:4001:2001:6000::)" \
		'.[0].hops | map(.error) == [null, null, "no answer", "no answer"]'
}

has_shares() {
	ip -n h0 -j mrc conn | jq -e 'any(.plane_packets[1] > 20)' >/dev/null
}

a_transfer_is_seen_in_conn_ev_stats_and_monitor() {
	spawn_on h1 mrc-perf server
	spawn_on h0 mrc-perf bw "$peer" --time 60s --rate 10mbit --size 16k
	wait_for 20 has_shares
	expect_json "$(ip -n h0 -j mrc conn show peer "$peer")" ".[0] | .state == \"ready\" and .rtt_ns > 0
		and .cwnd > 0 and (.processes | any(.name == \"mrc-perf\" and .pid == $!))
		and (.plane_shares | .[0] > 0.3 and .[1] > 0.3 and .[2] == 0)"
	expect_json "$(ip -n h0 -j mrc stats)" '.[0] | .counters["tx-writes"] > 40 and (.planes | all(.tx_packets > 20))'

	start_monitor h0 ev
	lab_fail plane 1
	wait_for 20 has_event '.object == "ev" and .plane == 1 and .state == "assumed-bad"'
	expect_json "$(ip -n h0 -j mrc ev show state assumed-bad)" 'length > 0 and all(.plane == 1)'
}

health_names() {
	[[ $(ip -n h0 mrc health) == *"$1"* ]]
}

health_asks_the_daemon() {
	expect_status 1 'mrcd' ip -n h0 mrc health
	spawn_on h0 mrcd --config /run/mrc-lab/h0.toml
	wait_for 20 health_names healthy
	expect_json "$(ip -n h0 -j mrc ping h1 via P1spine0)" 'map(.via) == [["p1leaf0", "p1spine0", "p1leaf1"]]'
	lab_fail link p0leaf0 p0spine1
	wait_for 20 health_names "link p0leaf0 p0spine1"
	expect_json "$(ip -n h0 -j mrc health dev mrc0)" '.[0].faults | length == 1'
}

check "devices and planes are configured" devices_and_planes_are_configured
check "the habits of iproute2 work" the_habits_of_iproute2_work
check "a device that cannot be set up is not left behind" a_device_that_cannot_be_set_up_is_not_left_behind
check "what is shown restores the tables" what_is_shown_restores_the_tables
check "refusals have their text and exit status" refusals_have_their_text_and_status
check "dumps go past one buffer" dumps_go_past_one_buffer
check "monitor reports the chosen changes" monitor_reports_the_chosen_changes
check "the wrapper serves an unpatched ip" the_wrapper_serves_an_unpatched_ip
check "bash completes words and names" bash_completes_words_and_names

lab_up --planes 2 --delay 1us --no-mrcd
peer=$(mrc-lab address h1)
check "ping covers one path or all" ping_covers_one_path_or_all
check "a denial that matches nothing draws a warning" a_denial_of_nothing_warns
check "trace shows where a path ends" trace_shows_where_a_path_ends
check "a transfer is seen in conn, ev, stats and monitor" a_transfer_is_seen_in_conn_ev_stats_and_monitor
check "health asks the daemon" health_asks_the_daemon
