# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# Reads the table "layers", then sources, and prints what goes against it.

NR == FNR {
	if (/^#/ || !NF)
		next
	for (i = 2; i <= NF; i++) {
		allowed[$1, $i]
		if (!($i in listed))
			print FILENAME ":" FNR ": " $i " is not listed above " $1
	}
	split($1, path, "/")
	listed[path[2]]
	next
}

/^#include "[^"]*\// && split(FILENAME, path, "/") > 3 {
	split($2, header, /["\/]/)
	if (path[2] != "selftests" && header[2] != path[3] &&
	    !((path[2] "/" path[3], header[2]) in allowed))
		print FILENAME ":" FNR ": " path[2] "/" path[3] " may not depend on " header[2]
}
