# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# Line coverage of kernel/. With MRC_COVERAGE set, the debug guest's modules count their lines, and
# each guest leaves its counts in a folder of its own there.

start_coverage() {
	need_packages coverage
	export MRC_COVERAGE=$BUILD/coverage
	rm -rf "$MRC_COVERAGE"
	mkdir -p "$MRC_COVERAGE"
}

# report_coverage: print the lines of each folder that ran, and write the details as HTML.
report_coverage() {
	local counts notes info=$MRC_COVERAGE/lines.info

	find "$MRC_COVERAGE" -name '*.gcda' | while read -r counts; do
		notes=$BUILD/kernel/debug/${counts##*/kernel/debug/}
		ln -sf "${notes%.gcda}.gcno" "${counts%.gcda}.gcno"
	done
	quietly lcov --capture --directory "$MRC_COVERAGE" --include "$BUILD/kernel/debug/kernel/*" \
		--output-file "$info.parts"
	quietly lcov --add-tracefile "$info.parts" --output-file "$info"
	quietly genhtml --output-directory "$MRC_COVERAGE/html" "$info"
	awk -F: '/^SF:/ { sub(/.*\/kernel\/debug\//, ""); sub(/\/[^\/]*$/, "/"); folder = $0 }
		/^LF:/ { lines[folder] += $2; lines["total"] += $2 }
		/^LH:/ { ran[folder] += $2; ran["total"] += $2 }
		END { for (f in lines) printf "%-20s %5d of %5d lines  %5.1f%%\n",
			f, ran[f], lines[f], 100 * ran[f] / lines[f] }' "$info" | sort
}
