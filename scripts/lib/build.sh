# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# Builds the programs in build/, and the modules for each kernel in build/kernel/FLAVOUR.

run_ninja() {
	[[ -e $BUILD/build.ninja ]] || quietly cmake -G Ninja -S "$ROOT" -B "$BUILD"
	if ninja -C "$BUILD" -n "$@" 2>&1 | grep -E 'Building|Linking' >/dev/null; then
		say "building $*"
	fi
	quietly ninja -C "$BUILD" -j"$JOBS" "$@"
}

# build_programs [TARGET...]: by default, everything but the unit tests.
build_programs() {
	need_packages build
	locked "$BUILD/programs.lock" run_ninja "${@:-programs}"
}

# Kbuild writes beside the sources, so each kernel gets a tree of links to them.
link_module_sources() {
	mkdir -p "$1"
	find "$1" -xtype l -delete
	(cd "$ROOT" && find "$PWD"/{Kbuild,kernel,uapi} -type f \
		\( -name '*.[ch]' ! -name '*.mod.c' -o -name 'Kbuild*' -o -name '*.sh' \) -print0) |
		while read -rd '' file; do
			link=$1/${file#"$ROOT"/}
			[[ $link -ef $file ]] || { mkdir -p "${link%/*}" && ln -sf "$file" "$link"; }
		done
}

# The headers are linked beside that tree. Then the way from one to the other is the same in every
# checkout, and ccache serves one checkout with what another compiled.
link_headers() {
	[[ ! $2/Makefile -ef $1/Makefile ]] || return 0
	rm -rf "$2" "${2%.headers}"
	mkdir -p "$2"
	find "$1/" -mindepth 1 -maxdepth 1 -exec ln -st "$2" {} +
}

run_kbuild() {
	local flavour=$1 kernel=$2 folder=$BUILD/kernel/$1 compiler cflags=-g0
	local make=(make) flags=()

	link_headers "$kernel/headers" "$folder.headers"
	link_module_sources "$folder"
	compiler=$(sed -n 's/^CONFIG_CC_VERSION_TEXT="\([^ ]*\).*/\1/p' "$kernel/headers/.config")
	case $flavour in
	latest | headers-*) make=(with_usr "$kernel/usr" make MO="$folder") ;;
	arm64) need_packages arm64 ;;
	ppc64el)
		need_packages ppc64el
		make+=(CROSS_COMPILE=powerpc64le-linux-gnu-)
		compiler=powerpc64le-linux-gnu-$compiler
		;;
	clang)
		need_packages clang
		make+=(LLVM=1)
		compiler=clang
		;;
	native) make+=(MO="$folder") ;;
	*) command -v "$compiler" >/dev/null || compiler=gcc ;;
	esac
	# The kernel itself goes without this check, which its nftables would trip.
	[[ $flavour != *debug ]] || cflags+=" -DCONFIG_PROVE_RCU_LIST"
	if [[ $flavour == debug && -n ${MRC_COVERAGE:-} ]]; then
		flags=(GCOV_PROFILE=y CC="$compiler")
		cflags+=" -fprofile-update=atomic"
	fi
	CCACHE_BASEDIR=$ROOT CCACHE_NOHASHDIR=1 "${make[@]}" -s -j"$JOBS" -C "$folder.headers" \
		M="$folder" ARCH="$(kernel_arch "$flavour")" CC="ccache $compiler" W=1 "${flags[@]}" \
		KCFLAGS="$cflags" CONFIG_DEBUG_INFO_BTF_MODULES= "${@:3}" 2>&1 |
		sed -E "s,[^ ]*(\.\.|/build/kernel)/$flavour/,,g" >&2
}

# build_modules FLAVOUR [MAKE-ARGUMENT...]: prints nothing but the compiler's complaints.
build_modules() {
	local kernel

	[[ -e $ROOT/Kbuild ]] || return 0
	need_packages build
	kernel=$(kernel_folder "$1")
	locked "$BUILD/kernel/$1.lock" run_kbuild "$1" "$kernel" "${@:2}"
}
