// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Reading and printing. Nothing here gets as far as the kernel.

#include "cli.hpp"
#include "objects.hpp"

#include <catch2/catch.hpp>

#include <sstream>

using namespace mrc;
using namespace mrc::ip;
using Catch::Contains;
using Catch::StartsWith;

namespace {

struct Run {
	Status status;
	std::string out;
	std::string err;
};

Run ip_mrc(std::string_view line, const std::string &input = {})
{
	std::istringstream in{input};
	std::ostringstream out;
	std::ostringstream err;
	const auto status = run(split_line(line), in, out, err);

	return {status, out.str(), err.str()};
}

std::string refusal(std::string_view line)
{
	const auto result = ip_mrc(line);

	CHECK(result.status == failure);
	CHECK(result.out.empty());
	return result.err;
}

auto parsed(auto parse, std::string_view line)
{
	const auto words = split_line(line);
	Args args{words};

	return parse(args).object;
}

std::string shown(const auto &object, const Style &style = {})
{
	return describe(object, "mrc0", style).as_text(style.one_line);
}

void check_round_trip(auto parse, const std::string &text)
{
	auto line = text;

	std::erase(line, '\n');
	CHECK(shown(parsed(parse, line)) == text);
}

} // namespace

TEST_CASE("what show prints can be typed again")
{
	check_round_trip(parse_route, "10.1.0.0/16 dev mrc0 profile 2 cc 1 leaf 300 owner me");
	check_round_trip(parse_cc_profile, "1 dev mrc0 base-rtt 8.5us max-cwnd 1048576 fi 4096 "
					   "fi-scale 2.25 gamma 0.8 qa-gate 3 disable-qa");
	check_round_trip(parse_denial, "id 3 dev mrc0 plane 0 usid 0x2805 next-usid 0x4811 "
				       "peer fd00::/48 reason \"new optics\"");
	check_round_trip(parse_ev_profile,
			 "2 dev mrc0 type srv6 encap seg6-reduced evs 64 sid 5f00:0:2005:4000::\n"
			 "    field uplink offset 54 width 10 base 1 count 256\n"
			 "    field peer offset 86 width 10 peer-offset 54\n"
			 "    entry plane 1 entropy 0xc001 sid 5f00:0:1::\n"
			 "    entry plane 2 sid 5f00:0:2:: segment 5f00:0:3::");
}

TEST_CASE("a label stays the text that it was")
{
	const std::string text = GENERATE("help", "#1", "'tis", R"("new")", R"(rack\)", "a b");
	const netlink::Denial denial{.owner = text, .reason = text, .plane = 1};

	CHECK(parsed(parse_denial, shown(denial)) == denial);
	CHECK_FALSE(shown(denial).ends_with('\\'));
}

TEST_CASE("a keyword may be cut short, and a whole one wins")
{
	CHECK(parsed(parse_route, "default p 7 l 9") ==
	      netlink::Route{.prefix = Prefix::parse("::/0"), .ev_profile = 7, .leaf = 9});
	CHECK(parsed(parse_cc_profile, "0 fi 1k").fi == 1024);
	CHECK(parsed(parse_cc_profile, "0 fi- 2").fi_scale == 2000);
	CHECK_THAT(ip_mrc("p help").out, StartsWith("Usage: ip mrc plane"));
	CHECK_THAT(ip_mrc("pr a help").out, StartsWith("Usage: ip mrc profile"));
}

TEST_CASE("every object has help")
{
	for (const std::string object :
	     {"dev", "plane", "route", "profile", "ev", "conn", "cc", "denial", "stats", "health",
	      "monitor", "ping", "trace", "doctor"}) {
		const auto result = ip_mrc(object + " help");

		CHECK(result.status == success);
		CHECK_THAT(result.out, StartsWith("Usage: ip mrc " + object));
		CHECK_THAT(ip_mrc("help").out, Contains(" " + object + " "));
	}
	CHECK_THAT(refusal(""), StartsWith("Usage:"));
	for (const auto *line : {"-family help", "-batch - help", "-j -- help"})
		CHECK(ip_mrc(line).out == ip_mrc("help").out);
}

TEST_CASE("a wrong command line is refused with its cause")
{
	const std::vector<std::pair<const char *, const char *>> cases{
		{"-x dev", R"(Option "-x" is unknown)"},
		{"plain", R"(Object "plain" is unknown; did you mean "plane"?)"},
		{"route explode", R"(Command "explode" is unknown, try "ip mrc route help")"},
		{"route add", "not complete"},
		{"route add fd00::/32 leaf", R"("leaf" needs a value)"},
		{"route add fd00::1/32", "the network is fd00::/32"},
		{"route add fd00::/32 leaf 1 leaf 2", R"(duplicate "leaf")"},
		{"route add fd00::/32 leaf 4294967296", "from 0 to 4294967295"},
		{"route flush", "needs a selector"},
		{"plane add eth0 index 8", "from 0 to 7"},
		{"plane add eth0 rate 100", "such as 100gbit"},
		{"plane add eth0 rate 1kbit", "from 1mbit"},
		{"plane add eth0 rate 101tbit", "to 100tbit"},
		{"route add fd00::/32 owner network-operations", "longer than 15 bytes"},
		{"profile add 1 block-len 128", "from 16 to 112"},
		{"profile add 1 field uplink offset 0 width 1 count 0", "invalid count"},
		{"conn type tcp", "not one of stream, rdm"},
		{"conn pid nginx", "not a number"},
		{"cgroup add", "not complete"},
		{"cgroup add pid 0", "from 1 to"},
		{"cgroup add a.slice b.slice", "b.slice"},
		{"plane set 0 via fe80::1 onlink", "exclude each other"},
		{"dev set mrc0 dscp-data 64", "from 0 to 63"},
		{"profile add 1 type mpls", "not one of ecmp, structured, srv6"},
		{"profile add 1 field plane width 3", R"(needs "offset" and "width")"},
		{"profile add 1 field plane width 3 evs 4", R"(needs "offset" and "width")"},
		{"profile add 1 entry entropy 5", R"(needs "plane")"},
		{"cc add 1 gamma nan", "from 0.001 to 1"},
		{"cc add 1 base-rtt 2s", "longer than 1s"},
		{"cc add 1 max-cwnd 1g", "the maximum is 256MiB"},
		{"ping fd00::2 all plane 1", "exclude each other"},
		{"-n a/b dev", "Cannot open network namespace"},
		{"-n help dev", "Cannot open network namespace"},
		{"-batch /", "Cannot read file"},
	};

	for (const auto &[line, cause] : cases)
		CHECK_THAT(refusal(line), Contains(cause));
}

TEST_CASE("a batch stops at its first failure, unless it is forced")
{
	const std::string file =
		"\xef\xbb\xbf# a comment\r\n\r\nmrc stats \\\r\n help\r\nbogus\r\nconn help";
	const auto stopped = ip_mrc("-batch -", file);
	const auto forced = ip_mrc("-force -b -", file);

	CHECK(stopped.status == failure);
	CHECK(stopped.out == ip_mrc("stats help").out);
	CHECK_THAT(stopped.err, Contains("Command failed -:5"));
	CHECK(forced.status == failure);
	CHECK(forced.out == stopped.out + ip_mrc("conn help").out);
}

TEST_CASE("a backslash in a comment does not swallow the next line")
{
	CHECK(ip_mrc("-b -", "# see C:\\\nstats help").out == ip_mrc("stats help").out);
	CHECK_THAT(ip_mrc("-b -", "cc help \\\n# fi 1k \\\n eta 1k").err, Contains("failed -:3"));
	CHECK(ip_mrc("-b -", "denial add reason 'a #1' owner '#\\\n2' help").status == success);
}

TEST_CASE("a batch refuses what is not a line of text")
{
	CHECK_THAT(ip_mrc("-b -", "denial add reason 'open").err, Contains("does not end"));
	CHECK_THAT(ip_mrc("-b -", std::string{"d\0e\0v\0", 6}).err, Contains("UTF-16"));
	CHECK_THAT(ip_mrc("-b -", std::string(2 << 20, 'x')).err, Contains("longer than 1 MiB"));
}

TEST_CASE("completion offers what the parser would take")
{
	CHECK(ip_mrc("--complete ev").out == "show\nlist\nget\n");
	CHECK(ip_mrc("--complete -j profile add 1 type").out == "ecmp\nstructured\nsrv6\n");
	CHECK(ip_mrc("--complete route delete fd00::/32").out == "dev\nprofile\ncc\nleaf\nowner\n");
	CHECK_THAT(ip_mrc("--complete profile add 1 field leaf offset 70 width 10").out,
		   Contains("base\n") && Contains("entry\n"));
	CHECK(ip_mrc("--complete route add").out.empty());
}

TEST_CASE("options choose how much text is shown, but JSON has everything")
{
	const netlink::Plane plane{.index = 3,
				   .gateway = Address::parse("fe80::1"),
				   .enabled = false,
				   .link_name = "eth3",
				   .carrier = true,
				   .mtu = 9000,
				   .effective_rate_mbps = 2500,
				   .tx_packets = 7};
	const std::string text =
		"3 link eth3 dev mrc0 via fe80::1 unresolved state drained rate 2.5Gbit mtu 9000";

	CHECK(shown(plane) == text);
	CHECK(shown(plane, {.brief = true}) ==
	      "mrc0             3 eth3             drained  2.5Gbit");
	CHECK_THAT(shown(plane, {.stats = true}), StartsWith(text + "\n    tx-packets 7 "));
	CHECK_THAT(shown(plane, {.stats = true, .one_line = true}),
		   StartsWith(text + " \\    tx-packets"));
	CHECK(Value{describe(plane, "mrc0", {.brief = true})}.dump() ==
	      R"({"plane":3,"link":"eth3","dev":"mrc0","via":"fe80::1","resolved":false,)"
	      R"("state":"drained","rate_mbps":2500,"mtu":9000,"carrier":true,"rate_source":"link",)"
	      R"("tx_packets":7,"tx_bytes":0,"tx_dropped":0,"rx_packets":0,"rx_bytes":0})");
}

TEST_CASE("a connection shows its process and each plane's share")
{
	const netlink::Connection conn{.state = netlink::ConnState::ready,
				       .local = Address::parse("fd00::1"),
				       .local_port = 40000,
				       .peer = Address::parse("10.0.0.2"),
				       .peer_port = 80,
				       .pmtu = 4096,
				       .srtt_ns = 8200,
				       .base_rtt_ns = 8000,
				       .cwnd = 1 << 20,
				       .window = 512,
				       .plane_packets = {30, 0, 10}};
	const std::array processes{Process{"a\033[2J\n\xff", 42, 3}};
	const auto record = describe(conn, "mrc0", processes, {});

	CHECK(record.as_text() ==
	      "stream ready [fd00::1]:40000 peer 10.0.0.2:80 dev mrc0 process a?[2J?\xff[42]\n"
	      "    rtt 8.2us base-rtt 8us cwnd 1MiB inflight 0B window 512 pmtu 4096\n"
	      "    shares 0:75.0% 2:25.0%");

	const auto json =
		Json::parse(Value{describe(conn, "mrc0", processes, {.json = true})}.dump());
	CHECK(json["plane_shares"].dump() == "[0.75,0.0,0.25,0.0,0.0,0.0,0.0,0.0]");
	CHECK(json["processes"].at(0)["name"] == "a\033[2J\n\ufffd");
}

TEST_CASE("health puts faults first, and keeps the daemon's JSON")
{
	const std::string json =
		R"({"dev":"mrc0","host":"h0","planes":[{"plane":0,"link":"plane0",)"
		R"("state":"degraded","rtt_ns":4100,"loss":0.05}],"faults":[{"text":"It broke"}],)"
		R"("drains":["plane 1"],"newer":true})";
	const auto record = describe_health(Json::parse(json), {});

	CHECK_THAT(record.as_text(),
		   Catch::Matches(
			   "mrc0 host h0 1 fault, 1 drain\n"
			   "    fault: It broke; since [-0-9]{10} [:0-9]{8}\n    drained: plane 1\n"
			   "    plane 0 link plane0 state degraded rtt 4.1us loss 5.0%"));
	CHECK(Value{record}.dump() == json);
}
