#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: latest timed
# long-guests: debug stock 6.1
#
# What SOCK_STREAM promises of its own: options, buffers, memory and dead peers; and its example.
#
#   h0 ==== two planes ==== h1

source "$(dirname "$0")/../lib/lib.sh"

make_cgroup() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control &&
		mkdir /sys/fs/cgroup/mrc-selftest && defer rmdir /sys/fs/cgroup/mrc-selftest
}

own_case() {
	defer mrc-lab restore all
	selftest-contract "$1" h0 "$h0" h1 "$h1"
}

send_file() {
	on h0 example-stream 7000 "$h1" <"$TMP/file"
}

example_copies_a_file() {
	head -c 1000001 /dev/urandom >"$TMP/file"
	spawn_on h1 example-stream 7000 >"$TMP/copy"
	wait_for 20 send_file
	wait $!
	cmp "$TMP/file" "$TMP/copy"
}

mapfile -t cases < <(selftest-contract list-own)
((${#cases[@]})) || fail "selftest-contract lists no case"
make_cgroup || fail "cannot make a memory cgroup"

lab_up --direct --planes 2 --no-mrcd
h0=$(mrc-lab address h0)
h1=$(mrc-lab address h1)

check "the example copies a file" example_copies_a_file
for name in "${cases[@]}"; do
	check "$name" own_case "$name"
done
