# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154
#
# The first process of every guest, whose root is the host's. scripts/vm sets these beforehand:
#
#   ROOT     the project
#   run      the folder for input, output and status, which also holds the modules
#   kernel   the kernel's folder in the cache
#   needed   the kernel's modules that ours depend on
#   folder   where the command starts
#   merged   whether standard output and standard error are one stream
#   command  the command

set -eu
shopt -s nullglob

mount_kernel_filesystems() {
	busybox mount -t proc proc /proc
	busybox mount -t sysfs sysfs /sys
	busybox mount -t debugfs debugfs /sys/kernel/debug
	busybox mount -t tracefs tracefs /sys/kernel/tracing
	busybox mount -t cgroup2 cgroup2 /sys/fs/cgroup
	busybox mount -t devtmpfs devtmpfs /dev
	busybox mount -t tmpfs -o mode=755 tmpfs /run
	busybox mkdir -m 1777 /dev/pts /dev/shm /run/lock /run/tmp
	busybox mount -t devpts devpts /dev/pts
	busybox mount -t tmpfs tmpfs /dev/shm
	busybox ln -s /proc/self/fd /dev/fd
	busybox ln -s fd/0 /dev/stdin
	busybox ln -s fd/1 /dev/stdout
	busybox ln -s fd/2 /dev/stderr
}

# What the guest writes in the system's folders stays in the guest, except where it starts.
shield_system() {
	local name layer

	busybox mkdir -p /run/layers/{start,{etc,lib,usr,var}/{upper,work}}
	busybox mount --bind "$folder" /run/layers/start
	for name in etc lib usr var; do
		[[ ! -L /$name ]] || continue
		layer=/run/layers/$name
		busybox mount -t overlay overlay "/$name" \
			-o "lowerdir=/$name,upperdir=$layer/upper,workdir=$layer/work"
	done
	[[ ! $folder =~ ^/(usr|var)/ ]] || busybox mount --bind /run/layers/start "$folder"
	busybox umount /run/layers/start
}

load_modules() {
	local module

	busybox mkdir -p /lib/modules
	busybox mount --bind "$kernel/lib/modules" /lib/modules
	((${#needed[@]} == 0)) || modprobe --all "${needed[@]}"
	for module in "$run"/*.ko; do
		insmod "$module"
	done
}

# end_processes PID...: end every process of the guest but these, so that its pipes close.
end_processes() {
	local process

	for process in /proc/[0-9]*; do
		process=${process#/proc/}
		[[ " 1 $* " == *" $process "* ]] || kill -KILL "$process" 2>/dev/null || true
	done
}

# What the command left behind would keep the modules busy. scripts/vm reads the console.
check_for_leaks() {
	[[ -d /sys/module/mrc ]] || return 0
	ip -all netns delete
	"$ROOT/scripts/guest/unload" || echo "BUG: the modules did not unload cleanly"
}

# Output goes through pipes, since a command that opened /dev/stdout would truncate a file.
run_command() {
	local out err copiers=() status=0

	exec {out}> >(exec busybox cat >>"$run/stdout")
	copiers+=($!)
	exec {err}> >(exec busybox cat >>"$run/stderr" {out}>&-)
	copiers+=($!)
	(
		exec <"$run/stdin" >&"$out" 2>&$((merged ? out : err)) {out}>&- {err}>&-
		cd "$folder" && exec env -- "${command[@]}"
	) || status=$?
	exec {out}>&- {err}>&-
	end_processes "${copiers[@]}"
	end_processes "${copiers[@]}"
	wait "${copiers[@]}"
	[[ $MRC_GUEST != *debug ]] || check_for_leaks
	busybox sync
	echo "$status" >"$run/status"
}

trap 'busybox reboot -f' EXIT
[[ ! $MRC_GUEST =~ timed|native ]] || trap 'busybox poweroff -f' EXIT
mount_kernel_filesystems
shield_system
busybox ip link set lo up
load_modules
# In virtual time the boot takes none, and ping mistakes second 0 for "not yet started".
[[ $MRC_GUEST != timed* ]] || busybox sleep 1
: >"$run/booted"
run_command
