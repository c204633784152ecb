# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The checks of other kernels and of the packages, which scripts/test runs with --long.

lint_ports() {
	local flavour

	need_packages arm64
	for flavour in latest arm64; do
		kernel_folder "$flavour" >/dev/null
		rm -rf "$BUILD/kernel/$flavour"
		silent build_modules "$flavour"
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
