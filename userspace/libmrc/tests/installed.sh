#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# usage: installed.sh BUILD LIBDIR
#
# Installs libmrc in a scratch folder, and builds a C program against it both ways.

set -eux -o pipefail

consumer=$(dirname "$0")/consumer
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

DESTDIR=$root cmake --install "$1" --component libmrc
libdir=$root$2

read -ra flags < <(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs libmrc)
cc -std=c11 -Wall -Wextra -Werror -o "$root/by-pkg-config" "$consumer/consumer.c" "${flags[@]}"
LD_LIBRARY_PATH=$libdir "$root/by-pkg-config"

cmake -G Ninja -S "$consumer" -B "$root/by-cmake" -Dmrc_DIR="$libdir/cmake/mrc"
cmake --build "$root/by-cmake"
"$root/by-cmake/consumer"

# It exports what its headers declare, each with a version, and nothing else.
declared=$(find "$root" -path '*/include/mrc/*.h' -exec grep -ohP '\bmrc_[a-z_]+(?=\((?![0-9]))' {} +)
exported=$(nm -Dj --defined-only "$libdir/libmrc.so" | grep -v '^MRC_')
diff <(sort -u <<<"$declared") <(sed 's/@@MRC_.*//; t; s/$/ has no version/' <<<"$exported" | sort)
