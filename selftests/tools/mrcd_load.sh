#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: timed stock
#
# A healthy fabric is not accused, however congested it is and however starved the host.
# Four hosts send to h0 through small queues that drop.

source "$(dirname "$0")/../lib/mrcd.sh"

accuses_nothing_under_incast() {
	local accused address host senders=() seconds=20 rate=20mbit

	! virtual_time || seconds=10 rate=100mbit
	lab_up --hosts 5 --planes 2 --rate $rate --delay 10us --queue 20k --no-trim
	address=$(mrc-lab address h0)
	for host in 1 2 3 4; do
		spawn_on h0 mrc-perf server --port 747$host
		spawn_on h$host mrc-perf bw "$address" --port 747$host \
			--time ${seconds}s --window 1m
		senders+=($!)
	done
	for host in "${senders[@]}"; do
		wait "$host"
	done

	expect_json "$(on p0leaf0 tc -s -j qdisc show dev host0)" '.[0].drops > 0'
	for host in h{0..4}; do
		expect_json "$(health "$host")" 'all(.planes[]; .probes_sent > 0)'
		accused=$(accusations "$host")
		expect_equal "what $host accused" "$accused" ""
	done
}

check "congestion accuses nothing" accuses_nothing_under_incast
