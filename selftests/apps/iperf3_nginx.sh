#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: stock
#
# Debian's iperf3, curl and nginx run under mrc-run on every plane, and outlive a silent one.
#
#   h0 ==== leaf ==== two spines ==== leaf ==== h1      (eight planes)

source "$(dirname "$0")/../lib/programs.sh"

BYTES=$((16 << 20))

# sprayed SENDER FAULT COMMAND...: FAULT is "healthy" or "silenced".
sprayed() {
	wait_for 60 planes_are_back h0 h1
	mark "$1"
	[[ $2 == healthy ]] || silence_after $((BYTES / 2))
	"${@:3}"
	expect_sprayed "$1" $((BYTES * 3 / 4))
	[[ $2 == healthy ]] || expect_recovered "$1"
}

# iperf3 stops its receiver once the sender has written the last byte, so only small buffers make
# it wait for most of them to arrive.
run_iperf3() {
	local result

	spawn_on h1 mrc-run --strict iperf3 --server --one-off
	wait_for 60 listening h1 5201
	result=$(on h0 mrc-run --strict iperf3 --client "$h1" --bytes $BYTES -w 256K --json "$@")
	wait $!
	expect_json "$result" "(has(\"error\") | not) and .end.sum_received.bytes >= $BYTES * 3 / 4"
}

start_nginx() {
	head -c $BYTES /dev/urandom >"$TMP/large"
	chmod go+rx "$TMP"
	cat >"$TMP/nginx.conf" <<-END
		daemon off;
		pid $TMP/nginx.pid;
		worker_processes 2;
		events {}
		http {
			access_log off;
			client_body_temp_path $TMP/temp;
			fastcgi_temp_path $TMP/temp;
			proxy_temp_path $TMP/temp;
			scgi_temp_path $TMP/temp;
			uwsgi_temp_path $TMP/temp;
			sendfile on;
			tcp_nopush on;
			server { listen 80; listen [::]:80; root $TMP; }
		}
	END
	spawn_on h1 mrc-run --strict nginx -e stderr -c "$TMP/nginx.conf"
	wait_for 60 listening h1 80
}

run_curl() {
	on h0 mrc-run --strict curl --silent --show-error --fail --noproxy '*' \
		--output "$TMP/fetched" "http://[$h1]/large"
	cmp "$TMP/large" "$TMP/fetched"
	rm "$TMP/fetched"
}

needs curl iperf3 nginx
lab_up --hosts 2 --no-mrcd
h1=$(mrc-lab address h1)
start_nginx

for fault in healthy silenced; do
	check "$fault: iperf3" sprayed h0 $fault run_iperf3
	check "$fault: iperf3 -P 4" sprayed h0 $fault run_iperf3 -P 4
	check "$fault: iperf3 -R" sprayed h1 $fault run_iperf3 -R
	check "$fault: iperf3 -Z" sprayed h0 $fault run_iperf3 -Z
	check "$fault: curl fetches a large file from nginx" sprayed h1 $fault run_curl
done
