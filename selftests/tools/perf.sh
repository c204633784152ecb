#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock
#
# mrc-perf, on whose verdicts the other tests rely.
#
#   h0, h2 ── leaf0 ── spines ── leaf1 ── h1        two planes

source "$(dirname "$0")/../lib/lib.sh"

# address TRANSPORT HOST
address() {
	if [[ $1 == *tcp ]]; then mrc-lab address "$2" --plane 0; else mrc-lab address "$2"; fi
}

# run TRANSPORT TEST [ARGUMENT...]: prints the client's JSON. The server has to succeed too.
run() {
	spawn_on h1 mrc-perf server -t "$1" --output "$TMP/the copy" >&2
	local server=$!

	on h0 mrc-perf "${@:2}" "$(address "$1" h1)" -t "$1" --json
	wait $server
}

measures() {
	run "$1" bw --bytes 300001 --size 7001 --window 64k --connections 3 --series 1ms >"$TMP/out"
	expect_json "$(<"$TMP/out")" '.verified and .bytes == 300001 and .packets > 70 and
		.connection_bytes == [100001, 100000, 100000] and (.series.bytes | add) == .bytes'
	run "$1" lat --size 5000 --count 7 >"$TMP/out"
	expect_json "$(<"$TMP/out")" '.count == 7 and (.latency_ns | 0 < .min and .min <= .max)'
}

floods() {
	run "$1" bw --no-verify --bytes 300001 --size 7001 >"$TMP/out"
	expect_json "$(<"$TMP/out")" '.verified == false and .bytes == 300001 and .gbps > 0'
}

# The small window makes the sender wait for its buffers, and reuse them.
lends_its_buffers() {
	local verify

	for verify in "" --no-verify; do
		run "$1" bw --zerocopy --bytes 1m --size 7001 --window 64k $verify >"$TMP/out"
		expect_json "$(<"$TMP/out")" '.bytes == 1048576 and .zerocopy_sends >= 150'
	done
}

connects() {
	run "$1" connect --count 5 --warmup-count 1 >"$TMP/out"
	expect_json "$(<"$TMP/out")" '.count == 5 and .per_second > 0'
}

# The first server has only one of the transports. In virtual time, only a slow link lets time pass.
compares() {
	local status=0 plane

	for plane in plane0 plane1; do
		on h0 tc qdisc replace dev $plane root netem rate 100mbit
		defer on h0 tc qdisc delete dev $plane root
	done
	spawn_on h1 mrc-perf server -t rdm --runs 2
	on h0 mrc-perf compare "$(address rdm h1)" --tcp-address "$(address tcp h1)" --wait 1s \
		--time 3ms --size 16k --count 3 --json >"$TMP/out" || status=$?
	expect "exit status" $status -eq 1
	expect_json "$(<"$TMP/out")" '.results | .[0].latency_ns.min > 0 and
		(.[1:] | all(.error | test("refused")))'

	spawn_on h1 mrc-perf server --compare -p 7480
	on h0 mrc-perf compare "$(address rdm h1)" --tcp-address "$(address tcp h1)" -p 7480 \
		--time 3ms --size 16k --count 3 --json >"$TMP/out"
	expect_json "$(<"$TMP/out")" '.results | length == 6 and all(.bytes > 0) and
		(map(select(.zerocopy | not)) | all(.latency_ns.min > 0) and
			(.[1:] | all(.per_second > 0)))'
}

sums() {
	local rank ranks=() addresses=()

	for rank in 0 1 2; do
		addresses+=("$(address "$1" h$rank)")
	done
	for rank in 0 1 2; do
		spawn_on h$rank mrc-perf allreduce -t "$1" --rank $rank --size 70001 --count 2 \
			--window 16k --json "${addresses[@]}" >"$TMP/rank$rank"
		ranks+=($!)
	done
	for rank in 0 1 2; do
		wait "${ranks[rank]}"
		expect_json "$(<"$TMP/rank$rank")" '.size == 70008 and (.steps_ns | length) == 2'
	done
}

copies() {
	local size

	for size in 100003 1 0; do
		head -c $size /dev/urandom >"$TMP/a file"
		run rdm copy "$TMP/a file" --window 16k
		cmp "$TMP/a file" "$TMP/the copy"
	done
}

tiny_writes_reach_a_slow_reader() {
	run rdm bw --bytes 4500 --size 3 --read-after 5ms --read-rate 1mbit >"$TMP/out"
	expect_json "$(<"$TMP/out")" '.bytes == 4500 and .longest_pause_ns >= 5e6'
}

a_timed_run_ends() {
	run rdm bw --warmup 10ms --time 50ms --rate 10mbit >"$TMP/out"
	expect_json "$(<"$TMP/out")" '.duration_ns == 5e7 and .measured_bytes < .bytes'
}

# The receiver's firewall rewrites part of each large segment. Over veth, TCP checks no checksum.
a_changed_byte_is_caught() {
	local status=0

	defer on h1 nft flush ruleset
	on h1 nft -f - <<-EOF
		table ip6 damage {
			chain in {
				type filter hook input priority 0
				tcp dport 7471 meta length > 2000 @ih,800,32 set 0
			}
		}
	EOF
	spawn_on h1 mrc-perf server -t tcp --output "$TMP/the copy"
	on h0 mrc-perf "$@" "$(address tcp h1)" -t tcp --json >"$TMP/out" || status=$?
	expect "exit status" $status -eq 3
	expect_json "$(<"$TMP/out")" '.error | test("wrong|checksum")'
}

# Clients that leave, before their start and in mid-run, do not hold the server up.
the_server_outlives_its_clients() {
	local options h1

	h1=$(mrc-lab address h1)
	spawn_on h1 mrc-perf server -t "$1" --runs 0
	for options in "--start-at $((EPOCHSECONDS + 86400))" "--rate 100kbit"; do
		# shellcheck disable=SC2086
		on h0 timeout 2 mrc-perf bw "$h1" -t "$1" $options && fail "the client ended by itself"
	done
	on h0 timeout 20 mrc-perf bw "$h1" -t "$1" --bytes 1k
}

failures_are_named() {
	local h1

	h1=$(mrc-lab address h1)
	expect_error "refused" on h0 mrc-perf bw "$h1" --wait 0
	expect_error "open $TMP/none: No such file" on h0 mrc-perf copy "$TMP/none" "$h1"
	expect_error "--time: .*5" mrc-perf bw "$h1" --time 5
	expect_error "--start-at: .*epoch" mrc-perf bw "$h1" --start-at 5m
	expect_error "set --timeout" on h0 mrc-perf bw "$h1" -t mptcp --timeout 1s
	expect_error "open $TMP/a[?]b: No" mrc-perf copy "$TMP/a"$'\n'b "$h1"
	expect_error "stream and tcp only" mrc-perf bw "$h1" --zerocopy
	expect_error "excludes" mrc-perf bw "$h1" --no-verify --rate 1gbit
	expect_error "connect needs" mrc-perf connect "$h1"
	expect_error "four ports" mrc-perf server --compare -p 65533
	expect_error "--rank" mrc-perf allreduce --rank 2 "$h1" "$h1"
	spawn_on h1 mrc-perf server
	expect_error "no --output" on h0 mrc-perf copy "$0" "$h1"
	spawn_on h1 mrc-perf server -p 7472 --output /dev/full
	expect_error "No space left" on h0 mrc-perf copy "$0" "$h1" -p 7472
}

lab_up --hosts 3 --planes 2 --no-mrcd
for transport in rdm stream tcp mptcp; do
	check "bandwidth and latency over $transport" measures $transport
	check "all-reduce over $transport" sums $transport
	check "unverified bandwidth over $transport" floods $transport
done
for transport in stream tcp mptcp; do
	check "connections a second over $transport" connects $transport
done
check "MSG_ZEROCOPY over stream" lends_its_buffers stream
check "MSG_ZEROCOPY over tcp" lends_its_buffers tcp
check "one command compares the transports" compares
check "files of any size are copied" copies
check "tiny writes reach a slow reader" tiny_writes_reach_a_slow_reader
check "a timed run ends" a_timed_run_ends
check "a changed byte fails bw" a_changed_byte_is_caught bw --bytes 20k
check "a changed byte fails lat" a_changed_byte_is_caught lat --size 3k --count 1
check "a changed byte fails a copy" a_changed_byte_is_caught copy "$SELFTESTS/lib/lib.sh"
check "an rdm server outlives its clients" the_server_outlives_its_clients rdm
check "a stream server outlives its clients" the_server_outlives_its_clients stream
check "failures are named" failures_are_named
