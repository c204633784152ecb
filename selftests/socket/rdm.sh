#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1
#
# The ABI of SOCK_RDM, and the example program.

source "$(dirname "$0")/../lib/lib.sh"
source "$(dirname "$0")/../lib/rdm.sh"

example_copies() {
	head -c "$1" /dev/urandom >"$TMP/file"
	spawn_on h1 example-rdm 7000 >"$TMP/copy"
	wait_for 20 send_file
	wait $!
	cmp "$TMP/file" "$TMP/copy"
}

send_file() {
	on h0 example-rdm 7000 "$(mrc-lab address h1)" <"$TMP/file"
}

rdm_lab_up
check_each selftest-rdm
check "the example copies an empty file" example_copies 0
check "the example copies a full buffer" example_copies 1M
check "the example refuses more" expect_error "longer than 1 MiB" \
	bash -c 'head -c 1025K /dev/zero | example-rdm 7000 ::1'
