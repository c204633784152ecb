# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The checks of other kernels and of the packages, which scripts/test runs with --long.

# An option that has been renamed reads as switched off. CONFIG_MRC_* are ours, set by Kbuild.
# One that has no prompt is in .config only while it is on, so the kernel's headers count too.
check_option_names() {
	local folder options option

	folder=$(kernel_folder "$1")
	options=$(grep -rhoP '\bCONFIG_(?!MRC_)[A-Z0-9_]+' --include='*.[ch]' "$ROOT/kernel" | sort -u)
	for option in $options; do
		grep -rqw "$option" "$folder"/{headers/.config,usr/src/*-common/include} ||
			die "the $1 kernel has no $option"
	done
}

# Each probe of kernel/compat is given the wrong answer in turn, which must stop the build.
check_probes() {
	local object=kernel/compat/check.o answers answer wrong output

	build_modules "$1" $object
	answers=$(grep -oP '(?<=-D)MRC_HAVE_\w+=[01]' "$BUILD/kernel/$1/kernel/compat/.check.o.cmd")
	for answer in $answers; do
		wrong=${answer%=*}=$((!${answer#*=}))
		if output=$(build_modules "$1" $object "$wrong" 2>&1) || [[ $output != *error:* ]]; then
			die "kernel/compat/check.c does not refuse $wrong for the $1 kernel: $output"
		fi
	done
}

check_without_fallback() {
	local symbols

	silent build_modules "$1" CONFIG_MRC_FALLBACK=n
	symbols=$(nm "$BUILD/kernel/$1/mrc.ko")
	[[ $symbols != *mrc_fallback_ops* ]] || die "CONFIG_MRC_FALLBACK=n leaves the fallback in mrc.ko"
}

# check_port FLAVOUR
check_port() {
	local config

	config=$(kernel_folder "$1")/headers/.config
	[[ $1 != @(ppc64el|clang) ]] || grep -q '_64K_PAGES=y' "$config" ||
		die "the $1 kernel does not have pages of 64 KiB"
	[[ $1 != @(ppc64el|arm64) ]] || need_packages "$1"
	rm -rf "$BUILD/kernel/$1"
	silent build_modules "$1"
	sed -nE "s/^# (Linux.*) Kernel Configuration/$1: \\1/p" "$config"
}

lint_ports() {
	local flavour others

	! grep -rnP '^\s*#\s*(if|elif)(?!.*(MRC_|CONFIG_|__has_attribute))|LINUX_VERSION_CODE' \
		--include='*.[ch]' "$ROOT/kernel" ||
		die "test a probe of kernel/compat/Kbuild.include instead"
	for flavour in 6.1 latest; do
		check_option_names $flavour
		check_probes $flavour
	done
	check_without_fallback latest
	others=$(other_series)
	for flavour in latest "${PORTS[@]}" $others; do
		check_port "$flavour"
	done
}

lint_lintian() {
	need_packages install
	scripts/package
	lintian --fail-on error,warning "$BUILD"/packages/*.deb
}

# The install test makes guests of its own.
run_install_test() {
	local log=$LOGS/install.log start=$SECONDS

	! passed_earlier install || return 0
	{
		echo "# selftests: mrc/install: run"
		"$ROOT/selftests/install/run" 2>&1 | sed -u 's/^/# /' && echo "ok 1 selftests: run" ||
			echo "not ok 1 selftests: run # exit=$?"
	} </dev/null >"$log"
	awk -v guest=install -f "$ROOT/scripts/lib/tap.awk" "$log" |
		record install "$log" $((SECONDS - start))
}
