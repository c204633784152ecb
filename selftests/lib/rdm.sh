# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# Runs the Catch2 programs of rdm/, which work on both hosts of a lab at once.

# Slow enough for a test to act in the middle of a transfer.
rdm_lab_up() {
	lab_up --no-mrcd --planes 2 --spines 1 --rate 200mbit
	MRC_ADDRESS_h0=$(mrc-lab address h0)
	MRC_ADDRESS_h1=$(mrc-lab address h1)
	export MRC_ADDRESS_h0 MRC_ADDRESS_h1
}

# check_each COMMAND...: one case for each that a Catch2 program lists.
check_each() {
	local name names

	# The exit status of a listing is its length.
	mapfile -t names < <("$@" --list-test-names-only)
	((${#names[@]})) || fail "$* lists no tests"
	for name in "${names[@]}"; do
		check "$name" "$@" --warn NoTests "$name"
	done
}
