#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
#
# mrcd names seeded grey faults within 10 s, and nothing else: with no job, with one from h0 to h1,
# and through an incast on h1. That host runs no daemon. On each of four planes:
#
#	h0, h2 -- leaf0 -- spine0, spine1 -- leaf1 -- h1

source "$(dirname "$0")/../lib/mrcd.sh"

KINDS=(optic mtu class delay load cut)
JOBS=(none one incast)
declare -A SYMPTOMS=([optic]=length [mtu]=length [class]=class [delay]=delay [load]=load [cut]=silent)

# port_of NODE PEER
port_of() {
	case $1:$2 in
	h*) echo "plane${2:1:1}" ;;
	*:h*) echo host0 ;;
	*) echo "${2:2}" ;;
	esac
}

# on_arrival NODE PORT U32-FILTER...
on_arrival() {
	tc -n "$1" qdisc add dev "$2" clsact
	repairs+=("tc -n $1 qdisc delete dev $2 clsact")
	tc -n "$1" filter add dev "$2" ingress protocol ipv6 u32 "${@:3}"
}

# break_link KIND FROM TO
break_link() {
	local port classes=(10 12 0)

	port=$(port_of "$3" "$2")
	case $1 in
	optic) on_arrival "$3" "$port" match u16 0x1000 0x1000 at 4 action ok random netrand drop 8 ;;
	mtu)
		ip -n "$(switch_of "$2" "$3")" link set "$(switch_port_of "$2" "$3")" mtu 1500
		repairs+=("ip -n $(switch_of "$2" "$3") link set $(switch_port_of "$2" "$3") mtu 4352")
		;;
	class) on_arrival "$3" "$port" match ip6 priority $((classes[RANDOM % 3] << 2)) 0xfc action drop ;;
	delay) mrc-lab fail link "$2" "$3" --one-way --delay 300us ;;
	load) on_arrival "$3" "$port" match u32 0 0 action police rate 150mbit burst 32k mtu 64k drop ;;
	cut) mrc-lab fail link "$2" "$3" --one-way ;;
	esac
}

# A host's own MTU is no grey fault, so that is lowered at a switch's end of the link.
switch_of() {
	if [[ $2 == h* ]]; then echo "$1"; else echo "$2"; fi
}

switch_port_of() {
	if [[ $2 == h* ]]; then port_of "$1" "$2"; else port_of "$2" "$1"; fi
}

repair() {
	local each

	for each in "${repairs[@]}"; do $each; done
	repairs=()
	mrc-lab restore all
}

start_jobs() {
	local host

	for host; do
		spawn_on h1 mrc-perf server --port 747"$host" >/dev/null
		jobs+=($!)
		spawn_on h"$host" mrc-perf bw "$(mrc-lab address h1)" --port 747"$host" --time 12s
		jobs+=($!)
	done
}

# within SECONDS COMMAND...: as wait_for, but asking less often, since virtual time is dear here.
within() {
	local deadline=$(($(now_ms) + $1 * 1000))

	until "${@:2}"; do
		(($(now_ms) < deadline)) || fail "not so after $1 s: ${*:2}; $(health h0)"
		sleep 0.2
	done
}

names_fault() {
	local kind=${KINDS[$1 % 6]} job=${JOBS[$1 / 6 % 3]} repairs=() jobs=() logged=()
	local plane way hop link host start took accused

	RANDOM=$1
	plane=$((RANDOM % 4))
	way=(h0 "p${plane}leaf0" "p${plane}spine$((RANDOM % 2))" "p${plane}leaf1" h1)
	hop=$((RANDOM % 4))
	# Cuts near the host are diagnosis.sh's, and only a job shows loss under load.
	[[ $kind != cut ]] || hop=$((2 + hop % 2))
	[[ $kind != load || $job != none ]] || job=one
	link="link ${way[hop]} ${way[hop + 1]}"
	((hop < 2)) || link="link ${way[hop + 1]} ${way[hop]}"

	for host in 0 2; do logged[host]=$(wc -l <$LAB/h$host.log); done
	defer repair
	case $job in
	one) start_jobs 0 ;;
	incast) start_jobs 0 2 ;;
	esac
	sleep 0.1

	start=$(now_ms)
	break_link "$kind" "${way[@]:hop:2}"
	within 10 health_is h0 "any(.faults[]; .suspects[0] == \"$link\" and
		.symptom == \"${SYMPTOMS[$kind]}\" and .since >= $((start / 1000 - 1)))"
	took=$(($(now_ms) - start - $(health h0 | jq '[.faults[].age_ns] | min / 1e6 | floor')))
	note "$kind, $link, job $job: named after $took ms of virtual time"

	for host in "${jobs[@]}"; do stop "$host"; done
	repair
	for host in 0 2; do
		within 20 is_healthy h$host
		accused=$(accusations h$host "${logged[host]}")
		((host != 0)) || expect_match "what h0 accused" "$accused" "$link"
		expect_equal "what else h$host accused" \
			"$(grep -vF -e "$link" -f "$TMP/h$host.overdue" <<<"$accused")" ""
		# A host that has yet to name this fault may do so during the next seed.
		if [[ $accused != *"$link"* ]]; then echo "$link"; fi >"$TMP/h$host.overdue"
	done
}

virtual_time || skip_all "needs virtual time"

lab_up --hosts 3 --planes 4 --rate 1gbit --delay 25us
kill "$(<$LAB/h1.pid)"
touch "$TMP"/h{0,2}.overdue
seeds=(1 2 5)
! many_seeds || seeds=({1..50})
for seed in "${seeds[@]}"; do
	check "the grey fault of seed $seed is named within 10 s" names_fault "$seed"
done
