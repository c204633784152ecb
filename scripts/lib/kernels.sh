# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The guests' kernels. Each has a folder in the cache that holds:
#
#   image                 what boots
#   headers/              what modules are built against
#   lib/modules/RELEASE/  its own modules, indexed for modprobe

KERNELS=(debug stock 6.1 latest timed timed-debug native)
PORTS=(arm64 ppc64el clang)
KERNEL_SOURCE_PACKAGE=linux-source-6.12
KERNEL_SOURCE=$CACHE/source/$KERNEL_SOURCE_PACKAGE

# check_guest NAME
check_guest() {
	[[ $1 != *\ * && " ${KERNELS[*]} " == *" $1 "* ]] ||
		die "there is no kernel '$1'; choose one of: ${KERNELS[*]}"
}

unpack_debian_kernel() {
	local meta=$1 folder=$2 image release headers package

	refresh_package_lists "$meta"
	image=$(dependency "$meta" 'linux-image-.*')
	release=${image#linux-image-}
	headers=linux-headers-$release
	for package in "$image" "$headers" "$(dependency "$headers" '.*-common')" \
		"$(dependency "$headers" 'linux-kbuild-.*')"; do
		unpack_package "$package" "$folder"
	done

	cd "$folder" || return
	ln -s "boot/vmlinuz-$release" image
	ln -s "usr/src/$headers" headers
	[[ -d lib/modules/$release/kernel ]] || { rm -rf lib && ln -s usr/lib lib; }
	sed -i "s| /usr/src/| $folder/usr/src/|" headers/Makefile
	# Given vmlinux, every build would run pahole, which no test needs.
	rm -f headers/vmlinux
	depmod --basedir . "$release"
}

adjust_user_mode_linux() {
	# It cannot start on a host whose XSAVE area is larger than this; AMX's is.
	sed -i 's/(HOST_FP_SIZE, 2696)/(HOST_FP_SIZE, 11008)/' \
		"$KERNEL_SOURCE/arch/x86/um/user-offsets.c"
	# Reading the clock costs a tick, which slows TCP far more than MRC. To compare the two,
	# scripts/bench makes it free with the parameter that this adds.
	sed -i -e '/^static u64 timer_read(/i #include <linux/moduleparam.h>' \
		-e '/^static u64 timer_read(/i static bool clock_reads_free;' \
		-e '/^static u64 timer_read(/i core_param(clock_reads_free, clock_reads_free, bool, 0644);' \
		-e 's/ !time_travel_ext_waiting)$/ !time_travel_ext_waiting \&\& !clock_reads_free)/' \
		"$KERNEL_SOURCE/arch/um/kernel/time.c"
}

unpack_kernel_source() {
	refresh_package_lists "$KERNEL_SOURCE_PACKAGE"
	unpack_package "$KERNEL_SOURCE_PACKAGE" "$1"
	tar -C "$1" -xf "$1/usr/src/$KERNEL_SOURCE_PACKAGE.tar.xz"
	rm -r "${1:?}/usr"
	adjust_user_mode_linux
}

# need_kernel_source: fill $KERNEL_SOURCE.
need_kernel_source() {
	cached "$CACHE/source" unpack_kernel_source
}

kernel_arch() {
	case $1 in
	timed* | native) echo um ;;
	arm64 | clang) echo arm64 ;;
	ppc64el) echo powerpc ;;
	*) echo x86 ;;
	esac
}

kernel_options() {
	local parts=(guest.config "${1%-debug}.config")

	[[ $(kernel_arch "$1") != um ]] || parts+=(um.config)
	[[ $1 == native ]] || parts+=(assertions.config)
	[[ $1 != *debug ]] || parts+=(checks.config)
	sed '/^$/q' "$ROOT/selftests/config" |
		(cd "$ROOT/scripts/kernels" && grep -h ^CONFIG_ - "${parts[@]}") | LC_ALL=C sort -u
}

build_kernel() {
	local flavour=$1 folder=$2 source=$KERNEL_SOURCE image=vmlinux arch make refused

	need_packages source
	if [[ $flavour == native ]]; then
		source=$CACHE/latest-source
		cached "$source" unpack_latest_source
	else
		need_kernel_source
	fi
	arch=$(kernel_arch "$flavour")
	[[ $arch != um ]] || image=linux
	make=(make -s -C "$source" O="$folder/headers" ARCH="$arch")
	say "building the $flavour kernel, once; this takes some minutes"
	cd "$folder" || return
	kernel_options "$flavour" >options
	quietly "${make[@]}" KCONFIG_ALLCONFIG="$folder/options" allnoconfig
	if refused=$(grep -vxFf headers/.config options); then
		die "the $flavour kernel's configuration does not take: ${refused//$'\n'/ }"
	fi
	[[ $flavour != *debug ]] || local -x MAKEFILES=$ROOT/scripts/kernels/debug.mk
	quietly "${make[@]}" -j"$JOBS" "$image" modules
	quietly "${make[@]}" INSTALL_MOD_PATH="$folder" modules_install
	ln -s "headers/$image" image
}

# kernel_folder FLAVOUR: print the kernel's folder, after downloading or building it if need be.
kernel_folder() {
	local folder=$CACHE/kernels/$1

	case $1 in
	stock) cached "$folder" unpack_debian_kernel linux-image-6.12-amd64 ;;
	6.1) cached "$folder" unpack_debian_kernel linux-image-amd64 ;;
	latest) cached "$folder" unpack_latest_kernel ;;
	arm64) cached "$folder" unpack_cross_headers arm64 linux-headers-6.12-arm64 stock ;;
	ppc64el) cached "$folder" unpack_cross_headers ppc64el linux-headers-powerpc64le 6.1 ;;
	clang) cached "$folder" prepare_clang_headers ;;
	headers-*) cached "$folder" unpack_series_headers "${1#headers-}" ;;
	timed | native)
		folder+=-$(kernel_options "$1" | digest)
		cached "$folder" build_kernel "$1"
		;;
	debug | timed-debug)
		folder+=-$({ kernel_options "$1" && grep -v '^#' "$ROOT/scripts/kernels/debug.mk"; } | digest)
		cached "$folder" build_kernel "$1"
		;;
	*) die "there is no kernel '$1'; choose one of: ${KERNELS[*]} ${PORTS[*]} headers-SERIES" ;;
	esac
	echo "$folder"
}

# kernel_package: print the path of the stock kernel's .deb, a real file of about 100 MiB.
kernel_package() {
	local folder

	folder=$(kernel_folder stock)
	echo "$folder"/linux-image-*.deb
}
