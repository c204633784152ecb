# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The source of the native guest's kernel: the newest of Debian's backports, changed where
# User-Mode Linux would spend its time unlike a real kernel. The changes serve every transport.

# User-Mode Linux would compute CRCs from a table. Have it use the x86 kernel's vector code. The
# host saves the vector registers around each signal, and lists only the features that it enabled.
# shellcheck disable=SC2016 # These are make's variables.
enable_vector_crc() {
	sed -i -e '/depends on !UML/d' -e 's/default y if X86$/& || UML_X86/' "$1/Kconfig"
	sed -i 's/^crc32-$(CONFIG_X86)/crc32-$(CONFIG_UML_X86)/' "$1/Makefile"
	sed -i 's/$(SRCARCH)$/x86/' "$1/Makefile"
	sed -i 's/cpu_has_xfeatures(.*)/true/' "$1/x86/crc-pclmul-template.h"
}

# With several processors, User-Mode Linux makes a system call whenever it turns interrupts off or
# on, to mask the signal that stands for an interrupt from another processor. That takes five sixths
# of TCP's time. Have it mask the signal only once that has come at the wrong time, and when idle.
mask_interrupts_lazily() {
	sed -i -f - "$1/smp.c" <<-'EOF'
		/^static void __local_ipi_set/i static __thread volatile int ipi_masked = 1;
		s/^\t__local_ipi_set(1);/if (ipi_masked) { ipi_masked = 0; __local_ipi_set(1); }/
		s/^\t__local_ipi_set(0);/& ipi_masked = 1;/
		/^\tint save_errno = errno;/a \
		if (!signals_enabled) { \
			sigaddset(&((ucontext_t *)uc)->uc_sigmask, sig); \
			ipi_masked = 1; \
			pthread_sigqueue(pthread_self(), sig, si->si_value); \
			return; \
		}
	EOF
	sed -i '/^\tos_local_ipi_disable();/d' "$1/signal.c"
	sed -i '/^void os_idle_sleep/,/^}/s/^\tsigemptyset/os_local_ipi_disable(); &/' "$1/time.c"
}

unpack_latest_source() {
	local sources package

	sources=$(release_sources "$LATEST_RELEASE-backports")
	private_apt "$1/apt" amd64 <<<"$sources"
	package=$(dependency linux-source 'linux-source-.*')
	unpack_package "$package" "$1"
	tar -C "$1" --strip-components 1 -xf "$1/usr/src/$package.tar.xz"
	rm -r "${1:?}"/{apt,usr/src,usr/share,*.deb}
	enable_vector_crc "$1/lib/crc"
	mask_interrupts_lazily "$1/arch/um/os-Linux"
}
