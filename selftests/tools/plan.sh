#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: stock 6.1
#
# What mrc-plan writes, given to the programs and the kernel that it is written for.

source "$(dirname "$0")/../lib/lib.sh"

# stand_in NAMESPACE FILE: a namespace with the ports that FILE names, after "ip -batch FILE".
stand_in() {
	ip netns add "$1"
	defer ip netns del "$1"
	sed -n 's/^link set \([^ ]*\) .*/link add \1 type dummy/p' "$2" | on "$1" ip -batch -
	on "$1" ip -batch "$2"
}

routes() {
	on "$1" ip -6 route show | grep -v ^fe80 | sort
}

# The kernel's memory, in KiB, of the kinds that the module allocates.
kernel_memory() {
	awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { sum += $2 } END { print sum }' /proc/meminfo
}

batches_match_the_lab() {
	local shape=(--hosts 3 --leaves 2 --spines 2 --planes 2 --address-plan "$1") file node

	mrc-plan write "$TMP/$1" "${shape[@]}"
	lab_up --bare "${shape[@]}"
	for file in "$TMP/$1"/{hosts/h2,switches/p1leaf0,switches/p1spine1}.ip; do
		node=$(basename "$file" .ip)
		stand_in "copy-$node" "$file"
		expect_equal "routes of $node" "$(routes "copy-$node")" "$(routes "$node")"
	done
}

json_and_cabling_agree() {
	mrc-plan write "$TMP/small" --radix 4 --planes 2
	expect_json "$(<"$TMP/small/switches/p1leaf3.json")" '
		(.ports | map(.peer)) == ["h3", "h7", "p1spine0", "p1spine1"] and
		(.routes | map(select(.prefix | startswith("5f00")) | [.prefix, .action, .port])) == [
			["5f00::/32", "discard", null], ["5f00:0:2403::/48", "uN", null],
			["5f00:0:6400::/48", "forward", "host0"], ["5f00:0:6401::/48", "forward", "host1"],
			["5f00:0:4400::/48", "forward", "spine0"], ["5f00:0:4401::/48", "forward", "spine1"]]'
	expect "lines of cabling" "$(wc -l <"$TMP/small/cabling.csv")" -eq $((1 + 2 * (8 + 4 * 2)))
	grep -qx 1,h7,plane1,p1leaf3,host1 "$TMP/small/cabling.csv"
}

# A switch loads a released plan's file, and then a grown plan's file twice.
files_load_again() {
	local shape=(--leaves 2 --spines 2 --planes 2 --mtu 9000) leaf=switches/p1leaf0.ip

	mrc-plan write "$TMP/grown" --hosts 4 "${shape[@]}"
	expect_equal "what a host changes" \
		"$(mrc-plan write "$TMP/grown" --update --hosts 5 |
			sed -nE 's,^changed: (.*/)?(hosts/|switches/|frr/|sonic/)([^./]*).*,\3,p' | sort -u | xargs)" \
		"fabric h4 p0leaf0 p1leaf0"
	stand_in fresh "$TMP/grown/$leaf"
	stand_in old "$SELFTESTS/abi/plan/$leaf"
	on old ip link add host2 type dummy
	on old ip -batch "$TMP/grown/$leaf"
	on old ip -batch "$TMP/grown/$leaf"
	expect_equal "routes" "$(routes old)" "$(routes fresh)"

	stand_in host "$TMP/grown/hosts/h4.ip"
	on host ip -batch "$TMP/grown/hosts/h4.ip"
	on host ip-mrc -batch "$TMP/grown/hosts/h4.mrc"
	on host ip-mrc -batch "$TMP/grown/hosts/h4.mrc"
	expect_json "$(mrc_json host plane show)" 'length == 2'
	expect_match "with another leaf" "$(mrc-plan write "$TMP/grown" --update --leaves 3)" 'moved: h2 now has'
}

refusals_write_nothing() {
	mkdir "$TMP/used"
	echo mine >"$TMP/used/cabling.csv"
	expect_error 'not an empty folder' mrc-plan write "$TMP/used" --radix 4
	expect_equal "the old file" "$(<"$TMP/used/cabling.csv")" mine
	expect_error '512 leaves overflow the 8-bit' mrc-plan write "$TMP/no" --radix 512 --index-bits 8
	expect_error 'zero uSID' mrc-plan write "$TMP/no" --radix 4 --leaf-role 0
	expect_error 'no "h8"' mrc-plan write "$TMP/no" --radix 4 --only h0 --only h8
	[[ ! -e $TMP/no ]]
}

the_largest_plan_loads() {
	local host=$TMP/large/hosts/h70005 memory start milliseconds

	mrc-plan write "$TMP/large" --radix 512 --planes 8 --rate 100gbit --only h70005
	mrcd --check --config "$host.toml"
	stand_in large "$host.ip"
	on large ip-mrc dev show

	memory=$(kernel_memory)
	start=${EPOCHREALTIME/[.,]/}
	on large ip-mrc -batch "$host.mrc"
	milliseconds=$(((${EPOCHREALTIME/[.,]/} - start) / 1000))
	memory=$(($(kernel_memory) - memory))
	virtual_time || note "one host of 131,072 loaded in $milliseconds ms"
	note "one host of 131,072 took $memory KiB"
	# KASAN holds on to what is freed.
	debug_kernel || expect "KiB of kernel memory" "$memory" -lt 4096

	expect_json "$(mrc_json large route show)" 'length == 512'
	# From leaf 373 (0x175) to downlink 9 of leaf 300 (0x12c).
	# shellcheck disable=SC2016 # The variables are jq's.
	expect_json "$(mrc_json large ev get fd00:0:12c:9::1)" '
		def usid(role; plane; index): role * 8192 + plane * 1024 + index;
		def number: explode | reduce .[] as $digit (0; . * 16 + $digit % 87 % 48);
		length >= 256 and (map(.sid) | unique | length) == length and all(
			(.sid | split(":")[2:6] | map(number)) as [$near, $spine, $far, $port] |
			$near == usid(1; .plane; 373) and $far == usid(1; .plane; 300) and
			$port == usid(3; .plane; 9) and ($spine - usid(2; .plane; 0) | . >= 0 and . < 256))'
}

another_address_plan_carries_data() {
	local spine

	lab_up --planes 2 --hosts 3 --address-plan ua --rate 10gbit
	spawn_on h1 mrc-perf server
	expect_json "$(on h0 mrc-perf bw "$(mrc-lab address h1)" --bytes 1m --json)" .verified
	for spine in p{0,1}spine{0,1}; do
		expect_json "$(on "$spine" tc -s -j qdisc show dev leaf1)" '.[0].bytes > 100000'
	done
	on h0 ping -c 1 -W 5 "$(mrc-lab address h2)"
}

check "ip -batch gives a node the routes that it has in the lab" batches_match_the_lab un
check "the JSON and the cabling list describe the same ports" json_and_cabling_agree
check "growth changes few files, and they load over the old ones" files_load_again
check "a refused plan writes nothing" refusals_write_nothing
check "one host's share of 131,072 is small, and yields the right paths" the_largest_plan_loads
if [[ $(uname -r) == 6.1.* ]]; then
	skip "the uA plan" "Linux 6.1 cannot be a uA switch"
else
	check "ip -batch gives a uA switch the routes that it has in the lab" batches_match_the_lab ua
	check "the uA plan carries data by configuration alone" another_address_plan_carries_data
fi
