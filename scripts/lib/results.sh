# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# The results of scripts/test, as lines of "pass|fail|skip TEXT".
#
# A run is made of parts: a lint, the unit tests, a guest. With --long, the lines of each part that
# passes are kept in the cache under the commit, and a later run takes them in place of the part.
# A part is known by its name and by $PART_OPTIONS, which says what it covered.

LOGS=$BUILD/logs
PART_OPTIONS=
kept=
finished=0

# clean_commit: print the commit, unless a file differs from it.
clean_commit() {
	local changes

	changes=$(git -C "$ROOT" status --porcelain 2>/dev/null) && [[ -z $changes ]] || return 0
	git -C "$ROOT" rev-parse HEAD
}

start_results() {
	mkdir -p "$LOGS"
	results=$(mktemp)
	trap summarise EXIT
}

# keep_results FORGET: keep the parts that pass from now on; if FORGET is 1, drop earlier ones.
keep_results() {
	commit=$(clean_commit)
	if [[ -z $commit ]]; then
		say "the tree is not a clean commit, so this run cannot be resumed"
		return
	fi
	# Variables such as MRC_CASE and MRC_SEED change what a test does.
	kept=$CACHE/passed/$commit/$(env | grep ^MRC_ | grep -vE '^MRC_(JOBS|CACHE)=' | sort | digest)
	((!$1)) || rm -rf "$kept"
	mkdir -p "$kept"
}

kept_file() {
	echo "$kept/$1.$(digest <<<"$PART_OPTIONS")"
}

# show VERDICT NAME LINES TIME
show() {
	printf '%-4s %-28s %4d passed %s\n' "$1" "$2" "$(grep -c ^pass <<<"$3")" "$4"
}

# passed_earlier NAME: if the part has passed at this commit, take its results.
passed_earlier() {
	[[ -n $kept && -e $(kept_file "$1") ]] || return 1
	show ok "$1" "$(tee -a "$results" <"$(kept_file "$1")")" earlier
}

# record NAME LOG SECONDS: take a part's lines, and show the log if any failed.
record() {
	local lines verdict=ok

	lines=$(cat)
	echo "$lines" >>"$results"
	if grep -q ^fail <<<"$lines"; then
		verdict=FAIL
		grep -avE '^(# )?ok ' "$2" | tail -n 200 | sed 's/^/    /' || true
	elif [[ -n $kept && $(clean_commit) == "$commit" ]]; then
		echo "$lines" >"$(kept_file "$1")"
	fi
	show $verdict "$1" "$lines" "$(printf '%4d s' "$3")"
}

# attempt LOG COMMAND...: sets $verdict. Under "if" or "||", the command would ignore errors.
attempt() {
	set +e
	(
		set -e
		"${@:2}"
	) >"$1" 2>&1
	# shellcheck disable=SC2181
	if (($? == 0)); then verdict=pass; else verdict=fail; fi
	set -e
}

# step NAME COMMAND...: a part with one result.
step() {
	local start=$SECONDS verdict PART_OPTIONS="${*:2} ${PATHS[*]}"

	! passed_earlier "$1" || return 0
	attempt "$LOGS/$1.log" "${@:2}"
	record "$1" "$LOGS/$1.log" $((SECONDS - start)) <<<"$verdict $1"
}

count() {
	grep -c "^$1" "$results" || true
}

# A run that a signal ends has the status 0 in the EXIT trap, so only this shows that it was whole.
finish_results() {
	finished=1
}

summarise() {
	local failed

	wait
	((finished)) || echo "fail scripts/test stopped early" >>"$results"
	sed -n 's/^skip/skipped:/p' "$results"
	sed -n 's/^fail/failed:/p' "$results"
	failed=$(count fail)
	echo "$(count pass) passed, $failed failed, $(count skip) skipped"
	rm "$results"
	exit $((failed > 0))
}
