#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: stock
#
# A plan's files for FRR, in Debian 13's FRR on each switch of one plane:
#
#	h0 -- leaf0 -- spine0 -- leaf1 -- h1

source "$(dirname "$0")/../lib/lib.sh"

# vtysh_on SWITCH ARGUMENT...
vtysh_on() {
	on "$1" "$MRC_FRR/run" vtysh --config_dir "$TMP" --pathspace "$1" "${@:2}"
}

cable_as_planned() {
	local node port peer peer_port

	for node in h0 h1 "${SWITCHES[@]}"; do
		ip netns add "$node"
		defer ip netns delete "$node"
		ip -n "$node" link set lo up
	done
	while IFS=, read -r _ node port peer peer_port; do
		ip -n "$node" link add "$port" mtu 4352 type veth peer "$peer_port" mtu 4352 netns "$peer"
		ip -n "$node" link set "$port" up
		ip -n "$peer" link set "$peer_port" up
	done < <(tail -n +2 "$TMP/plan/cabling.csv")
}

start_frr() {
	local daemon

	ip -n "$1" link add sr0 up type dummy
	mkdir -p "/run/frr/$1" "$TMP/$1"
	touch "$TMP/$1/"{vtysh,frr}.conf
	for daemon in zebra mgmtd staticd; do
		spawn_on "$1" "$MRC_FRR/run" $daemon --pathspace "$1" --user root --group root \
			--vty_port 0 &>"$TMP/$1/$daemon.log"
		wait_for 60 test -S "/run/frr/$1/$daemon.vty"
	done
}

load() {
	vtysh_on "$1" --inputfile "$TMP/plan/frr/$1.conf" >/dev/null
}

the_switches_forward() {
	local node before

	mrc-plan write "$TMP/plan" --hosts 2 --leaves 2 --spines 1 --planes 1
	cable_as_planned
	for node in "${SWITCHES[@]}"; do
		start_frr "$node"
		load "$node"
	done
	before=$(vtysh_on p0leaf0 --command 'show running-config')
	load p0leaf0
	expect_equal "after a second load" "$(vtysh_on p0leaf0 --command 'show running-config')" "$before"
	expect_match "the SID" "$before" 'sid 5f00:0:2000::/48 locator MRC behavior uN'

	for node in h0 h1; do
		ip -n $node -batch "$TMP/plan/hosts/$node.ip"
		ip-mrc -n $node -batch "$TMP/plan/hosts/$node.mrc"
	done
	wait_for 30 ip-mrc -n h0 trace fd00:0:1::1
	spawn_on h1 mrc-perf server
	expect_json "$(on h0 mrc-perf bw fd00:0:1::1 --bytes 1m --json)" .verified
}

[[ -n ${MRC_FRR:-} ]] || skip_all "MRC_FRR is not set; scripts/test --long sets it"
[[ -n ${MRC_GUEST:-} ]] || skip_all "mounts over parts of /etc and /var, which it does only in a guest"
SWITCHES=(p0leaf0 p0leaf1 p0spine0)

# What installing the package would provide: a group, rules for PAM, and a place for state.
{ cat /etc/group && echo frrvty:x:0:root; } >"$TMP/group"
mount --bind "$TMP/group" /etc/group
defer umount /etc/group
cp -r /etc/pam.d "$TMP"
cp "$MRC_FRR/etc/pam.d/frr" "$TMP/pam.d"
mount --bind "$TMP/pam.d" /etc/pam.d
defer umount /etc/pam.d
mount -t tmpfs tmpfs /var/lib
defer umount /var/lib

check "FRR loads the files twice, and its switches forward MRC" the_switches_forward
