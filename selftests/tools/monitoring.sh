#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
#
# The alert rules and the dashboard, and the picture of a fabric. Prometheus runs on h0, and scrapes
# the four hosts of a lab with two planes.

source "$(dirname "$0")/../lib/mrcd.sh"

FILES=$PROJECT/userspace/mrcd/monitoring
FAULTY="link p0leaf0 p0spine1"
DRAINED="switch p1spine0"

# A quarter of the hosts cannot tell the link from its spine.
one_alert_for_a_thousand_hosts() {
	jq -n --arg rules "$FILES/mrc.rules.yml" --arg link "$FAULTY" '
		def series($name; $host; $fault; $element; $value): {values: "\($value)x3", series:
			"\($name){instance=\"h\($host)\", plane=\"0\", symptom=\"silent\", \($fault)element=\"\($element)\"}"};
		{rule_files: [$rules], tests: [{interval: "1m",
			input_series: [range(1000) as $host | [$link, (select($host % 4 == 0) | "switch p0spine1")] |
				length as $count | join(" or ") as $fault | .[] |
				series("mrc_fault_age_seconds"; $host; "fault=\"\($fault)\", "; .; 1),
				series("mrc_fault_suspect"; $host; ""; .; 1 / $count)],
			alert_rule_test: [{eval_time: "2m", alertname: "MrcFabricFault", exp_alerts: [{
				exp_labels: {severity: "warning", plane: "0", element: $link},
				exp_annotations: {summary: "\($link) is faulty",
					description: "Hosts that report it: 1000. Symptoms: silent."}}]}]}]}' >"$TMP/many.yml"
	promtool test rules "$TMP/many.yml"
}

# query EXPRESSION: the series that Prometheus finds.
query() {
	on h0 curl -sSf --noproxy '*' http://127.0.0.1:9090/api/v1/query --data-urlencode "query=$1" |
		jq -c .data.result
}

has_series() {
	[[ $(query "$1" 2>/dev/null) == '[{'* ]]
}

start_prometheus() {
	local host targets=()

	for host in h{0..3}; do
		printf '\n[metrics]\nlisten = "[::]:9971"\n' >>"$LAB/$host.toml"
		on "$host" mrcd --reload
		targets+=("[$(mrc-lab address "$host")]:9971")
	done
	jq -n --arg rules "$FILES/mrc.rules.yml" '{
		global: {scrape_interval: "500ms", evaluation_interval: "500ms"}, rule_files: [$rules],
		scrape_configs: [{job_name: "mrcd", static_configs: [{targets: $ARGS.positional}]}]}' \
		--args "${targets[@]}" >"$TMP/prometheus.yml"
	spawn_on h0 prometheus --config.file "$TMP/prometheus.yml" --storage.tsdb.path /run/prometheus \
		--web.listen-address 127.0.0.1:9090
	defer rm -rf /run/prometheus
	for _ in {1..30}; do
		sleep 1
		! has_series 'count(count_over_time(mrc_healthy[5s]) > 2) == 4 and count(ALERTS)' || return 0
	done
	fail "Prometheus has not scraped every host: $(query up)"
}

# shellcheck disable=SC2016 # The variables are Grafana's.
every_panel_has_data() {
	local expression count=0

	start_prometheus
	expect_json "$(query ALERTS)" "map(.metric | select(.alertname == \"MrcFabricFault\").element) == [\"$FAULTY\"]"
	while read -r expression; do
		expression=${expression//'$instance'/.*}
		has_series "${expression//'$__rate_interval'/5s}" || fail "no data: $expression"
		count=$((count + 1))
	done < <(jq -r '.panels[].targets[].expr' "$FILES/mrc.dashboard.json")
	expect "queries" $count -ge "$(jq '.panels | length' "$FILES/mrc.dashboard.json")"
	expect_json "$(query 'count by (element, state) (mrc_drain)')" \
		"map([.metric.element, .metric.state, .value[1]]) == [[\"$DRAINED\", \"passes\", \"4\"]]"
}

the_picture_marks_them() {
	local host picture

	mrc-plan write "$TMP/plan" --hosts 4 --leaves 2 --spines 2 --planes 2
	picture=$(for host in h{0..3}; do on "$host" ip-mrc -j health; done | mrc-plan draw "$TMP/plan" -)
	expect_match "the picture" "$picture" "class=\"[^\"]*faulty[^>]*>[[:space:]]*<title>$FAULTY"
	expect_match "the picture" "$picture" "class=\"[^\"]*drained[^>]*>[[:space:]]*<title>${DRAINED#* }<"
}

needs promtool prometheus

check "a thousand hosts' findings are one alert" one_alert_for_a_thousand_hosts

lab_up --hosts 4 --planes 2
# shellcheck disable=SC2086 # Each is several words.
for host in h{0..3}; do
	printf '\n[probes]\ninterval = "200ms"\n' >>$LAB/$host.toml
	on $host mrcd --reload
	on $host ip-mrc drain $DRAINED
done
# shellcheck disable=SC2086
mrc-lab fail $FAULTY
eventually health_is h0 '.faults != []'

check "a real Prometheus raises one alert, and has data for every panel" every_panel_has_data
check "the picture marks the fault and the drain" the_picture_marks_them
