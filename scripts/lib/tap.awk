# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# Turns the log of one guest into lines of "pass|fail|skip NAME". A selftest also fails if it
# stops early, breaks its plan, runs no case, or exits with an error that no case accounts for.

function result(verdict, text) {
	print verdict, guest "/" script ": " text
}

/^=== start / {
	script = $3
	cases = failures = 0
	plan = -1
	next
}

script != "" && /^(not )?ok [0-9]/ {
	verdict = /^not/ ? "fail" : /# SKIP/ ? "skip" : "pass"
	cases++
	failures += verdict == "fail"
	sub(/^(not )?ok [0-9]+ *(- )?/, "")
	result(verdict, $0)
}

/^1\.\.[0-9]+/ {
	plan = substr($1, 4) + 0
}

/=== exit [0-9]+$/ {
	if ($NF != 0 && !failures)
		result("fail", "exited with status " $NF)
	else if (plan != cases || !cases)
		result("fail", "ran " cases " cases, with " (plan < 0 ? "no plan" : plan " planned"))
	script = ""
}

END {
	if (script != "")
		result("fail", "did not end")
}
