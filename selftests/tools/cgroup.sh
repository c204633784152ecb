#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: stock
# long-guests: 6.1 latest
#
# "ip mrc cgroup" switches a cgroup's programs with no preload. busybox is static.

source "$(dirname "$0")/../lib/programs.sh"

TOP=/sys/fs/cgroup/mrc-switched

# within CGROUP NAMESPACE PROGRAM...
within() {
	# shellcheck disable=SC2016 # The inner shell expands these.
	sh -c 'echo $$ >"$0/cgroup.procs" && exec nsenter --net="/run/netns/$@"' "$@"
}

# The server is strict, so only MRC reaches it.
on_mrc() {
	[[ $(within "$1" h0 busybox nc "$fabric" 7 2>&1) == hello ]]
}

on_tcp() {
	expect_error refused within "$1" h0 busybox nc "$fabric" 7
}

switches_and_back() {
	defer ip-mrc cgroup flush
	ip-mrc cgroup add mrc-switched/a
	on_mrc $TOP/a
	on_mrc $TOP/a/below
	on_tcp $TOP/b
	within $TOP/b h0 ip-mrc cgroup add self
	on_mrc $TOP/b
	expect_json "$(ip-mrc -j cgroup)" 'map(.path) == ["/mrc-switched/a", "/mrc-switched/b"]'

	expect_error "not switched itself" ip-mrc cgroup delete $TOP/a/below
	ip-mrc cgroup delete $TOP/a
	on_tcp $TOP/a/below
	ip-mrc cgroup delete /mrc-switched/b
	[[ ! -e /sys/fs/bpf/mrc ]]
}

errors_name_their_cause() {
	expect_error "/sys/fs/bpf is not mounted" unshare --mount sh -c \
		"umount -q /sys/fs/bpf; ip-mrc cgroup add $TOP/a"
	expect_error 'no cgroup "/absent"' ip-mrc cgroup add ../absent
	expect_error "no process 999999" ip-mrc cgroup add pid 999999
	expect_error "takes root" setpriv --reuid 65534 ip-mrc cgroup add $TOP/a
}

# A socket of IPPROTO_MRC has MRC_SO_STRICT, and one of TCP has not.
kind_of_socket() {
	# shellcheck disable=SC2016 # These variables are Perl's.
	within $TOP/a h0 perl -e 'for $protocol (0, 262) {
		socket(S, 2, 1, $protocol) or die $!; print getsockopt(S, 313, 11) ? "M" : "T" }'
}

follows_the_module() {
	defer ip-mrc cgroup flush
	ip netns add h0
	defer ip netns delete h0
	ip-mrc cgroup add $TOP/a
	expect_equal loaded "$(kind_of_socket)" MM
	wait_for 20 rmmod mrc
	defer insmod "$MRC_MODULES/mrc.ko"
	expect_equal unloaded "$(kind_of_socket)" TT
	insmod "$MRC_MODULES/mrc.ko"
	expect_equal "loaded again" "$(kind_of_socket)" MM
}

mkdir -p $TOP/{a/below,b}
defer rmdir $TOP/{a/below,a,b,}

if [[ $(uname -r) == 6.1.* ]]; then
	check "an old kernel is named" expect_error "needs Linux 6.6.*mrc-run" ip-mrc cgroup add $TOP/a
	exit
fi

check "errors name their cause" errors_name_their_cause
if [[ -e ${MRC_MODULES:-}/mrc.ko ]]; then
	check_long "a switched program gets TCP while the module is out" follows_the_module
else
	skip "a switched program gets TCP while the module is out" "needs MRC_MODULES"
fi

lab_up --direct --planes 2 --ipv4 --no-mrcd
fabric=$(mrc-lab address h1)
spawn_on h1 mrc-run --strict socat -t 20 TCP4-LISTEN:7,reuseaddr,fork "EXEC:echo hello"
wait_for 60 listening h1 7
check "a cgroup and those below it are switched, and back" switches_and_back
