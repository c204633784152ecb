#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: stock 6.1
#
# "ip mrc doctor" on h0 names each cause, and nothing else. No guest lacks seg6, so that cause is
# left to the unit tests.

source "$(dirname "$0")/../lib/lib.sh"

# Every finding that is not "ok", a line each.
complaints() {
	local findings status=0

	findings=$(ip -n h0 -j mrc doctor "$@") || status=$?
	expect_json "$findings" "any(.severity == \"error\") == ($status == 1)"
	expect_json "$findings" 'all(.severity == "ok" or .remedy)'
	jq -r '.[] | select(.severity != "ok") | "\(.check): \(.cause)"' <<<"$findings"
}

# expect_only REGEX [ARGUMENT...]
expect_only() {
	local found

	found=$(complaints "${@:2}")
	expect_match "the doctor's complaints" "$found" "^$1\$"
}

# reconfigure SED-SCRIPT: give h0 an edited configuration until the case ends.
reconfigure() {
	ip -n h0 mrc dev delete mrc0
	sed "$1" /run/mrc-lab/h0.mrc | ip -n h0 mrc -batch -
	[[ -z $1 ]] || defer reconfigure ""
}

# set_mtu NAMESPACE LINK MTU
set_mtu() {
	ip -n "$1" link set "$2" mtu "$3"
	defer ip -n "$1" link set "$2" mtu 4352
}

a_sound_host() {
	expect_only "" "$peer"
}

low_locked_memory() {
	ulimit -Sl 64
	expect_only "memlock: the locked-memory limit is 64KiB[^:]*"
}

small_mtu_on_the_host() {
	set_mtu h0 plane1 1500
	expect_only "host-mtu: plane 1 \(plane1\) has an MTU of 1500[^:]*"
}

small_mtu_on_an_uplink() {
	set_mtu p1spine0 leaf0 1500
	expect_only "fabric-mtu: link p1leaf0 p1spine0 drops packets of more than about 1500 bytes"
}

small_mtu_on_a_far_link() {
	set_mtu p0spine1 leaf1 2000
	expect_only "fabric-mtu: link p0leaf1 p0spine1 drops packets of more than about 2000 bytes"
}

swapped_cables() {
	reconfigure 's/replace plane0/replace planeX/; s/replace plane2/replace plane0/; s/planeX/plane2/'
	expect_only "cabling: the cables of plane 0 \(plane2\) and plane 2 \(plane0\) are swapped"
}

swapped_cables_to_one_gateway_address() {
	local plane

	for plane in 0 1 2; do
		ip -n "p${plane}leaf0" address add fe80::1/64 dev host0 nodad
		defer ip -n "p${plane}leaf0" address delete fe80::1/64 dev host0
	done
	reconfigure 's/via [^ ]*/via fe80::1/; s/replace plane0/replace planeX/; s/replace plane1/replace plane0/; s/planeX/plane1/'
	expect_only "cabling: the cables of plane 0 \(plane1\) and plane 1 \(plane0\) are swapped"
}

a_locator_that_misses_the_profiles() {
	reconfigure 's/locator 5f00/locator 5f01/'
	expect_only "locator: the locator 5f01::/32 refuses packets in 5f00::/32[^:]*"
}

a_locator_that_the_switches_lack() {
	reconfigure 's/5f00:/5f01:/g'
	expect_only "locator: every gateway resolves, but no leaf returns a probe in 5f01::/32"
}

an_unresolved_next_hop() {
	reconfigure '/replace plane1/s/via [^ ]*/via fe80::99/'
	expect_only "next-hop: the gateway fe80::99 of plane 1 \(plane1\) does not resolve"
}

a_dead_link() {
	lab_fail link p2leaf0 p2spine1
	expect_only "links: link p2leaf0 p2spine1 loses every probe"
}

a_denial_of_every_path() {
	ip -n h0 mrc denial add peer "$peer" reason forgotten
	defer ip -n h0 mrc denial flush dev mrc0
	expect_only "denial: every path to $peer is denied, by denial [0-9]+ \(forgotten\)" "$peer"
}

# the_peer_differs REGEX SETTING...
the_peer_differs() {
	ip -n h1 mrc dev set mrc0 "${@:2}"
	defer ip -n h1 mrc dev set mrc0 pkey 0xffff port 4971 dscp-data 10 dscp-trimmed 49 locator 5f00::/32
	expect_only "peer: [^[:cntrl:]]*$1[^[:cntrl:]]*" "$peer"
}

forget_gateways() {
	local plane

	ip -n h0 neighbour flush nud all
	for plane in 0 1 2; do ip -n "p${plane}leaf0" neighbour flush dev host0; done
}

a_firewall() {
	on h0 nft 'table inet f { chain in { type filter hook input priority 0; policy drop; }; }'
	defer forget_gateways
	defer on h0 nft delete table inet f
	forget_gateways
	expect_only "firewall: nothing comes back .* chain in of table f drops by default" "$peer"
}

a_harmless_firewall() {
	on h0 nft 'table inet f { chain in { type filter hook input priority 0; policy drop; meta l4proto icmpv6 accept; }; }'
	defer on h0 nft delete table inet f
	lab_fail link p2leaf0 p2spine1
	expect_only "links: link p2leaf0 p2spine1 loses every probe"
}

a_full_neighbour_table() {
	local limit host

	lab_up --planes 8 --spines 1 --bare
	ip -n h0 neighbour flush nud all
	# With only the hard limit, each stale entry of any namespace would make room for a new one.
	for limit in net.ipv6.neigh.default.gc_thresh{2,3}; do
		defer sysctl -q "$limit=$(sysctl -n "$limit")"
		sysctl -q "$limit=0"
	done
	for host in h0 h1; do ip -n $host mrc -batch /run/mrc-lab/$host.mrc; done
	expect_only "neighbours: the ipv6 neighbour table is full[^:]*" "$(mrc-lab address h1)"
}

what_is_drained_or_not_yet_built() {
	reconfigure "\$a route add fd00:0:2::/48 profile 2 leaf 2\ndenial add usid 0x4801 owner mrcd"
	ip -n h1 mrc denial add usid 0x4801
	defer ip -n h1 mrc denial flush dev mrc0
	lab_fail switch p2spine1
	expect_json "$(ip -n h0 -j mrc doctor "$peer")" 'map(select(.severity != "ok") | .cause) | sort ==
		["leaf 2 (p0leaf2 and so on) is silent on every plane",
		 "link p2leaf0 p2spine1 is drained, and loses every probe"]'
}

small_mtu_without_srv6() {
	lab_up --planes 2 --bridge each --no-mrcd
	set_mtu p1leaf0 host1 1500
	expect_only "fabric-mtu: the way to fd00::2 on plane 1 drops packets of more than about 150. bytes" fd00::2
}

a_port_takes_the_route() {
	local taken="route: the IP route to 10.0.0.0/24 leaves by plane0, so connections do not use MRC"

	lab_up --direct --planes 2 --ipv4 --no-mrcd
	expect_only "" 10.0.0.2
	ip -n h0 -4 address flush dev mrc0
	ip -n h0 address add 10.0.0.11/24 dev plane0
	ip -n h0 address add 10.0.0.1/24 dev mrc0
	expect_only "${taken/0.0.0\/24/0.0.2/32}" 10.0.0.2
	expect_match "with no peer" "$(complaints)" "^$taken
"
	on h0 sysctl -q net.ipv4.conf.all.rp_filter=1
	expect_only ".*, and rp_filter drops the IP that mrc0 receives from there" 10.0.0.2
	ip -n h0 route replace 10.0.0.0/24 dev mrc0
	expect_only "" 10.0.0.2
}

unload() {
	ip netns add h0
	defer ip netns delete h0
	# The sockets and namespaces of the test before let go of it a little late.
	wait_for 60 rmmod mrc
	defer insmod "$MRC_MODULES/mrc.ko"
	dmesg --clear
}

a_missing_module() {
	unload
	expect_only "module: the mrc module is not installed for kernel $(uname -r | sed 's/+/[+]/')"
	expect_error 'not loaded.*doctor' ip mrc dev
}

a_module_for_another_kernel() {
	unload
	LC_ALL=C sed 's/\(vermagic=[^ ]* \)./\1X/' "$MRC_MODULES/mrc.ko" >"$TMP/mrc.ko"
	expect_error 'Invalid module format' insmod "$TMP/mrc.ko"
	expect_only "module: the kernel refused the module: mrc: version magic .*"
}

ulimit -l unlimited
if [[ -n ${MRC_MODULES:-} ]]; then
	check "a missing module" a_missing_module
	check "a module for another kernel" a_module_for_another_kernel
else
	skip "a missing or refused module" "unloads the module, which it does only in a guest"
fi
check "a small MTU behind an ordinary switch" small_mtu_without_srv6
check "a full neighbour table" a_full_neighbour_table
check "a port whose address takes the route, and rp_filter" a_port_takes_the_route

lab_up --planes 3 --no-mrcd
peer=$(mrc-lab address h1)
check "a sound host draws no complaint" a_sound_host
check "a low locked-memory limit" low_locked_memory
check "a small MTU on the host" small_mtu_on_the_host
check "a small MTU on an uplink" small_mtu_on_an_uplink
check "a small MTU on another leaf's uplink" small_mtu_on_a_far_link
check "swapped cables" swapped_cables
check "swapped cables, where all gateways have one address" swapped_cables_to_one_gateway_address
check "a locator that misses the profiles" a_locator_that_misses_the_profiles
check "a locator that the switches lack" a_locator_that_the_switches_lack
check "an unresolved next hop" an_unresolved_next_hop
check "a dead link" a_dead_link
check "a denial of every path" a_denial_of_every_path
check "a peer with another partition key" the_peer_differs "partition key 0xffff" pkey 0x8005
check "a peer with another port" the_peer_differs "UDP port 4971" port 5000
check "a peer that takes data for trimmed" the_peer_differs "DSCP 10 do not reach" dscp-data 26 dscp-trimmed 10
check "a peer with another locator" the_peer_differs "silent on every plane" locator 5f01::/32
check "a firewall" a_firewall
check "a firewall that is not the cause" a_harmless_firewall
check "what is drained or not yet built is no error" what_is_drained_or_not_yet_built
