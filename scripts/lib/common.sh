# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The places and small helpers that every script uses. Sourcing it brings in the set-up, the
# guest kernels and the builds too.

set -euo pipefail
shopt -s inherit_errexit

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/../..")
BUILD=$ROOT/build
CACHE=$(realpath -m "${MRC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mrc}")
JOBS=${MRC_JOBS:-$(nproc)}
PATH=$PATH:/usr/sbin:/sbin

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit "${DIE_STATUS:-1}"
}

# quietly COMMAND...: show the command's output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) || {
		printf '%s\n' "$output" >&2
		die "failed: $*"
	}
}

# locked FILE COMMAND...: run the command in a subshell, one process at a time for each FILE.
locked() (
	mkdir -p "${1%/*}"
	exec {lock}>>"$1"
	if ! flock --wait 3 "$lock"; then
		say "waiting for another run that holds $1"
		flock "$lock"
	fi
	"${@:2}"
)

# cached FOLDER COMMAND...: have "COMMAND... FOLDER" fill the folder, unless it already has.
cached() {
	[[ -e $1/.complete ]] || locked "$1.lock" fill_folder "$@"
}

fill_folder() {
	[[ ! -e $1/.complete ]] || return 0
	rm -rf "$1"
	mkdir -p "$1"
	"${@:2}" "$1" >&2
	touch "$1/.complete"
}

# digest: a short hash of standard input.
digest() {
	sha256sum | cut -c-16
}

# shellcheck source=scripts/lib/setup.sh
source "$ROOT/scripts/lib/setup.sh"
# shellcheck source=scripts/lib/archive.sh
source "$ROOT/scripts/lib/archive.sh"
# shellcheck source=scripts/lib/ports.sh
source "$ROOT/scripts/lib/ports.sh"
# shellcheck source=scripts/lib/native.sh
source "$ROOT/scripts/lib/native.sh"
# shellcheck source=scripts/lib/kernels.sh
source "$ROOT/scripts/lib/kernels.sh"
# shellcheck source=scripts/lib/build.sh
source "$ROOT/scripts/lib/build.sh"
