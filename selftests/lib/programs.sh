# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# For the tests that run other people's programs under mrc-run.

source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

SILENCED=3

# What to put before a program to get that of the release under test.
RELEASE=()

# check_debian_13 NAME COMMAND...: a case with Debian 13's programs and libraries.
check_debian_13() {
	# shellcheck disable=SC2034 # For the command.
	local RELEASE=("${MRC_DEBIAN_13:-}/run")

	if [[ -n ${MRC_DEBIAN_13:-} ]]; then
		check "Debian 13: $1" "${@:2}"
	else
		skip "Debian 13: $1" "MRC_DEBIAN_13 is not set; scripts/test --long sets it"
	fi
}

# check_releases NAME COMMAND...: a case with the installed programs, and one with Debian 13's.
check_releases() {
	check "$@"
	check_debian_13 "$@"
}

# needs_python MODULE: skip the test unless Debian's Python has the module.
needs_python() {
	/usr/bin/python3 -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' \
		"$1" || skip_all "needs the Python module $1"
}

# listening HOST PORT
listening() {
	[[ -n $(on "$1" ss -Hltn "sport = :$2") ]]
}

# mark HOST: remember its counters.
mark() {
	mrc_json "$1" stats >"$TMP/marked.$1"
}

# since_mark HOST: what it has sent since, as {"bytes", "retransmits", "planes": [bytes...]}.
# That is until now, or until its counters were saved in $TMP/until.HOST.
since_mark() {
	local now

	if [[ -e $TMP/until.$1 ]]; then now=$(<"$TMP/until.$1"); else now=$(mrc_json "$1" stats); fi
	jq -c --slurpfile marked "$TMP/marked.$1" <<<"$now" '
		.[0] as $now | $marked[0][0] as $was |
		def more(f): ($now | f) - ($was | f);
		{bytes: more(.counters["tx-write-bytes"]), retransmits: more(.counters.retransmits),
		 planes: [range($now.planes | length) as $n | more(.planes[$n].tx_bytes)]}'
}

# expect_sprayed HOST BYTES: since the mark it has sent that much as MRC writes, and each of the
# eight planes has carried at least a 40th of that. Probes and acknowledgements come to far less.
expect_sprayed() {
	local sent

	sent=$(since_mark "$1")
	note "$1 sent $sent"
	expect_json "$sent" ".bytes >= $2 and (.planes | length == 8 and min >= $2 / 40)"
}

# expect_recovered HOST...: between them they lost packets, and left the silent plane. A guest that
# pauses resends too, so that alone would not show that the fault came in time.
expect_recovered() {
	local host

	expect_json "$(for host; do since_mark "$host"; done | jq -s .)" "
		(map(.retransmits) | add > 0) and
		(map(.planes) | transpose | map(add) | .[$SILENCED] < 0.9 * add / length)"
}

# silence_after BYTES: silence a plane once the hosts have sent that much.
silence_after() {
	echo "0s fail plane $SILENCED" >"$TMP/plot"
	defer mrc-lab restore all
	spawn mrc-lab play --after "$1" "$TMP/plot"
}

# A retired plane comes back only as its probes are answered.
planes_are_back() {
	local host

	for host; do
		mrc_json "$host" ev show | jq -e 'all(.state != "assumed-bad")' >/dev/null || return
	done
}
