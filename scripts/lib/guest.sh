# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The machines that guests run in. Each *_machine function takes the kernel's folder, the run's
# folder and the memory, and sets MACHINE to a command that prints the guest's console.

KERNEL_ARGUMENTS="loglevel=5 oops=panic panic=-1"
QEMU=(qemu-system-x86_64 -nodefaults -no-user-config -no-reboot -display none -serial stdio)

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

# qemu_processor KERNEL: set PROCESSOR to QEMU's options, and PROCESSOR_ARGUMENTS to the kernel's.
qemu_processor() {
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
	MACHINE=("${QEMU[@]}" -m "$3" -smp "${MRC_CPUS:-2}"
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
	MACHINE+=("${PROCESSOR[@]}" -append "$PROCESSOR_ARGUMENTS -- $run")
}

timed_machine() {
	# shellcheck disable=SC2206,SC2034 # The arguments are separate words, for the caller.
	MACHINE=("$1/image" "mem=$3" time-travel=inf-cpu "uml_dir=$2" $KERNEL_ARGUMENTS
		rootfstype=hostfs rootflags=/ rw con=null "con0=null,fd:1" "init=$2/init"
		bonding.max_bonds=0 dummy.numdummies=0)
}
