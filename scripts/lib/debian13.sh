# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# Debian 13's rdma-core, perftest and libfabric, which the selftests run beside Debian 12's; and its
# FRR, since Debian 12's has no static SIDs.

# unpack_debian_13 PACKAGE... FOLDER
#
# They need their own C library, so "FOLDER/run PROGRAM..." starts them with its loader. A program
# that the folder lacks comes from PATH, and gets Debian 13's libraries too.
unpack_debian_13() {
	local folder=${!#} packages=("${@:1:$#-1}") sources package

	say "downloading Debian 13's ${packages[*]} into $folder"
	sources=$(release_sources trixie)
	private_apt "$folder/apt" amd64 <<<"$sources"
	quietly apt-get install --yes --download-only --no-install-recommends "${packages[@]}"
	for package in "$folder"/apt/archives/*.deb; do
		dpkg-deb --extract "$package" "$folder"
	done
	rm -r "$folder/apt"

	cat >"$folder/run" <<-'EOF'
		#!/bin/sh
		usr=${0%/*}/usr
		lib=$usr/lib/x86_64-linux-gnu
		program=$(PATH=$usr/bin:$usr/lib/frr:$PATH command -v "$1") || exit 127
		shift
		exec "$lib/ld-linux-x86-64.so.2" --library-path "$lib:$lib/frr" "$program" "$@"
	EOF
	chmod +x "$folder/run"
}

need_debian_13() {
	cached "$CACHE/debian-13" unpack_debian_13 \
		ibverbs-providers ibverbs-utils libfabric-bin perftest
	cached "$CACHE/frr" unpack_debian_13 frr
	export MRC_DEBIAN_13=$CACHE/debian-13 MRC_FRR=$CACHE/frr
}
