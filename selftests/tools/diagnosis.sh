#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
#
# With no job running, mrcd names seeded random faults within a second, and nothing else.
# On each of eight planes:
#
#	h0 -- leaf0 -- spine0, spine1 -- leaf1 -- h1

source "$(dirname "$0")/../lib/mrcd.sh"

KINDS=(cut one-way loss switch sid)

# break_plane HOST-NUMBER PLANE KIND: break something that the host's probes cross, and add what it
# has to accuse to "expected".
break_plane() {
	local leaf=p$2leaf$1 spine=p$2spine$((RANDOM % 2)) near far ends culprit

	if ((RANDOM % 3)); then
		near=$leaf far=$spine culprit="link $leaf $spine"
	else
		near=h$1 far=$leaf culprit="link h$1 $leaf or switch $leaf"
	fi
	if ((RANDOM % 2)); then ends=("$near" "$far"); else ends=("$far" "$near"); fi

	case $3 in
	cut) fault=(link "${ends[@]}") ;;
	one-way) fault=(link "${ends[@]}" --one-way) ;;
	loss) fault=(link "${ends[@]}" --loss 5) ;;
	switch) fault=(switch "$far") ;;
	sid)
		fault=(sid "${ends[@]}")
		[[ ${ends[0]} != h* ]] && ((RANDOM % 2)) || fault=(sid "$far")
		;;
	esac
	[[ ${#fault[@]} != 2 || $far != "$spine" ]] || culprit="switch $spine"

	mrc-lab fail "${fault[@]}"
	faults+=("${fault[*]};")
	expected+=("$culprit")
}

# names_faults SEED: every third seed breaks two planes at once.
names_faults() {
	local expected=() faults=() fault host plane logged start asked report took

	RANDOM=$1
	host=$((RANDOM % 2)) plane=$((RANDOM % 8))
	logged=$(wc -l <$LAB/h$host.log)
	defer mrc-lab restore all

	start=$(now_ms)
	break_plane $host $plane "${KINDS[$1 % 5]}"
	(($1 % 3)) || break_plane $host $(((plane + 1 + RANDOM % 7) % 8)) "${KINDS[RANDOM % 5]}"
	sleep 0.95
	report=$(health h$host)
	asked=$(($(now_ms) - start))

	expect "milliseconds until the report" $asked -le 1000
	expect_equal "suspects after ${faults[*]}" \
		"$(jq -r '.faults[].suspects | join(" or ")' <<<"$report" | sort)" \
		"$(printf '%s\n' "${expected[@]}" | sort)"
	expect_json "$report" 'all(.faults[]; .denied and .ambiguous == (.suspects | length > 1))'
	took=$((asked - $(jq '[.faults[].age_ns] | min / 1e6 | ceil' <<<"$report")))
	note "${faults[*]} named after $took ms of virtual time"

	mrc-lab restore all
	eventually is_healthy h0
	eventually is_healthy h1
	expect_equal "all that was ever accused" "$(accusations h$host "$logged")" \
		"$(printf '%s\n' "${expected[@]}" | sort)"
}

tells_link_from_spine() {
	lab_up --planes 2 --rate 100gbit --delay 1us "$@"
	mrc-lab fail link p0leaf0 p0spine1
	mrc-lab fail switch p1spine0
	eventually health_is h0 \
		'[.faults[].suspects] == [["link p0leaf0 p0spine1"], ["switch p1spine0"]]'
}

admits_doubt() {
	lab_up --planes 2 --spines 1
	mrc-lab fail link p1leaf0 p1spine0
	eventually health_is h0 '.faults != []'
	expect_match "ip mrc health" "$(on h0 ip mrc health)" \
		'link p1leaf0 p1spine0 or switch p1spine0 .*cannot tell'
}

follows_carrier() {
	lab_up --planes 2 "${@:2}"
	mrc-lab fail port h0 1 --carrier
	eventually health_is h0 "[.faults[] | .suspects, .symptom] == [[\"$1\"], \"no-carrier\"]"
	mrc-lab restore all
	eventually is_healthy h0
}

two_plain_servers() {
	lab_up --planes 2 --bridge each
	eventually health_is h0 .healthy
	mrc-lab fail plane 1
	eventually health_is h0 '[.faults[].suspects[], .planes[].state] == ["path from plane1 to fd00::2", "up", "down"]'
	mrc-lab restore all
	eventually health_is h0 .healthy
	mrc-lab fail all
	eventually health_is h0 '.healthy == false and (.problems[0] | startswith("no peer answers"))'
}

keeps_the_last_plane() {
	lab_up --planes 2
	mrc-lab fail port h0 0 --loss 5
	eventually health_is h0 '.planes[0].denied'
	mrc-lab fail plane 1
	eventually health_is h0 '[.planes[].denied] == [false, true]'
	on h0 ping -q -c 5 -i 0.01 "$(mrc-lab address h1)"
}

virtual_time || skip_all "needs virtual time"

check "a link is told from a spine, with uA port SIDs" tells_link_from_spine --address-plan ua
check "a link is told from a spine, with no SRH for data" tells_link_from_spine --encap seg6-reduced
check "with no detour, both causes are named" admits_doubt
check "lost carrier names the link" follows_carrier "link h0 p1leaf0"
check "lost carrier names the port, on an ECMP device" follows_carrier "port plane1" --direct
check "without SRv6, a plane that carries nothing is not healthy" two_plain_servers
check "the last working plane is never denied" keeps_the_last_plane

lab_up --rate 100gbit --delay 1us
seeds=(2 3)
! many_seeds || seeds=({1..30})
for seed in "${seeds[@]}"; do
	check "the faults of seed $seed are named within a second" names_faults "$seed"
done
