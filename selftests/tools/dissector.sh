#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
#
# The Wireshark dissector on a live capture, taken at h1 behind a bottleneck that trims.

source "$(dirname "$0")/../lib/lib.sh"

capture_a_transfer() {
	local tcpdump

	lab_up --planes 1 --rate 10gbit --delay 1us --queue 16k --no-mrcd
	lab_fail link p0leaf1 h1 --one-way --rate 1gbit
	spawn_on h1 tcpdump -i plane0 -B 8192 -Z root -w "$TMP/live.pcap" 2>"$TMP/tcpdump.log"
	tcpdump=$!
	wait_for 10 grep -q listening "$TMP/tcpdump.log"
	spawn_on h1 mrc-perf server
	on h0 mrc-perf bw "$(mrc-lab address h1)" --bytes 256k --size 64k
	# tcpdump is handed packets once a second.
	sleep 1.5
	stop "$tcpdump"
}

live_packets_decode() {
	local packets

	capture_a_transfer
	packets=$(tshark -n -X "lua_script:$PROJECT/userspace/wireshark/mrc.lua" \
		-r "$TMP/live.pcap" -Y udp -T json -e _ws.col.Info -e mrc.path -e mrc.icrc.good \
		-e mrc.trimmed | jq -c 'map(._source.layers | map_values(.[0]))')

	expect_json "$packets" 'all(.["mrc.icrc.good"] == "1" or has("mrc.trimmed"))'
	expect_json "$packets" 'map(.["mrc.path"]) | unique == [
		"p0leaf0 > p0spine0 > p0leaf1 > p0host0", "p0leaf0 > p0spine1 > p0leaf1 > p0host0",
		"p0leaf1 > p0spine0 > p0leaf0 > p0host0", "p0leaf1 > p0spine1 > p0leaf0 > p0host0"]'
	expect_json "$packets" 'map(.["_ws.col.Info"]) | contains(["Handshake (request)",
		"Handshake (accept)", "Write First", "Write Middle", "Write Last with Immediate", "SACK",
		"Acknowledge (ACK)", "[trimmed]", "NACK (trimmed at the last hop)", "Handshake (close)"])'
}

check "tshark decodes a live connection, with its paths and iCRCs" live_packets_decode
