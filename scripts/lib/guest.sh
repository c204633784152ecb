# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The machines that guests run in. Each *_machine function takes the kernel's folder, the run's
# folder and the memory, and sets MACHINE to a command that prints the guest's console.

KERNEL_ARGUMENTS="loglevel=5 oops=panic panic=-1"

unpack_qemu() {
	local sources package

	sources=$(release_sources bookworm-backports)
	private_apt "$1/apt" "$(dpkg --print-architecture)" <<<"$sources"
	for package in qemu-system-{x86,data} seabios; do
		unpack_package "$package" "$1"
	done
	rm -r "$1"/{apt,*.deb}
}

# need_qemu: set QEMU to the start of its command.
#
# With several emulated processors, Debian 12's QEMU 7.2 can go on running its translation of code
# that another processor has changed. Linux patches itself by way of a breakpoint, so the guest then
# meets a breakpoint that is no longer there, and dies with "Oops: int3". QEMU 10 does not do this.
need_qemu() {
	local folder=$CACHE/qemu

	need_packages qemu
	QEMU=(qemu-system-x86_64)
	if [[ $(qemu-system-x86_64 --version) == "QEMU emulator version "[0-9].* ]]; then
		cached "$folder" unpack_qemu
		QEMU=("$folder/usr/bin/qemu-system-x86_64" -L "$folder/usr/share/qemu"
			-L "$folder/usr/share/seabios")
	fi
	QEMU+=(-nodefaults -no-user-config -no-reboot -display none -serial stdio)
}

fill_initramfs() {
	local kernel=$1 release module count=10

	release=$(basename "$kernel"/lib/modules/*)
	mkdir -p "$2"/root/{host,modules}
	cd "$2/root" || return
	cp "$(command -v busybox)" busybox
	cp "$ROOT/scripts/guest/initramfs" init
	modprobe --config /dev/null --dirname "$kernel" --set-version "$release" --show-depends \
		--all virtio_pci 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			xz --decompress --force --stdout "$module" >"modules/$count.ko"
			count=$((count + 1))
		done
	find . | busybox cpio -o -H newc >../image 2>/dev/null
}

# /dev/kvm can open and still not run a guest, so see whether a kernel gets as far as its root.
probe_kvm() {
	timeout 10 "${QEMU[@]}" -accel kvm -cpu host -m 512M -kernel "$1/image" \
		-append "console=ttyS0 $KERNEL_ARGUMENTS" </dev/null >"$2/console" 2>&1 || true
}

kvm_works() {
	local probe

	[[ -w /dev/kvm ]] || return 1
	probe=$CACHE/kvm/$(</proc/sys/kernel/random/boot_id)
	cached "$probe" probe_kvm "$1"
	grep -q 'Unable to mount root' "$probe/console"
}

# qemu_processor KERNEL: set QEMU, PROCESSOR to its options, and PROCESSOR_ARGUMENTS to the kernel's.
qemu_processor() {
	need_qemu
	PROCESSOR=(-accel kvm -cpu host)
	PROCESSOR_ARGUMENTS="console=ttyS0 $KERNEL_ARGUMENTS"
	! kvm_works "$1" || return 0
	# Emulated, carry-less multiplication and the vector and string instructions are slower
	# than the plain code that the kernel and libc use in their absence.
	PROCESSOR=(-accel tcg -cpu "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand,-pclmulqdq")
	PROCESSOR_ARGUMENTS+=" mitigations=off no_timer_check tsc=reliable cryptomgr.notests"
}

qemu_machine() {
	local kernel=$1 run=$2 initramfs share=security_model=none,multidevs=remap

	initramfs=$kernel/initramfs-$(digest <"$ROOT/scripts/guest/initramfs")
	cached "$initramfs" fill_initramfs "$kernel"
	MACHINE=(-m "$3" -smp "${MRC_CPUS:-2}"
		-kernel "$kernel/image" -initrd "$initramfs/image"
		-virtfs "local,path=/,mount_tag=host,$share"
		-virtfs "local,path=$run,mount_tag=run,$share")
	if [[ $kernel == */debug-* ]]; then
		# The default machine routes interrupts with an ACPI loop that would take a minute.
		MACHINE+=(-machine "q35,sata=off,smbus=off")
		# A busy host can stop a processor for longer than RCU waits by default.
		KERNEL_ARGUMENTS+=" rcupdate.rcu_expedited=1 rcupdate.rcu_cpu_stall_timeout=120"
	fi
	qemu_processor "$kernel"
	MACHINE=("${QEMU[@]}" "${MACHINE[@]}" "${PROCESSOR[@]}" -append "$PROCESSOR_ARGUMENTS -- $run")
}

# Two cables of each model. A cable is a hub with a NIC at each end, and leads nowhere else.
add_nics() {
	local model number=0 cable end id

	for model in virtio-net-pci e1000e; do
		number=$((number + 1))
		for cable in 0 1; do
			for end in 0 1; do
				id=nic$number$cable$end
				MACHINE+=(-netdev "hubport,id=$id,hubid=$number$cable" -device
					"$model,netdev=$id,mac=02:00:00:00:0$number:$cable$end,romfile=")
			done
		done
	done
}

user_mode_machine() {
	# shellcheck disable=SC2206 # The arguments are separate words.
	MACHINE=("$1/image" "mem=$3" "uml_dir=$2" $KERNEL_ARGUMENTS
		rootfstype=hostfs rootflags=/ rw con=null "con0=null,fd:1" "init=$2/init"
		bonding.max_bonds=0 dummy.numdummies=0)
}

# User-Mode Linux starts a session, and the scheduler's autogroups would then undo a nice value.
# shellcheck disable=SC2016 # The inner shell expands these.
timed_machine() {
	user_mode_machine "$@"
	MACHINE=(setsid sh -c '{ nice >/proc/self/autogroup; } 2>/dev/null; exec "$@"' -
		"${MACHINE[@]}" time-travel=inf-cpu)
}

# The guest's programs are processes of the host too. They all keep to as many of the host's
# processors as the guest has, so that no work is done on one that is not counted.
native_machine() {
	local count=${MRC_CPUS:-1} allowed

	allowed=$(/usr/bin/python3 -c 'import os; print(*sorted(os.sched_getaffinity(0)), sep="\n")')
	user_mode_machine "$@"
	MACHINE=(taskset --cpu-list "$(tail -n "$count" <<<"$allowed" | paste -sd,)"
		"${MACHINE[@]}" seccomp=on "ncpus=$count")
}
