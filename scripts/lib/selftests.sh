# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# Runs the selftests in the guests that their headers name. A QEMU guest is slow to boot, so each
# runs all of its tests; a timed guest is not, so each test gets a new one.

# guests_of SCRIPT
guests_of() {
	local key=guests

	[[ -z ${MRC_LONG:-} ]] || key='(long-)?guests'
	sed -nE "s/^# $key://p" "$1" | xargs
}

# scripts_for FLAVOUR SCRIPT...: print those that run in this guest.
scripts_for() {
	local script named=$1

	# With --long, whatever runs in virtual time runs again under the checks.
	[[ -z ${MRC_LONG:-} ]] || named=${1%-debug}
	for script in "${@:2}"; do
		[[ " $(guests_of "$script") " != *" $named "* ]] || echo "$script"
	done
}

all_selftests() {
	grep -lE '^# (long-)?guests:' "$ROOT"/selftests/*/*.{sh,py} | grep -v /selftests/lib/ | sort
}

# run_guest FLAVOUR LOG SCRIPT...
run_guest() {
	local flavour=$1 log=$LOGS/$2.log start=$SECONDS limit memory=4G verdict=pass nics=()

	limit=$(sed -n 's/^timeout=//p' "$ROOT/selftests/settings")
	[[ $flavour == timed ]] || limit=$((limit * 3))
	[[ -z ${MRC_LONG:-} ]] || limit=$((limit * 6))
	[[ $flavour != debug ]] || memory=1G
	! grep -q '^# needs: nics' "${@:3}" || nics=(--nics)
	MRC_BUILD='' "$ROOT/scripts/vm" --kernel "$flavour" --memory $memory --timeout "$limit" \
		"${nics[@]}" -- "$ROOT/scripts/guest/selftests" "${@:3}" </dev/null >"$log" 2>&1 ||
		verdict=fail
	{
		awk -v guest="$flavour" -f "$ROOT/scripts/lib/tap.awk" "$log"
		echo "$verdict $2: the guest boots, unloads the modules and never warns"
	} | record "$2" "$log" $((SECONDS - start))
}

# start_guest ARGUMENT...: run_guest in the background, once there is a processor for it.
start_guest() {
	while (($(jobs -pr | wc -l) >= JOBS)); do
		wait -n || true
	done
	run_guest "$@" &
}

# Every test has to run somewhere, so a header that names no known guest is a failure.
check_headers() {
	local script guest='(stock|6\.1|latest|debug|timed)'

	for script; do
		[[ -x $script ]] || die "$script is not executable"
		[[ $(MRC_LONG=1 guests_of "$script") =~ ^$guest( $guest)*$ ]] ||
			die "$script needs a line '# guests:' with some of stock, 6.1, latest, debug and timed"
	done
}

# run_selftests SCRIPT...
run_selftests() {
	local flavour script chosen

	step selftest-headers check_headers "$@"
	build_programs
	for flavour in "${GUESTS[@]}"; do
		mapfile -t chosen < <(scripts_for "$flavour" "$@")
		((${#chosen[@]})) || continue
		kernel_folder "$flavour" >/dev/null
		build_modules "$flavour"
		if [[ $flavour != timed* ]]; then
			start_guest "$flavour" "$flavour" "${chosen[@]}"
			continue
		fi
		for script in "${chosen[@]}"; do
			start_guest "$flavour" "$flavour-${script##*/}" "$script"
		done
	done
	wait
}
