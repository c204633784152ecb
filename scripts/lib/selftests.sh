# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# Installs the kselftest collection, and runs its tests in the guests that their headers name.
# A test is known here as FOLDER/SCRIPT.

COLLECTION=$BUILD/kselftest

all_selftests() {
	(cd "$ROOT/selftests" && grep -E '^# (long-)?guests:' -l -- */*.{sh,py} | sort)
}

# guests_of TEST
guests_of() {
	local key=guests

	[[ -z ${MRC_LONG:-} ]] || key='(long-)?guests'
	sed -nE "s/^# $key://p" "$ROOT/selftests/$1" | xargs
}

# tests_for FLAVOUR TEST...: print those that run in this guest.
tests_for() {
	local test named

	for test in "${@:2}"; do
		named=" $(guests_of "$test") "
		# With --long, whatever runs in virtual time runs again under the checks.
		[[ -z ${MRC_LONG:-} ]] || named=${named/ timed / timed timed-debug }
		[[ $named != *" $1 "* ]] || echo "$test"
	done
}

# A misspelt guest would keep a test from running, and so would a script with no header.
check_headers() {
	local test guest

	for test; do
		[[ -x $ROOT/selftests/$test ]] || die "$test is not executable"
		for guest in $(MRC_LONG=1 guests_of "$test"); do
			check_guest "$guest"
		done
		grep -qxF "mrc/${test/\//:}" "$COLLECTION/kselftest-list.txt" ||
			die "$test is not in a folder that selftests/Makefile lists"
	done
	cd "$ROOT/selftests" || return
	! grep -lE '^(check |run\(main)' -- */*.{sh,py} | grep -vxFf <(all_selftests) ||
		die "these tests need a line '# guests:'"
}

# run_guest FLAVOUR NAME TEST...
run_guest() {
	local flavour=$1 log=$LOGS/$2.log start=$SECONDS limit=900 memory=4G verdict=pass nics=()

	[[ -z ${MRC_LONG:-} ]] || limit=7200
	[[ $flavour != debug ]] || memory=1G
	! (cd "$ROOT/selftests" && grep -q '^# needs: nics' "${@:3}") || nics=(--nics)
	MRC_BUILD='' "$ROOT/scripts/vm" --kernel "$flavour" --memory $memory --timeout $limit \
		--console "$LOGS/$2.console" "${nics[@]}" \
		-- "$ROOT/scripts/guest/selftests" "$COLLECTION" "${@:3}" </dev/null >"$log" 2>&1 ||
		verdict=fail
	{
		awk -v guest="$flavour" -v wanted="${*:3}" -f "$ROOT/scripts/lib/tap.awk" "$log"
		echo "$verdict $2: the guest boots, unloads the modules and never warns"
	} | record "$2" "$log" $((SECONDS - start))
}

# start_guest FLAVOUR NAME TEST...: run_guest in the background, once there is a processor for it.
start_guest() {
	# shellcheck disable=SC2034 # For results.sh.
	local PART_OPTIONS=${*:3}

	! passed_earlier "$2" || return 0
	while (($(jobs -pr | wc -l) >= JOBS)); do
		wait -n || true
	done
	run_guest "$@" &
}

# guest_name FLAVOUR TEST: tests share a guest if this is the same for them. A timed guest boots
# at once, so runs one test. A QEMU guest runs all of its tests, or with --long those of a folder.
guest_name() {
	if [[ $1 == timed* ]]; then
		echo "$1-${2#*/}"
	else
		echo "$1${MRC_LONG:+-${2%/*}}"
	fi
}

# start_guests FLAVOUR TEST...
start_guests() {
	local test name names=()
	local -A tests

	for test in $(tests_for "$@"); do
		name=$(guest_name "$1" "$test")
		[[ -v tests[$name] ]] || names+=("$name")
		tests[$name]+=" $test"
	done
	for name in "${names[@]}"; do
		# shellcheck disable=SC2086 # The tests are separate words.
		start_guest "$1" "$name" ${tests[$name]}
	done
}

run_virtual_time() {
	local flavour

	renice -n 19 -p $BASHPID >/dev/null
	for flavour in "${GUESTS[@]}"; do
		[[ $flavour != timed* ]] || start_guests "$flavour" "$@"
	done
	wait
}

run_real_time() {
	local flavour JOBS=$(((JOBS + 1) / 2))

	for flavour in "${GUESTS[@]}"; do
		[[ $flavour == timed* ]] || start_guests "$flavour" "$@"
	done
	wait
}

# run_selftests TEST...
run_selftests() {
	local flavour virtual_time

	rm -rf "$COLLECTION"
	quietly make -C "$ROOT/selftests" install INSTALL_PATH="$COLLECTION" \
		KERNEL_SOURCE="$KERNEL_SOURCE"
	step selftest-headers check_headers "$@"
	for flavour in "${GUESTS[@]}"; do
		[[ -z $(tests_for "$flavour" "$@") ]] || build_modules "$flavour"
	done

	# An emulated guest has two processors, and one spins while the other waits for the host.
	# Virtual time does not mind waiting, so its guests take only what the others leave.
	run_virtual_time "$@" &
	virtual_time=$!
	run_real_time "$@" &
	wait $!
	wait $virtual_time
}
