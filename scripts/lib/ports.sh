# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The kernels that a Debian 12 host for x86-64 could not run. Only the first has a guest.
#
#   latest          the newest of Debian's backports
#   arm64           6.12
#   ppc64el         6.1, with pages of 64 KiB
#   clang           6.12 for arm64, with pages of 64 KiB, configured for Clang
#   headers-SERIES  the newest of that series in any of Debian's suites

LATEST_RELEASE=trixie

# unpack_with_tools FOLDER SUITE PACKAGE...: a newer kernel needs its own release's compiler and C
# library, so its folder has a whole /usr.
unpack_with_tools() {
	local folder=$1 suite=$2 base=${2%-backports} sources package

	say "downloading ${*:3} of $suite and its compiler into $folder"
	sources=$(release_sources "$suite" "${base/experimental/sid}" | sort -u)
	private_apt "$folder/apt" amd64 <<<"$sources"
	quietly apt-get install --yes --download-only --no-install-recommends \
		--target-release "$suite" "${@:3}" \
		bash base-files binutils ccache coreutils dash diffutils findutils grep make mawk sed
	for package in "$folder"/apt/archives/*.deb; do
		dpkg-deb --extract "$package" "$folder"
	done
	rm -r "$folder/apt"

	cd "$folder" || return
	ln -s usr/src/linux-headers-*-amd64 headers
	ln -s mawk usr/bin/awk
}

unpack_latest_kernel() {
	local release

	unpack_with_tools "$1" $LATEST_RELEASE-backports linux-{image,headers}-amd64
	release=$(basename usr/lib/modules/*)
	ln -s "usr/lib/modules/$release/vmlinuz" image
	depmod --basedir . "$release"
}

# with_usr FOLDER COMMAND...: run the command with the folder in place of /usr.
with_usr() {
	# shellcheck disable=SC2016 # The inner shell expands them.
	unshare --map-root-user --mount sh -c 'mount --bind "$0" /usr && PATH=/usr/bin exec "$@"' "$@"
}

# archive_series: print "SERIES SUITE PACKAGE" for the newest headers of each series.
archive_series() (
	local sources

	sources=$(debian_sources &&
		release_sources bookworm-backports {$LATEST_RELEASE,stable}{,-backports} testing sid experimental)
	private_apt "$BUILD/archive" amd64 < <(sort -u <<<"$sources")
	apt-cache pkgnames linux-headers- | grep -xE 'linux-headers-[0-9][^a-z]*(deb[0-9]+)?-amd64' |
		xargs apt-cache madison | sort -t'|' -k2,2Vr |
		sed -E 's,^ *(linux-headers-([0-9]+\.[0-9]+)[^ ]*) .* ([^ ]+)/main .*,\2 \3 \1,' |
		awk '!seen[$1]++'
)

# unpack_series_headers SERIES FOLDER
unpack_series_headers() {
	local found suite package

	found=$(archive_series)
	read -r _ suite package < <(grep "^$1 " <<<"$found") ||
		die "Debian's archive has no headers of Linux $1"
	unpack_with_tools "$2" "$suite" "$package"
}

# other_series: print the flavour of each series in the archive that no guest runs.
other_series() {
	local guest run=

	for guest in 6.1 stock latest; do
		run+=$(sed -nE 's/^# Linux\/[^ ]+ ([0-9]+\.[0-9]+).*/ \1 /p' "$(kernel_folder $guest)/headers/.config")
	done
	archive_series | awk -v run="$run" '!index(run, " " $1 " ") { print "headers-" $1 }'
}

# unpack_cross_headers ARCHITECTURE METAPACKAGE GUEST FOLDER: Kbuild's own programs run on the host,
# so they come from the guest of the same series.
unpack_cross_headers() {
	local folder=$4 guest sources headers

	guest=$(kernel_folder "$3")
	sources=$(debian_sources)
	private_apt "$folder/apt" "$1" <<<"$sources"
	headers=$(dependency "$2" 'linux-headers-.*')
	unpack_package "$headers" "$folder"
	unpack_package "$(dependency "$headers" '.*-common')" "$folder"
	rm -r "$folder/apt"

	cd "$folder" || return
	mkdir -p usr/lib
	ln -s "$guest"/usr/lib/linux-kbuild-* "$(realpath -m "usr/src/$headers/scripts/..")"
	ln -s "usr/src/$headers" headers
	sed -i "s| /usr/src/| $folder/usr/src/|" headers/Makefile
}

# A configuration records what its compiler can do, so Debian's headers serve only GCC.
prepare_clang_headers() {
	local headers=$1/headers debian

	debian=$(kernel_folder arm64)
	need_packages source clang
	need_kernel_source
	say "preparing headers for Clang in $1"
	mkdir "$headers"
	cp "$debian"/headers/{.config,Module.symvers} "$headers"
	"$KERNEL_SOURCE/scripts/config" --file "$headers/.config" \
		--disable ARM64_4K_PAGES --enable ARM64_64K_PAGES --disable DEBUG_INFO_BTF \
		--disable MODULE_SIG --disable SECURITY_LOCKDOWN_LSM --disable COMPAT_VDSO
	quietly make -C "$KERNEL_SOURCE" O="$headers" ARCH=arm64 LLVM=1 -j"$JOBS" \
		olddefconfig modules_prepare
}
