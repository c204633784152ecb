# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The kernels that a Debian 12 host for x86-64 could not run: the newest, and one for arm64.

LATEST_RELEASE=trixie

# The newest kernel needs its own release's compiler and C library, so its folder has a whole /usr.
unpack_latest_kernel() {
	local folder=$1 sources package release

	say "downloading the kernel of $LATEST_RELEASE-backports and its compiler into $folder"
	sources=$(release_sources $LATEST_RELEASE{,-backports})
	private_apt "$folder/apt" amd64 <<<"$sources"
	quietly apt-get install --yes --download-only --no-install-recommends \
		--target-release $LATEST_RELEASE-backports linux-{image,headers}-amd64 \
		bash base-files binutils ccache coreutils dash diffutils findutils grep make mawk sed
	for package in "$folder"/apt/archives/*.deb; do
		dpkg-deb --extract "$package" "$folder"
	done
	rm -r "$folder/apt"

	cd "$folder" || return
	release=$(basename usr/lib/modules/*)
	ln -s "usr/lib/modules/$release/vmlinuz" image
	ln -s "usr/src/linux-headers-$release" headers
	ln -s mawk usr/bin/awk
	depmod --basedir . "$release"
}

# with_usr FOLDER COMMAND...: run the command with the folder in place of /usr.
with_usr() {
	# shellcheck disable=SC2016 # The inner shell expands them.
	unshare --map-root-user --mount sh -c 'mount --bind "$0" /usr && PATH=/usr/bin exec "$@"' "$@"
}

# Kbuild's own programs run on the host, so they come from the stock kernel.
unpack_arm64_headers() {
	local folder=$1 stock sources headers

	stock=$(kernel_folder stock)
	sources=$(debian_sources)
	private_apt "$folder/apt" arm64 <<<"$sources"
	headers=$(dependency linux-headers-6.12-arm64 'linux-headers-.*')
	unpack_package "$headers" "$folder"
	unpack_package "$(dependency "$headers" '.*-common')" "$folder"
	rm -r "$folder/apt"

	cd "$folder" || return
	mkdir -p usr/lib
	ln -s "$stock"/usr/lib/linux-kbuild-* "$(realpath -m "usr/src/$headers/scripts/..")"
	ln -s "usr/src/$headers" headers
	sed -i "s| /usr/src/| $folder/usr/src/|" headers/Makefile
}
