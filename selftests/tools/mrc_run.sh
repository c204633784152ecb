#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1
#
# mrc-run moves the connections that it can, leaves the rest on TCP, and says which it did.
#
#   h0 ==== two planes ==== h1

source "$(dirname "$0")/../lib/programs.sh"

CLIENT=$TMP/client.report
SERVER=$TMP/server.report

# serve [MRC-RUN...]: an echo server on h1, for every address of both families.
serve() {
	rm -f "$CLIENT" "$SERVER"
	spawn_on h1 "$@" socat TCP6-LISTEN:7,ipv6only=0,reuseaddr,fork PIPE
	wait_for 20 listening h1 7
}

# echoes HOST ADDRESS [MRC-RUN...]; with connect-timeout, socat does not block in connect().
echoes() {
	local reply peer=$2

	[[ $peer != *:* ]] || peer=[$peer]
	reply=$(on "$1" "${@:3}" socat -t 20 - "TCP:$peer:7,connect-timeout=20" <<<hello) &&
		expect_equal reply "$reply" hello
}

moves_to_mrc() {
	serve mrc-run --report="$SERVER"
	mark h0
	echoes h0 "$fabric" mrc-run --report="$CLIENT"
	expect_json "$(since_mark h0)" '.bytes == 6'
	expect_match client "$(<"$CLIENT")" "^mrc-run: socat\[[0-9]+\]: MRC [^ ]+ to \[?$fabric\]?:7$"
	expect_match server "$(<"$SERVER")" "^mrc-run: socat\[[0-9]+\]: MRC [^ ]+$fabric\]:7 from [^ ]+$"
}

others_stay_on_tcp() {
	serve mrc-run --report="$SERVER"
	mark h0
	echoes h0 "$plane" mrc-run --report="$CLIENT"
	echoes h1 127.0.0.1 mrc-run --report="$CLIENT"
	echoes h0 "$fabric"
	expect_json "$(since_mark h0)" '.bytes == 0'
	expect_equal "the client's reasons" "$(awk '/: TCP .* to / { print $NF }' "$CLIENT" | xargs)" \
		"(no-route) (loopback)"
	expect_equal "the server's reasons" "$(awk '/: TCP .* from / { print $NF }' "$SERVER" | xargs)" \
		"(tcp-client) (loopback) (tcp-client)"
}

falls_back_when_refused() {
	serve
	echoes h0 "$fabric" mrc-run --report 2>"$CLIENT"
	expect_match report "$(<"$CLIENT")" ": TCP [^ ]+ to \[?$fabric\]?:7 \(no-listener\)$"
}

strict_client() {
	serve
	expect_error "Connection refused" echoes h0 "$fabric" mrc-run --strict
	expect_error "Network is unreachable" echoes h0 "$plane" mrc-run --strict
	echoes h1 ::1 mrc-run --strict
}

strict_server() {
	serve mrc-run --strict
	expect_error "Connection refused" echoes h0 "$fabric"
	echoes h0 "$fabric" mrc-run --strict
	echoes h1 127.0.0.1
}

# A SYN leaves either host only if its socket has an owner.
firewall_knows_the_owner() {
	local host

	for host in h0 h1; do
		defer on $host nft flush ruleset
		on $host nft "table inet t { chain c { type filter hook output priority 0;
			meta skuid 0 accept; tcp flags & syn == syn drop; }; }"
	done
	serve mrc-run
	echoes h0 "$plane" mrc-run
}

# As nginx listens: each family has a socket of its own on one port.
families_have_their_own_listeners() {
	local family

	for family in "TCP4-LISTEN:7" "TCP6-LISTEN:7,ipv6only=1"; do
		spawn_on h1 mrc-run socat "$family,reuseaddr,fork" "EXEC:echo ${family%%-*}"
	done
	wait_for 20 two_listeners
	for _ in 1 2 3 4 5 6; do
		expect_equal reply "$(on h0 mrc-run --strict socat -u "$1:$2:7" -)" "$1"
	done
}

# As nginx's workers listen with "reuseport".
listeners_share_a_port() {
	local name replies

	for name in first second; do
		spawn_on h1 mrc-run socat TCP6-LISTEN:7,reuseport,fork "EXEC:echo $name"
	done
	wait_for 20 two_listeners
	for _ in {1..32}; do
		replies+=$(on h0 mrc-run --strict socat -u "TCP6:[$fabric]:7" -)
		[[ $replies != *first* || $replies != *second* ]] || return 0
	done
	fail "one listener took every client: $replies"
}

two_listeners() {
	(($(on h1 ss -Hltn | wc -l) == 2))
}

status_of() {
	"$@" >&2 && echo 0 || echo $?
}

command_line() {
	expect_equal arguments "$(mrc-run printf '%s|' --strict 'a b' '')" '--strict|a b||'
	expect_equal "the command's status" "$(status_of mrc-run sh -c 'exit 7')" 7
	expect_equal "no such command" "$(status_of mrc-run "$TMP/absent")" 127
	expect_equal "not a program" "$(status_of mrc-run "$TMP")" 126
	expect_equal "no such option" "$(status_of mrc-run --fast true)" 125
	expect_error "no command" mrc-run
	expect_error "report $TMP/absent/file: No such file" mrc-run --report="$TMP/absent/file" true
	expect_match "an earlier preload" "$(LD_PRELOAD=libm.so.6 mrc-run printenv LD_PRELOAD)" '^libm'
	expect_equal nested "$(mrc-run mrc-run printenv LD_PRELOAD)" "$(mrc-run printenv LD_PRELOAD)"
}

# A program finds its own by a path of its own, but only if none is loaded yet.
brings_no_cxx_library() {
	local maps

	maps=$(mrc-run --report cat /proc/self/maps)
	expect_match libraries "$maps" libmrc-verbs
	[[ $maps != *libstdc++* ]] || fail "libstdc++ is loaded: $maps"
}

# count_devices [LIBRARY]: a Python program loads that, and calls ibv_get_device_list() if it can.
cat >"$TMP/count_devices" <<'END'
#!/usr/bin/python3 -S
import ctypes, sys
libraries = [ctypes.CDLL(path) for path in sys.argv[1:]]
count = ctypes.c_int()
getattr(ctypes.CDLL(None), "ibv_get_device_list", id)(ctypes.byref(count))
print(count.value)
END
chmod +x "$TMP/count_devices"

sockets_only() {
	local preloads

	expect_equal devices "$(on h0 mrc-run "$TMP/count_devices")" 1
	expect_equal "devices with the option" "$(on h0 mrc-run --sockets-only "$TMP/count_devices")" 0
	preloads=$(LD_PRELOAD="libm.so.6 libdl.so.2" mrc-run mrc-run -S printenv LD_PRELOAD)
	expect_match nested "$preloads" '^libm.so.6:libdl.so.2:[^:]*libmrc-sockets.so$'
	serve mrc-run --strict
	echoes h0 "$fabric" mrc-run --sockets-only
}

# The copy is named as those in Python's wheels are, inside and out.
host_without_libibverbs() {
	local library hidden copy=libibverbs-01.1

	library=$(ldd "$(command -v selftest-libmrc)" | awk '/libibverbs/ { print $3 }')
	LC_ALL=C sed "s/libibverbs\.so\.1/$copy/" "$library" >"$TMP/$copy"
	hidden=(unshare --mount sh -c "mount --bind /dev/null $library && exec \"\$@\"" -)
	expect_equal "devices without it" "$(on h0 "${hidden[@]}" mrc-run "$TMP/count_devices")" 0
	expect_equal "devices with a copy" \
		"$(on h0 "${hidden[@]}" mrc-run "$TMP/count_devices" "$TMP/$copy")" 1
}

folder_with_a_space() {
	local bin copy="$TMP/two words"

	bin=$(dirname "$(command -v mrc-run)")
	mkdir -p "$copy/bin" "$copy/lib"
	cp "$bin/mrc-run" "$copy/bin"
	cp "$bin/../lib/libmrc-sockets.so" "$copy/lib"
	serve mrc-run --strict
	echoes h0 "$fabric" "$copy/bin/mrc-run"
}

# greet [MRC-RUN...]: a server on h1 that speaks first, as busybox's nc needs. nc ends its half
# of the connection at once, and without -t socat would then give echo only half a second.
greet() {
	spawn_on h1 "$@" socat -t 20 TCP4-LISTEN:7,reuseaddr,fork "EXEC:echo hello"
	wait_for 20 listening h1 7
}

only_the_servers_helper() {
	[[ $(pgrep -c -x mrc-run-helper -r RSD) == 1 ]]
}

static_programs() {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	local client=(busybox nc "$fabric" 7)

	greet mrc-run --strict
	expect_error refused on h0 "${client[@]}"
	expect_equal reply "$(on h0 mrc-run "${client[@]}" 2>&1)" hello
	expect_equal "a user's reply" "$(on h0 "${nobody[@]}" mrc-run "${client[@]}" 2>&1)" hello
	expect_equal nested "$(on h0 mrc-run --strict mrc-run --strict "${client[@]}" 2>&1)" hello
	expect_equal "a child elsewhere" \
		"$(mrc-run --strict nsenter --net=/run/netns/h0 "${nobody[@]}" "${client[@]}" 2>&1)" hello
	expect_match report "$(on h0 mrc-run --report "${client[@]}" 2>&1)" "busybox is static.*--report"
	wait_for 20 only_the_servers_helper
}

strict_has_no_way_round() {
	local mptcp="import socket; socket.socket(2, 1, 262).connect(('$fabric', 7))"

	greet
	expect_error refused on h0 mrc-run --strict busybox nc "$fabric" 7
	expect_error refused on h0 mrc-run --strict sh -c "busybox nc $fabric 7"
	expect_error refused on h0 mrc-run --strict /usr/bin/python3 -Sc "$mptcp"
	expect_equal "without the preload" \
		"$(on h0 mrc-run --strict env -u LD_PRELOAD busybox nc "$fabric" 7)" hello
}

warns_of_what_it_misses() {
	local pass='import os, socket, sys
for port in 0, 1:
    sock = socket.create_server(("127.0.0.1" if port else "", 80 + port))
    os.set_inheritable(sock.detach(), True)
os.execvp("mrc-run", ["mrc-run", "--strict", "true"])'

	expect_equal warnings "$(on h0 /usr/bin/python3 -Sc "$pass" 2>&1)" \
		"mrc-run: the inherited listener on 0.0.0.0:80 stays on TCP"
	install -m 4755 -o 65534 /bin/true "$TMP/setuid"
	expect_match warning "$(mrc-run "$TMP/setuid" 2>&1)" "gains privileges"
}

# sandbox FAMILY PROGRAM...: as RestrictAddressFamilies=~FAMILY has it.
sandbox() {
	/usr/bin/python3 -Sc 'import ctypes, os, sys
library = ctypes.CDLL("libseccomp.so.2")
library.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(library.seccomp_init(0x7fff0000))
for family in sys.argv[1].split(","):
    argument_0_equals = (ctypes.c_uint64 * 3)(4 << 32, int(family), 0)
    assert not library.seccomp_rule_add_array(
        rules, 0x50061, library.seccomp_syscall_resolve_name(b"socket"), 1, argument_0_equals)
assert not library.seccomp_load(rules)
os.execvp(sys.argv[2], sys.argv[2:])' "$@"
}

sandboxes_are_named() {
	greet mrc-run --strict
	expect_equal reply "$(sandbox 13 nsenter --net=/run/netns/h0 mrc-run --sockets-only \
		socat -u "TCP:$fabric:7" - 2>&1)" hello
	expect_match verbs "$(sandbox 13 mrc-run true 2>&1)" "sandbox refuses AF_MRC.*verbs"
	expect_error "sandbox refuses IPPROTO_MRC" sandbox 2,10 mrc-run --strict true
	expect_error "sandbox refuses AF_MRC" sandbox 13 mrc-perf server
}

# AddressSanitizer's shadow does not fit in the address space of User-Mode Linux.
sanitized_program() {
	cc -fsanitize=address -x c -o "$TMP/sanitized" - <<<'int main(void) { return 0; }'
	mrc-run --report "$TMP/sanitized"
	expect_error "does not come first" env ASAN_OPTIONS=verify_asan_link_order=1 \
		mrc-run "$TMP/sanitized"
}

connection_cases() {
	fabric=$(mrc-lab address h1)
	plane=$(mrc-lab address h1 --plane 0)
	check "$1: a connection to a fabric address moves to MRC" moves_to_mrc
	check "$1: the same listener takes the others by TCP" others_stay_on_tcp
	check "$1: a server without MRC is reached by TCP" falls_back_when_refused
	check "$1: a strict client uses TCP only over loopback" strict_client
	check "$1: a strict server takes TCP only over loopback" strict_server
}

check "the command gets its arguments, and errors name their cause" command_line
check "a program keeps its choice of libstdc++" brings_no_cxx_library

lab_up --direct --planes 2 --no-mrcd
connection_cases IPv6
check "IPv6: a client finds the listener of its family" \
	families_have_their_own_listeners TCP6 "[$fabric]"
check "listeners share a port with SO_REUSEPORT" listeners_share_a_port
check "the firewall knows the owner of a socket on TCP" firewall_knows_the_owner
check "--sockets-only moves connections and shows no verbs device" sockets_only
check "a program needs no libibverbs, or may bring its own" host_without_libibverbs
check "the libraries load from a folder with a space" folder_with_a_space
run_deferred

lab_up --direct --planes 2 --ipv4 --no-mrcd
connection_cases IPv4
check "IPv4: a client finds the listener of its family" \
	families_have_their_own_listeners TCP4 "$fabric"
check "a static program moves too, for any user and in any namespace" static_programs
check "--strict holds for static programs and MPTCP" strict_has_no_way_round
check "an inherited listener and a set-user-ID program draw warnings" warns_of_what_it_misses
check "a sandbox is told from a missing module" sandboxes_are_named
if virtual_time; then
	skip "a sanitized program starts" "needs a QEMU guest"
else
	check "a sanitized program starts" sanitized_program
fi
