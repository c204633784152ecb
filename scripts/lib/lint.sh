# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The static checks. Each lint_* function runs in the top folder, and fails on any complaint.

# sources FIND-TEST...: the files under PATHS that match, each followed by a NUL.
sources() {
	find "${PATHS[@]}" \( -path ./build -o -path ./.git \) -prune -o -type f \( "$@" \) -print0
}

# scripts_in EXTENSION INTERPRETER-REGEX: the same, for scripts, which need have no extension.
# shellcheck disable=SC2016
scripts_in() {
	sources -name "*.$1"
	sources -executable ! -name "*.$1" |
		xargs -0r awk -v pattern="^#!.*$2" \
			'$0 ~ pattern { printf "%s%c", FILENAME, 0 } { nextfile }'
}

# silent COMMAND...: fail if the command prints anything.
silent() {
	local output

	output=$("$@" 2>&1) && [[ -z $output ]] && return
	printf '%s\n' "$output"
	return 1
}

# Old objects are removed so that their warnings come again; ccache makes that cheap.
lint_build() {
	build_programs clean
	ninja -C "$BUILD" -j"$JOBS" -k 0 | tee "$LOGS/ninja.log"
	! grep -q 'warning:' "$LOGS/ninja.log"
}

# Kbuild lists the objects from the bottom up, so none may use a symbol that a later one defines.
upward_references() (
	cd "$BUILD/kernel/$1" || return
	sed "s,.*/$1/,," mrc.mod | xargs nm -Ag | awk -f "$ROOT/scripts/lib/link_order.awk"
)

lint_modules() {
	kernel_folder stock >/dev/null
	kernel_folder 6.1 >/dev/null
	rm -rf "$BUILD"/kernel/{stock,6.1}
	silent build_modules stock C=1
	silent build_modules 6.1 ${MRC_LONG:+C=1}
	silent upward_references stock
}

lint_netlink() {
	scripts/netlink-gen --check
}

# checkpatch knows ABI headers by their place in the kernel's tree, and learns from include/ which
# mixed-case names are the kernel's own. The layout of ynl-gen's tables is not ours to change.
lint_checkpatch() {
	local tree=$BUILD/checkpatch

	need_kernel_source
	mkdir -p "$tree/include"
	ln -sfn "$ROOT/kernel" "$tree/kernel"
	ln -sfn "$ROOT/scripts/benchmarks" "$tree/benchmarks"
	ln -sfn "$ROOT/uapi" "$tree/include/uapi"
	ln -sf "$KERNEL_SOURCE/include/net/sch_generic.h" "$tree/include"
	cd "$tree" || return
	(cd "$ROOT" && sources -name '*.[ch]' ! -name '*.mod.c' ! -name 'netlink-gen.?') |
		sed -zn 's|^./kernel/|kernel/|p; s|^./uapi/|include/uapi/|p
			s|^./scripts/benchmarks/|benchmarks/|p' |
		xargs -0r -n 8 -P "$JOBS" "$KERNEL_SOURCE/scripts/checkpatch.pl" \
			--no-tree --root . --strict --quiet --terse --no-summary --show-types --file
}

lint_layers() {
	sources -name '*.[ch]' -o -name '*.[ch]pp' |
		silent xargs -0r awk -f scripts/lib/layers.awk scripts/lib/layers
}

lint_clang-format() {
	sources \( -name '*.[ch]pp' -o -name '*.[ch]' \) ! -path './kernel/*' ! -path './uapi/*' \
		! -path './scripts/benchmarks/*' |
		xargs -0r clang-format --dry-run --Werror
}

lint_clang-tidy() {
	build_programs build.ninja
	/usr/bin/python3 scripts/lib/tidy.py --jobs "$JOBS" --cache "$CACHE/tidy" "$BUILD" \
		"${PATHS[@]}"
}

lint_shellcheck() {
	scripts_in sh '[/ ](ba)?sh' | xargs -0r -n 8 -P "$JOBS" shellcheck --format gcc
}

lint_flake8() {
	scripts_in py python | xargs -0r /usr/bin/python3 -m flake8
}

# One file at a time, since scripts in different folders are separate programs.
lint_mypy() {
	scripts_in py python | { grep -zv '^./selftests/' || true; } |
		xargs -0r -n 1 /usr/bin/python3 -m mypy --cache-dir "$CACHE/mypy" \
			--disallow-untyped-defs --ignore-missing-imports --no-error-summary
}

lint_fuzz() {
	scripts/fuzz
}

lint_alerts() {
	need_prometheus
	promtool test rules userspace/mrcd/monitoring/mrc.test.yml
}

lint_docs() {
	/usr/bin/python3 -m sphinx -q -E -W --keep-going Documentation "$BUILD/html"
}
