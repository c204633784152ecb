# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# Debian packages: tools are installed, kernels and servers are only downloaded.

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "there is no sudo; run this as root: $*"
	fi
}

# provided COMMAND|<HEADER>
provided() {
	if [[ $1 == '<'*'>' ]]; then
		[[ -e /usr/include/${1:1:-1} || -e /usr/local/include/${1:1:-1} ]]
	else
		command -v "$1" >/dev/null
	fi
}

# missing_packages GROUP...
missing_packages() {
	local group package provides installed=

	if command -v dpkg-query >/dev/null; then
		installed=$(dpkg-query -Wf '${db:Status-Status}:${Package} ')
	fi
	while read -r group package provides; do
		[[ -n $group && " $* " == *" $group "* ]] || continue
		if [[ -n $installed ]]; then
			[[ " $installed" == *" installed:$package "* ]] || echo "$package"
		else
			provided "${provides:-$package}" || echo "$package"
		fi
	done <"$ROOT/scripts/lib/packages"
}

install_packages() {
	local missing

	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0
	command -v apt-get >/dev/null ||
		die "there is no apt-get; install what Debian calls: ${missing[*]}"
	say "installing ${missing[*]}"
	quietly as_root apt-get update
	quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 \
		install --yes --no-install-recommends "${missing[@]}"
}

# need_packages GROUP...: install what scripts/lib/packages lists for these groups.
need_packages() {
	[[ -z $(missing_packages "$@") ]] || locked "$CACHE/apt.lock" install_packages "$@"
}

# refresh_package_lists PACKAGE: Debian drops old kernels, so stale lists name files that are gone.
refresh_package_lists() {
	command -v apt-get >/dev/null ||
		die "there is no apt-get to download Debian 12's $1; copy $CACHE from a Debian 12 host"
	locked "$CACHE/apt.lock" quietly as_root apt-get update
	apt-cache show "$1" >/dev/null 2>&1 ||
		die "apt knows no package $1; it is in Debian 12's main and security archives"
}

# dependency PACKAGE PATTERN: the package's first dependency whose whole name matches.
dependency() {
	apt-cache depends "$1" | sed -n 's/.*Depends: //p' | grep -xE -m1 "$2" ||
		die "$1 depends on nothing like $2"
}

# unpack_package PACKAGE FOLDER: download FOLDER/PACKAGE_*.deb and unpack it there.
unpack_package() {
	say "downloading $1 into $2"
	quietly env -C "$2" apt-get download "$1"
	dpkg-deb --extract "$2/$1"_*.deb "$2"
}

# Installing the package would also start a server.
unpack_prometheus() {
	refresh_package_lists prometheus
	unpack_package prometheus "$1"
	mv "$1"/usr/bin/{prometheus,promtool} "$1"
	find "$1" -mindepth 1 ! -path "$1/prometheus" ! -name promtool -delete
}

# need_prometheus: put it and promtool on PATH, if they are not there.
need_prometheus() {
	! { provided prometheus && provided promtool; } || return 0
	cached "$CACHE/prometheus" unpack_prometheus
	PATH+=:$CACHE/prometheus
}

# Installing Debian's CNI plug-ins would bring iptables. Debian has no cnitool, so that comes from
# conda-forge; without micromamba, the test that needs it skips.
need_cni() {
	cached "$CACHE/cni-plugins" unpack_package containernetworking-plugins
	export MRC_CNI_PLUGINS=$CACHE/cni-plugins/usr/lib/cni
	if ! provided cnitool && provided micromamba; then
		cached "$CACHE/cnitool" install_cnitool
		PATH+=:$CACHE/cnitool
	fi
}

install_cnitool() {
	quietly micromamba create --yes --no-deps --prefix "$1/prefix" --channel conda-forge cni
	mv "$1/prefix/bin/cnitool" "$1"
	rm -r "$1/prefix"
}
