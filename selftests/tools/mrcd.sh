#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: stock 6.1
#
# The life of mrcd: restarts, reloads, drains and interfaces that come and go, under traffic.
# On each of three planes:
#
#	h0 -- leaf0 -- spine0, spine1 -- leaf1 -- h1

source "$(dirname "$0")/../lib/mrcd.sh"

FILE=$LAB/h0.toml
# Large probes are in the control class.
DATA='greater 1000 and ip6[0:2] & 0xfc0 != 48 << 6'
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# Helpers

daemon_pid() {
	cat $LAB/h0.pid
}

daemon_runs() {
	on h0 ip-mrc health &>/dev/null
}

daemon_is_gone() {
	! daemon_runs
}

end_daemon() {
	kill -"$1" "$(daemon_pid)"
	wait_for 10 daemon_is_gone
}

# With only the capability that its systemd unit allows.
start_daemon() {
	nsenter --net=/run/netns/h0 setpriv --bounding-set -all,+net_admin \
		mrcd --config $FILE &>>$LAB/h0.log &
	echo $! >$LAB/h0.pid
	wait_for 30 daemon_runs
}

restore_file() {
	cp "$TMP/$1.toml" "$LAB/$1.toml"
	on "$1" mrcd --reload
}

# edit HOST SED-SCRIPT: reload with the lab's file so changed, until the case ends.
edit() {
	defer restore_file "$1"
	sed "$2" "$TMP/$1.toml" >"$LAB/$1.toml"
	on "$1" mrcd --reload
}

# All that h0's daemon configures.
state() {
	on h0 ip -oneline address show mrc0
	printf '%s show\n' dev plane route profile cc denial | on h0 ip-mrc -details -batch -
}

start_traffic() {
	spawn_on h1 mrc-perf server
	spawn_on h0 mrc-perf bw "$peer" --time "$1" --rate 20mbit --size 16k --json >"$TMP/bw.json"
	traffic=$!
	wait_for 30 is_connected
}

is_connected() {
	[[ $(on h0 ip -j mrc conn show) == *ready* ]]
}

# finish_traffic FILTER: it must have outlasted the case's actions, and arrived whole.
finish_traffic() {
	is_connected || fail "the traffic ended too early"
	wait "$traffic"
	expect_json "$(<"$TMP/bw.json")" ".verified and .bytes > 0 and ($1)"
}

# captured NAMESPACE PORT FILTER: how many encapsulated packets cross the port, either way, in 0.2 s.
captured() {
	local capture

	rm -f "$TMP/tcpdump.log"
	nsenter --net="/run/netns/$1" tcpdump -Z root -s 128 --immediate-mode -i "$2" \
		-w "$TMP/pcap" "(ip6[6] == 43 or ip6[6] == 41) and $3" 2>"$TMP/tcpdump.log" &
	capture=$!
	wait_for 30 grep -qs listening "$TMP/tcpdump.log"
	sleep 0.2
	stop $capture
	sed -nE 's/^([0-9]+) packets? captured/\1/p' "$TMP/tcpdump.log"
}

# Cases

survives_restarts() {
	local before

	before=$(state)
	start_traffic "$(scaled 500)"
	end_daemon KILL
	start_daemon
	kill -HUP "$(daemon_pid)"
	end_daemon TERM
	start_daemon
	edit h0 "\$a [[device.cc_profile]]\nid = 7\ngamma = 0.5"
	expect_json "$(on h0 ip -j mrc cc show)" 'any(.id == 7)'
	restore_file h0
	finish_traffic "$UNDISTURBED"
	expect_equal "the kernel's state" "$(state)" "$before"
}

cleans_up_after_a_crash() {
	local before after

	before=$(state)
	edit h0 '/^\[\[device\]\]/a drain = ["plane 2"]'
	lab_fail link p0leaf0 p0spine1
	lab_fail switch p1spine0
	eventually health_is h0 '.faults | length == 2'
	end_daemon KILL
	mrc-lab restore link p0leaf0 p0spine1
	cp "$TMP/h0.toml" $FILE
	start_daemon
	eventually denials_are '["switch p1spine0"]'
	end_daemon TERM
	after=$(state)
	mrc-lab restore all
	start_daemon
	expect_equal "the state that a stopped daemon leaves" "$after" "$before"
}

denials_are() {
	[[ $(on h0 ip -j mrc denial show | jq -c 'map(.reason)') == "$1" ]]
}

# The link works again while it is held down, so only the denial keeps the data off it.
denied_path_carries_no_data() {
	edit h0 "\$a [hold_down]\nflaps = 1\ntime = \"$(scaled 800)\""
	lab_fail link p0leaf0 p0spine1
	eventually denials_are '["link p0leaf0 p0spine1"]'
	mrc-lab restore all
	eventually health_is h0 'any(.faults[]; .suspects == ["link p0leaf0 p0spine1"] and .held_ns > 0)'

	start_traffic "$(scaled 1300)"
	expect "data on the denied link" "$(captured p0leaf0 spine1 "$DATA")" -eq 0
	expect "data on the link beside it" "$(captured p0leaf0 spine0 "$DATA")" -gt 0
	eventually is_healthy h0
	expect "data on the restored link" "$(captured p0leaf0 spine1 "$DATA")" -gt 0
	finish_traffic true
}

# drains ELEMENT NAMESPACE PORT...: the ports are all that lead through the element. Probes go on.
drains() {
	local host port

	start_traffic "$(scaled $((250 * $#)))"
	expect "data before the drain" "$(captured "$2" "$3" "$DATA")" -gt 0
	for host in h0 h1; do
		edit $host "/^\[\[device\]\]/a drain = [\"$1\"]"
	done
	for port in "${@:3}"; do
		expect "data on $2's $port" "$(captured "$2" "$port" "$DATA")" -eq 0
	done
	expect_json "$(health h0)" ".drains == [\"$1\"] and .faults == []"
	restore_file h0
	restore_file h1
	finish_traffic "$UNDISTURBED"
}

drain_is() {
	[[ $(on h0 ip -j mrc drain | jq -c 'map([.element, .state])') == "$1" ]]
}

a_drain_by_name_lasts() {
	on h0 ip mrc drain link P0SPINE1 p0leaf0
	lab_fail link p0leaf0 p0spine1
	end_daemon KILL
	cp "$TMP/h0.toml" $FILE
	start_daemon
	eventually drain_is '[["link p0leaf0 p0spine1","fails"]]'
	expect_json "$(health h0)" '.healthy == false and .faults == []'
	expect_match metrics "$(metrics)" 'mrc_drain\{[^}]*element="link p0leaf0 p0spine1",state="fails"'

	mrc-lab restore all
	eventually drain_is '[["link p0leaf0 p0spine1","passes"]]'
	expect_json "$(on h0 ip -j mrc ev get h1 via p0spine1)" 'map(.state) == ["denied"]'
	expect_error 'no switch is called p0spine7' on h0 ip mrc drain switch p0spine7
	expect_error 'no link joins' on h0 ip mrc drain link p0leaf0 p1spine0
	on h0 ip mrc undrain link p0leaf0 p0spine1
	expect_error 'is not drained' on h0 ip mrc undrain link p0leaf0 p0spine1
	eventually health_is h0 .healthy
}

keeps_running_on_a_bad_file() {
	local before

	before=$(state)
	defer restore_file h0
	sed -i 's/^locator/locater/' $FILE
	expect_error 'h0.toml:[0-9]+: device.locater: .*"locator"' on h0 mrcd --reload
	expect_match metrics "$(metrics)" 'mrc_config_last_reload_successful 0'

	# Only the kernel can tell that this name is taken.
	sed 's/^name = .*/name = "lo"/' "$TMP/h0.toml" >$FILE
	expect_error 'lo is not an mrc device' on h0 mrcd --reload
	expect_equal "the kernel's state" "$(state)" "$before"
}

follows_interfaces() {
	local name

	defer on h0 ip link del extra
	edit h0 '/interface = "plane2"/a { interface = "extra" },
		/^\[\[device\]\]/a drain = "plane 3"'
	expect_json "$(health h0)" '.planes[3].state == "absent"'
	for name in extra other; do
		on h0 ip link add $name up type dummy
		[[ $name == extra ]] || on h0 ip link property add dev $name altname extra
		eventually health_is h0 '.planes[3].state == "drained"'
		on h0 ip link del extra
		eventually health_is h0 '.planes[3].state == "absent"'
	done

	on h0 ip link del mrc0
	wait_for 10 on h0 ping -q -c 1 -W 1 "$peer"
}

owns_only_its_own() {
	on h0 ip -batch - <<-EOF
		link add one type dummy
		link add two type dummy
		link add adopted type mrc
	EOF
	defer on h0 ip -batch - <<<$'link del one\nlink del two\nlink del adopted'
	on h0 ip mrc route add fd02::/64 dev adopted
	edit h0 "\$a [[device]]\nname = 'adopted'\naddress = 'fd02::1'\nplanes.interface = 'one'
		\$a routes.prefix = 'fd03::/64'
		\$a [[device]]\nname = 'made'\naddress = '10.9.0.1/24'\nplanes.interface = 'two'"
	expect_json "$(on h0 ip -j mrc route show dev adopted)" 'length == 2'
	on h0 ip link show made

	restore_file h0
	expect_json "$(on h0 ip -j mrc route show dev adopted)" 'map(.prefix) == ["fd02::/64"]'
	expect_error 'does not exist' on h0 ip link show made
}

every_key_reaches_the_kernel() {
	on h0 ip link add three type dummy
	defer on h0 ip link del three
	defer restore_file h0
	cat >>$FILE <<-EOF
		[[device]]
		name = "mrc1"
		address = ["fd02::1/64", "10.9.0.1/24"]
		udp_port = 5000
		pkey = 0x8005
		dscp = { data = 1, retx = 2, no_trim = 3, control = 4, trimmed = 5, trimmed_last_hop = 6 }
		planes = [{ interface = "three", gateway = "10.8.0.1", rate = "2.5gbit" }]
		routes = [{ prefix = "10.9.0.0/24", ev_profile = 1, cc_profile = 1 }]
		ev_profile = [
		  { id = 1, type = "ecmp", evs = 16, spares = 2, min_active = 3 },
		  { id = 2, type = "ecmp", entries = [{ plane = 0, entropy = 0xc001 }] },
		  { id = 3, type = "structured", entropy = 0xc000, fields = [
		    { source = "uplink", offset = 24, width = 8, count = 4, base = 1 }] },
		  { id = 4, type = "srv6", encap = "seg6-reduced", block_len = 48, entries = [
		    { plane = 0, sid = "5f00:0:0:1::", segment = "5f00:0:0:2::" }] },
		]
		cc_profile = { id = 1, target_delay = "9us", max_cwnd = "1m", gamma = 0.5, qa_gate = 2 }
	EOF
	on h0 mrcd --reload
	expect_json "$(on h0 ip -j mrc dev show mrc1)" '.[0] | .port == 5000 and .pkey == 32773'
	expect_json "$(on h0 ip -j mrc plane show dev mrc1)" '.[0].rate_mbps == 2500'
	expect_json "$(on h0 ip -j mrc profile show dev mrc1)" \
		'.[1].evs == 16 and .[3].fields[0].count == 4 and .[4].block_len == 48'
	expect_json "$(on h0 ip -j mrc cc show dev mrc1)" '.[1].target_delay_ns == 9000'
}

accuses_nothing_while_down() {
	local logged

	logged=$(wc -l <$LAB/h0.log)
	on h0 ip link set mrc0 down
	sleep 0.2
	on h0 ip link set mrc0 up
	wait_for 10 on h0 ping -q -c 1 -W 1 "$peer"
	expect_equal "what was accused" "$(accusations h0 "$logged")" ""
}

guards_itself() {
	expect_match capabilities "$(<"/proc/$(daemon_pid)/status")" \
		'CapPrm:\s0+1000\sCapEff:\s0+1000\sCapBnd:\s0+1?000\s.*NoNewPrivs:\s1'
	expect_error 'another mrcd is running' on h0 mrcd --config $FILE
	expect_error 'not running' on p0leaf0 mrcd --reload

	# The build folder may be closed to other users.
	install -m 755 -t /run "$(command -v mrcd)" "$(command -v ip-mrc)"
	defer rm /run/mrcd /run/ip-mrc
	on h0 "${NOBODY[@]}" /run/ip-mrc health
	expect_error 'only root may reload' on h0 "${NOBODY[@]}" /run/mrcd --reload
	expect_error 'only root may change' on h0 "${NOBODY[@]}" /run/ip-mrc drain plane 0
	expect_error 'CAP_NET_ADMIN' on h0 "${NOBODY[@]}" /run/mrcd --config $FILE
}

metrics() {
	on h0 curl -sSf --noproxy '*' http://127.0.0.1:9971/metrics
}

serves_metrics() {
	lab_fail switch p2spine1
	eventually health_is h0 '.faults != []'
	metrics >"$TMP/metrics"
	promtool check metrics <"$TMP/metrics"
	grep -q '^mrc_fault_suspect{.*element="switch p2spine1"} 1$' "$TMP/metrics"
	grep -q '^mrc_plane_transmit_bytes_total{device="mrc0",plane="0"} [1-9]' "$TMP/metrics"
	expect_match "listeners" "$(on h0 ss -Hltn)" '^LISTEN +0 +32 +127.0.0.1:9971 +0.0.0.0:\* *$'
}

# scaled MILLISECONDS: that time, or much longer where programs take real time to start.
if virtual_time; then
	scaled() { echo "$1ms"; }
	UNDISTURBED='.retransmits == 0'
else
	scaled() { echo "$(($1 * 40))ms"; }
	# A guest that pauses resends now and then, with nothing lost.
	UNDISTURBED='.retransmits < .packets / 100'
fi

lab_up --planes 3
peer=$(mrc-lab address h1)
cp $LAB/h[01].toml "$TMP"

check "killing, restarting and reloading lose nothing and change nothing" survives_restarts
check "a drained link carries nothing, and nothing is lost" \
	drains "link p0leaf1 p0spine0" p0leaf1 spine0
check_long "so does a plane" drains "plane 1" p1leaf0 host0
check_long "so does a spine" drains "switch p2spine1" p2spine1 leaf0 leaf1
check_long "so does a leaf" drains "switch p2leaf1" p2leaf1 host0 spine0 spine1
check_long "so does a host's link" drains "link $peer p1leaf1" p1leaf1 host0
check "a drain by name outlasts a restart, and is still probed" a_drain_by_name_lasts
check "a denied path carries no data until it is restored" denied_path_carries_no_data
check "a restart keeps the denials that are due, and no others" cleans_up_after_a_crash
check "a bad file leaves the running configuration" keeps_running_on_a_bad_file
check "interfaces may come and go" follows_interfaces
check "only what the daemon made is removed" owns_only_its_own
check "a device that is set down accuses nothing" accuses_nothing_while_down
check "each kind of setting reaches the kernel" every_key_reaches_the_kernel
check "it keeps one capability, and takes orders only from root" guards_itself
if command -v promtool >/dev/null; then
	check "the metrics pass promtool" serves_metrics
else
	skip "the metrics pass promtool" "promtool is missing"
fi
