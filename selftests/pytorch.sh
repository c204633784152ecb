#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: stock
#
# Debian's PyTorch trains the model of userspace/examples/ddp under mrc-run, to the weights that
# it reaches over TCP, and outlives the fault that stalls TCP.
#
#   h0, h2 ==== leaf ==== two spines ==== leaf ==== h1, h3      (eight planes)

# shellcheck source=selftests/programs_lib.sh
source "$(dirname "$0")/programs_lib.sh"

export OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=1
LAUNCH=$SELFTESTS/../userspace/examples/ddp/launch.py
HOSTS=(h0 h1 h2 h3)
# Each of 12 steps sums 290 KiB of gradients, of which each host sends one and a half times.
BYTES=$((5 << 20))

# train NAME COMMAND...: all four ranks must end with the same weights, which go to $TMP/NAME.
train() {
	defer mrc-lab restore all
	"${@:2}" | tee "$TMP/output"
	expect_equal ranks "$(grep -c '^rank . weights' "$TMP/output")" 4
	sed -n 's/^rank . weights //p' "$TMP/output" | sort -u >"$TMP/$1"
	expect_match weights "$(<"$TMP/$1")" '^[0-9a-f]{64}$'
}

over_tcp() {
	"$LAUNCH" "plane$SILENCED" "$(mrc-lab address h0 --plane $SILENCED)" "$@"
}

tcp_learns() {
	train tcp over_tcp
	expect_json "$(sed -n 's/^step.* loss //p' "$TMP/output" | jq -s .)" 'last < first / 2'
}

mrc_matches_tcp() {
	local host

	for host in "${HOSTS[@]}"; do
		mark "$host"
	done
	train mrc mrc-run --strict "$LAUNCH" mrc0 "$(mrc-lab address h0)" "$@"
	cmp "$TMP/tcp" "$TMP/mrc"
	for host in "${HOSTS[@]}"; do
		expect_sprayed "$host" $BYTES
	done
}

mrc_outlives_a_plane() {
	mrc_matches_tcp --silence $SILENCED
	expect_recovered "${HOSTS[@]}"
}

tcp_stalls() {
	defer mrc-lab restore all
	expect_error "now drops everything.*stalled" over_tcp --silence $SILENCED
}

lab_up --hosts 4 --no-mrcd
check "over TCP, the model learns" tcp_learns
check "over MRC, it reaches the same weights on every plane" mrc_matches_tcp
check "over MRC, it reaches them with a plane silenced half-way" mrc_outlives_a_plane
check "the same fault stalls TCP on that plane" tcp_stalls
