#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: stock
#
# Debian's Open MPI runs on four hosts under mrc-run, on every plane, and outlives a silent one.
# It does so with its own TCP transport, and with libfabric's.
#
#   h0, h2 ==== leaf ==== two spines ==== leaf ==== h1, h3      (eight planes)

source "$(dirname "$0")/../lib/programs.sh"

HOSTS=(h0 h1 h2 h3)
TRANSPORT=(--mca pml ob1 --mca btl "tcp,self" --mca btl_tcp_if_include mrc0)

# It stands in for ssh. Open MPI tells hosts apart by their names.
cat >"$TMP/rsh" <<'END'
#!/bin/sh
host=$1
shift
exec nsenter --net="/run/netns/$host" unshare --uts sh -c "hostname $host && $*"
END
chmod +x "$TMP/rsh"

# mpi ARGUMENT...: as the manual has it, but for the stand-in, and with ranks that share processors.
mpi() {
	local command=(mrc-run --strict mpirun --launch-agent "mrc-run --strict orted"
		"${TRANSPORT[@]}" --mca oob_tcp_if_include mrc0
		--mca plm_rsh_agent "$TMP/rsh" --mca plm_rsh_no_tree_spawn 1
		--mca mpi_yield_when_idle 1 --bind-to none --allow-run-as-root --timeout 600 "$@")

	"$TMP/rsh" h0 "${command[*]@Q}"
}

# NetPIPE runs between two ranks, so two pairs of hosts take turns.
netpipe() {
	local output

	output=$(mpi --host "$1,$2" NPopenmpi -i -n 4 -u $((1 << 20)) -o "$TMP/np.out" 2>&1) ||
		fail "$output"
	expect "sizes that passed" "$(grep -c 'Integrity check passed' <<<"$output")" -ge 30
	[[ $output != *failed* ]] || fail "$output"
}

allreduce() {
	local output

	output=$(mpi --host h0,h1,h2,h3 "$SELFTESTS/apps/mpi_allreduce.py")
	expect_equal "hosts with the right sums" \
		"$(sed -n 's/^rank . of 4 on \(..\): sums right$/\1/p' <<<"$output" | sort | xargs)" "$*"
}

# sprayed FAULT BYTES FUNCTION HOST...: each host is to send that much; FAULT is as in the names.
sprayed() {
	local host hosts=("${@:4}")

	wait_for 60 planes_are_back "${HOSTS[@]}"
	for host in "${hosts[@]}"; do
		mark "$host"
	done
	[[ $1 == healthy ]] || silence_after $(($2 * ${#hosts[@]} / 2))
	"${@:3}"
	for host in "${hosts[@]}"; do
		expect_sprayed "$host" "$2"
	done
	[[ $1 == healthy ]] || expect_recovered "${hosts[@]}"
}

needs mpirun NPopenmpi
needs_python mpi4py
lab_up --hosts 4 --no-mrcd
cp /etc/hosts "$TMP/hosts"
defer cp "$TMP/hosts" /etc/hosts
for host in "${HOSTS[@]}"; do
	echo "$(mrc-lab address "$host") $host"
done >>/etc/hosts

check "healthy: NetPIPE's integrity check" sprayed healthy $((8 << 20)) netpipe h0 h1
check "silenced: NetPIPE's integrity check" sprayed silenced $((8 << 20)) netpipe h2 h3
for fault in healthy silenced; do
	check "$fault: an all-reduce on four hosts" sprayed $fault $((6 << 20)) allreduce "${HOSTS[@]}"
done

TRANSPORT=(--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include "tcp;ofi_rxm"
	--mca btl self -x FI_TCP_IFACE=mrc0)
check "libfabric, healthy: NetPIPE's integrity check" sprayed healthy $((8 << 20)) netpipe h0 h1
check "libfabric, silenced: an all-reduce on four hosts" \
	sprayed silenced $((6 << 20)) allreduce "${HOSTS[@]}"
