# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# Turns what run_kselftest.sh printed in one guest into lines of "pass|fail|skip NAME". Each test's
# own TAP is nested there, behind "# ". A test also fails if it breaks its plan, runs no case, exits
# with an error that no case accounts for, or is among those "wanted" and never ends.

function result(verdict, text) {
	print verdict, guest "/" script ": " text
}

/^# selftests: / {
	script = $4
	cases = failures = 0
	plan = -1
}

/^# (not )?ok [0-9]/ {
	verdict = /^# not/ ? "fail" : /# SKIP/ ? "skip" : "pass"
	cases++
	failures += verdict == "fail"
	sub(/^# (not )?ok [0-9]+ *(- )?/, "")
	result(verdict, $0)
}

/^# 1\.\.[0-9]+/ {
	plan = substr($2, 4) + 0
	# A test that skips as a whole where its header sends it has lost what it needs.
	reason = /# SKIP/ ? substr($0, index($0, "# SKIP")) : ""
}

/^(not )?ok [0-9]+ selftests: / {
	ended[script]
	if (/^not/ && !failures)
		result("fail", substr($0, index($0, "# ") + 2))
	else if (!plan && reason != "")
		result("fail", "could not run " reason)
	else if (plan != cases || !cases)
		result("fail", "ran " cases " cases, with " (plan < 0 ? "no plan" : plan " planned"))
}

END {
	for (i = split(wanted, tests); i; i--) {
		script = tests[i]
		sub(/.*\//, "", script)
		if (!(script in ended))
			result("fail", "did not end")
	}
}
