# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash disable=SC2030,SC2031
#
# What every selftest sources: TAP output, assertions, clean-up and the lab.
# Documentation/development.rst shows a whole test.

set -u -o pipefail
shopt -s inherit_errexit

KSFT_FAIL=1
KSFT_SKIP=4

# shellcheck disable=SC2034 # For the tests.
SELFTESTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# The files of the project that tests read: links in the source tree, and copies once installed.
# shellcheck disable=SC2034
PROJECT=$SELFTESTS/lib/project
TMP=$(mktemp -d)

# The installed collection brings its programs, and a wrapper for an ip that lacks "ip mrc".
if [[ -d $SELFTESTS/build ]]; then
	PATH=$SELFTESTS/build/bin:$PATH
	export TC_LIB_DIR=$SELFTESTS/build/lib/tc
	ip mrc dev &>/dev/null || PATH=$PROJECT/userspace/ip-mrc/iproute2:$PATH
fi
# run_kselftest.sh starts a test through stdbuf, whose library would be loaded into every program.
[[ ${LD_PRELOAD:-} != */libstdbuf.so ]] || unset LD_PRELOAD

tap_count=0
tap_failures=0
deferred=()

# Results

# note TEXT...: a diagnostic that is shown even if the case passes.
note() {
	printf '# %s\n' "$*" >&"$tap"
}

# check NAME COMMAND...: one case. It runs in a subshell and fails with the first command that
# fails; its output is shown only then.
check() {
	local name=$1 status

	tap_count=$((tap_count + 1))
	(
		deferred=()
		trap run_deferred EXIT
		trap 'echo "status $? at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
		set -eE
		"${@:2}"
	) >"$TMP/case.log" 2>&1 </dev/null
	status=$?
	if ((status == 0)); then
		echo "ok $tap_count $name"
		return
	fi
	tap_failures=$((tap_failures + 1))
	sed 's/^/# /' "$TMP/case.log"
	echo "not ok $tap_count $name"
}

# skip NAME REASON
skip() {
	tap_count=$((tap_count + 1))
	echo "ok $tap_count $1 # SKIP $2"
}

# check_long NAME COMMAND...: a case that runs only if the slow ones are wanted.
check_long() {
	if long_run; then check "$@"; else skip "$1" "is slow; set MRC_LONG=1"; fi
}

# skip_all REASON: end a test that cannot run here, before its first case.
skip_all() {
	trap - EXIT
	run_deferred
	rm -rf "$TMP"
	echo "1..0 # SKIP $1"
	exit $KSFT_SKIP
}

# needs PROGRAM...: skip the test unless they are installed.
needs() {
	local program

	for program; do
		command -v "$program" >/dev/null || skip_all "needs $program"
	done
}

# fail TEXT...: end the case, or outside a case the whole test.
fail() {
	echo "$*" >&2
	exit $KSFT_FAIL
}

# Whether the slow cases are wanted.
long_run() {
	[[ -n ${MRC_LONG:-} ]]
}

# The debug guests are several times slower, and their objects larger.
debug_kernel() {
	[[ ${MRC_GUEST:-} == *debug ]]
}

# More seeds try the daemon's reasoning, which the kernel's checks do not watch.
many_seeds() {
	long_run && ! debug_kernel
}

virtual_time() {
	[[ ${MRC_GUEST:-} == timed* ]]
}

# Assertions

# expect WHAT NUMBER OPERATOR NUMBER, as in: expect "packets resent" "$resent" -gt 0
expect() {
	test "$2" "$3" "$4" || fail "$1: expected $3 $4, got $2"
}

# expect_equal WHAT ACTUAL EXPECTED
expect_equal() {
	[[ $2 == "$3" ]] || fail "$1: expected '$3', got '$2'"
}

# expect_match WHAT TEXT REGEX
expect_match() {
	[[ $2 =~ $3 ]] || fail "$1: expected /$3/, got '$2'"
}

# expect_json JSON FILTER: jq must find the filter true.
expect_json() {
	jq -ne "input | $2" <<<"$1" >/dev/null || fail "expected $2 of $1"
}

# expect_error REGEX COMMAND...: the command must fail, and say why.
expect_error() {
	local output

	! output=$("${@:2}" 2>&1) || fail "expected to fail: ${*:2}"
	expect_match "${*:2}" "$output" "$1"
}

# wait_for SECONDS COMMAND...: poll until the command succeeds.
wait_for() {
	local deadline=$((${EPOCHREALTIME/[.,]/} + $1 * 1000000))

	until "${@:2}"; do
		((${EPOCHREALTIME/[.,]/} < deadline)) || fail "not so after $1 s: ${*:2}"
		sleep 0.02
	done
}

# Clean-up

# defer COMMAND...: run it when the case ends, or outside a case when the test does. Last first.
defer() {
	deferred=("${*@Q}" "${deferred[@]}")
}

run_deferred() {
	local action

	trap - ERR
	set +e
	for action in "${deferred[@]}"; do
		eval "$action"
	done
	deferred=()
}

# stop PID: end a child that may have ended already.
stop() {
	kill "$1" 2>/dev/null || return 0
	wait "$1" 2>/dev/null || true
}

# spawn PROGRAM...: start it in the background, as $!, and defer its end.
spawn() {
	"$@" <&0 &
	defer stop $!
}

finish() {
	local status=$?

	run_deferred
	rm -rf "$TMP"
	echo "1..$tap_count"
	((status != 0 || tap_failures == 0)) || status=$KSFT_FAIL
	exit $status
}

# The lab

# lab_up [OPTION...]: build a lab, and defer its removal.
lab_up() {
	mrc-lab up "$@" >&2 || fail "mrc-lab up $* failed"
	defer mrc-lab down
}

# lab_fail TARGET... [OPTION...]: break part of the lab, and defer mending all of it.
lab_fail() {
	mrc-lab fail "$@" >&2
	defer mrc-lab restore all
}

# on NAMESPACE PROGRAM...
on() {
	nsenter --net="/run/netns/$1" "${@:2}"
}

# spawn_on NAMESPACE PROGRAM...
spawn_on() {
	spawn nsenter --net="/run/netns/$1" "${@:2}"
}

# mrc_json HOST ARGUMENT...: what "ip -j -s mrc ARGUMENT..." prints there.
mrc_json() {
	on "$1" ip-mrc -j -s "${@:2}"
}

exec {tap}>&1
echo "TAP version 13"
[[ $EUID == 0 && -d /sys/module/mrc ]] || skip_all "needs root and the mrc module; scripts/vm gives both"
trap finish EXIT
