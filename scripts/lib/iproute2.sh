# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# Debian's ip, built with the patch that makes "ip mrc" run ip-mrc.

IPROUTE2_PATCH=$ROOT/userspace/ip-mrc/iproute2/ip-mrc.patch

# The host may list no source archives, so apt gets a list of its own, in the current folder.
download_iproute2() {
	local archive apt=(apt-get -o Dir::Etc::SourceList="$PWD/sources.list"
		-o Dir::Etc::SourceParts=- -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")

	refresh_package_lists iproute2
	archive=$(apt-cache madison iproute2 |
		sed -nE 's,.*\| *([^ ]+) ([a-z]+)/main .*,\1 \2,p' | tail -n 1)
	[[ -n $archive ]] || die "apt lists no Debian archive that has iproute2"
	echo "deb-src $archive main" >sources.list
	mkdir -p lists/partial
	quietly "${apt[@]}" update
	quietly "${apt[@]}" source iproute2
}

build_iproute2() {
	need_packages iproute2
	say "building ip from Debian's iproute2 source, once"
	mkdir "$1/work"
	cd "$1/work" || return
	download_iproute2
	cd iproute2-*/ || return
	quietly patch --strip 1 --input "$IPROUTE2_PATCH"
	quietly ./configure
	quietly make -j"$JOBS" CCOPTS=-Og SUBDIRS='lib ip'
	install -D ip/ip "$1/bin/ip"
	cd "$1" && rm -r work
}

# iproute2_folder: print the folder that holds the patched ip, after building it if need be.
iproute2_folder() {
	local folder

	folder=$CACHE/iproute2/$(digest <"$IPROUTE2_PATCH")
	cached "$folder" build_iproute2
	echo "$folder/bin"
}
