#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: stock
#
# Debian's PyTorch trains the model of userspace/examples/ddp under mrc-run, to the weights that
# it reaches over TCP, and outlives the fault that stalls TCP.
#
#   h0, h2 ==== leaf ==== two spines ==== leaf ==== h1, h3      (eight planes)

source "$(dirname "$0")/../lib/programs.sh"

export OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=1
LAUNCH=$PROJECT/userspace/examples/ddp/launch.py
HOSTS=(h0 h1 h2 h3)
# Each of 12 steps sums 290 KiB of gradients, of which each host sends one and a half times.
BYTES=$((5 << 20))

# PyTorch is slow to load, so one launch runs both jobs, and two cases read its output.
# job TRANSPORT healthy|silenced
job() {
	if [[ $2 == healthy ]]; then sed '/^again/,$d' "$TMP/$1"; else sed '1,/^again/d' "$TMP/$1"; fi
}

# weights TRANSPORT FAULT: those that all four ranks end with.
weights() {
	local found

	found=$(job "$@" | sed -n 's/^rank . weights //p' | uniq -c)
	expect_match "the weights of $*" "$found" '^ *4 [0-9a-f]{64}$'
	echo "${found##* }"
}

tcp_learns() {
	defer mrc-lab restore all
	"$LAUNCH" "plane$SILENCED" "$(mrc-lab address h0 --plane $SILENCED)" $SILENCED |
		tee "$TMP/tcp" || expect_equal "the exit status" $? 3
	weights tcp healthy
	expect_json "$(job tcp healthy | sed -n 's/^step.* loss //p' | jq -s .)" 'last < first / 2'
}

tcp_stalls() {
	expect_match output "$(job tcp silenced)" "now drops everything.*stalled"
}

# expect_as_tcp FAULT
expect_as_tcp() {
	local host mrc tcp

	mrc=$(weights mrc "$1")
	tcp=$(weights tcp healthy)
	expect_equal weights "$mrc" "$tcp"
	for host in "${HOSTS[@]}"; do
		expect_sprayed "$host" $BYTES
	done
}

mrc_matches_tcp() {
	local host save=()

	for host in "${HOSTS[@]}"; do
		mark "$host"
		save+=("ip-mrc -n $host -j -s stats >$TMP/until.$host;")
	done
	defer mrc-lab restore all
	mrc-run --strict "$LAUNCH" mrc0 "$(mrc-lab address h0)" $SILENCED --between "${save[*]}" |
		tee "$TMP/mrc"
	expect_as_tcp healthy
}

mrc_outlives_a_plane() {
	local host

	for host in "${HOSTS[@]}"; do
		mv "$TMP/until.$host" "$TMP/marked.$host"
	done
	expect_as_tcp silenced
	expect_recovered "${HOSTS[@]}"
}

needs_python torch
lab_up --hosts 4 --no-mrcd
check "over TCP, the model learns" tcp_learns
check "a plane that is silenced half-way stalls TCP on it" tcp_stalls
check "over MRC, it reaches the same weights on every plane" mrc_matches_tcp
check "over MRC, it reaches them in spite of the same fault" mrc_outlives_a_plane
