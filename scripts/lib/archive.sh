# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# Reaches what the host's apt does not list, such as another release or architecture, without
# changing the host's apt.

# debian_sources: print the host's Debian archives, as lines of a sources.list.
debian_sources() {
	refresh_package_lists dpkg
	# shellcheck disable=SC2016 # These are apt's variables.
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' \
		'Origin: Debian' 'Identifier: Packages' 'Component: main' | sort -u
}

# release_sources RELEASE...: the same for other releases, from the host's mirror.
release_sources() {
	local mirror release

	mirror=$(debian_sources | awk '$3 !~ /-/ && !found++ { print $2 }')
	[[ -n $mirror ]] || die "apt lists no mirror of Debian's main archive"
	for release; do
		echo "deb $mirror $release main"
	done
}

# private_apt FOLDER ARCHITECTURE <SOURCES: until this shell ends, apt knows only these sources,
# takes nothing for installed, and downloads into FOLDER/archives.
private_apt() {
	mkdir -p "$1"/{lists,archives}/partial
	cat >"$1/sources.list"
	cat >"$1/apt.conf" <<-EOF
		APT::Architecture "$2";
		APT::Architectures "$2";
		Dir::Cache "$1";
		Dir::Etc::SourceList "$1/sources.list";
		Dir::Etc::SourceParts "-";
		Dir::State "$1";
		Dir::State::status "/dev/null";
		Debug::NoLocking "true";
	EOF
	export APT_CONFIG=$1/apt.conf
	quietly apt-get --error-on=any update
}
