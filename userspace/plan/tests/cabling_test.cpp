// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "model/host_files.hpp"
#include "plan/output.hpp"
#include "plan/overlay.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <regex>

using namespace mrc;
using namespace mrc::plan;
using Catch::Contains;

namespace {

// Rows 2 to 9 are rack a, and rows 10 to 15 rack b.
const std::string list = R"(plane,node,port,peer,peer_port
0,gpu1,ens0,tor-a0,Ethernet0
1,gpu1,ens1,tor-a1,Ethernet0
0,gpu2,ens0,tor-a0,Ethernet4
1,gpu2,ens1,tor-a1,Ethernet4
0,tor-a0,Ethernet48,agg-x0,Ethernet0
0,tor-a0,Ethernet52,agg-y0,Ethernet0
1,tor-a1,Ethernet48,agg-x1,Ethernet0
1,tor-a1,Ethernet52,agg-y1,Ethernet0
0,gpu3,ens0,tor-b0,Ethernet0
1,gpu3,ens1,tor-b1,Ethernet0
0,tor-b0,Ethernet48,agg-x0,Ethernet4
0,tor-b0,Ethernet52,agg-y0,Ethernet4
1,tor-b1,Ethernet48,agg-x1,Ethernet4
1,tor-b1,Ethernet52,agg-y1,Ethernet4
)";

std::string with(const std::string &pattern, const std::string &replacement,
		 const std::string &text = list)
{
	return std::regex_replace(text, std::regex{pattern}, replacement);
}

model::Fabric fabric_of(const std::string &text, const Numbering &earlier = {})
{
	return {.topology = topology_of(parse_cables(text), earlier), .sids = {}};
}

std::string everything(const std::string &text)
{
	const auto fabric = fabric_of(text);
	std::string files = model::fabric_names(fabric);

	for (const auto &node : fabric.topology.nodes())
		files += ip_batch(fabric, node);
	return files;
}

std::string address_of(const model::Fabric &fabric, const std::string &host)
{
	return fabric.host_address(fabric.topology.find(host).index).address.text();
}

} // namespace

TEST_CASE("hosts are numbered rack by rack, and keep the site's names")
{
	const auto fabric = fabric_of(list);

	CHECK(address_of(fabric, "gpu2") == "fd00:0:0:1::1");
	CHECK(address_of(fabric, "GPU3") == "fd00:0:1::1");
	CHECK_THAT(model::host_toml(fabric, 2),
		   Contains(R"(interface = "ens1")") && Contains(R"(1 = ["tor-b0", "tor-b1"])") &&
			   Contains(R"("tor-b1 agg-y1" = ["Ethernet52", "Ethernet4"])") &&
			   !Contains("tor-a0"));
}

TEST_CASE("a list means the same however a spreadsheet saves it")
{
	const std::string saved =
		GENERATE("\xef\xbb\xbf" + with("\n", "\r\n"), with("\n", "\r"), with(",", ";"),
			 with(",", "\t"), with(",", " , "), with("([^,\n]+)", "\"$1\""),
			 list.substr(0, list.size() - 1),
			 "sep=;\nCabling, hall 2;;;;\n;;;;\n" + with(",", ";") + ";;;;\n\n",
			 with("^plane,node,port,peer,peer_port", "Plane,NODE,Port,Peer,Peer Port"),
			 with("\n0,gpu3", "\n\nRack b,,,,\nplane,node,port,peer,peer_port\n0,gpu3"),
			 with("1,gpu2,ens1,tor-a1", "P1,GPU2,ens1,TOR-A1"),
			 with("(.+)\n", "note,$1,\"3 m,\nblue\"\n"),
			 with("1,gpu2,ens1,tor-a1,Ethernet4", "1,tor-a1,Ethernet4,gpu2,ens1"),
			 with("0,tor-b0,Ethernet52,agg-y0,Ethernet4",
			      "0,agg-y0,Ethernet4,tor-b0,Ethernet52"),
			 with("(\\d),([^,]+,[^,]+),([^,]+,[^,]+)\n", "$1,$3,$2\n"));

	CAPTURE(saved);
	CHECK(everything(saved) == everything(list));
}

TEST_CASE("an impossible cabling is refused with its row")
{
	const auto [from, to, error] = GENERATE(table<std::string, std::string, std::string>({
		{"tor-a0,Ethernet4\n", "tor-a0,Ethernet0\n",
		 "row 4: port Ethernet0 of tor-a0 already has"},
		{"1,gpu2,ens1,tor-a1,Ethernet4", "1,gpu2,ens1,tor-a0,Ethernet8",
		 "row 5: tor-a0 is a switch of plane 0"},
		{"1,gpu2,ens1,tor-a1,Ethernet4", "1,gpu2,ens1,tor-b1,Ethernet8",
		 "row 5: gpu2 and gpu1 share a leaf"},
		{"1,gpu2,ens1,tor-a1,Ethernet4\n", "\n", "row 4: gpu2 has no cable on plane 1"},
		{"0,gpu2,ens0,tor-a0,Ethernet4", "0,gpu2,ens0,agg-x0,Ethernet8",
		 "row 4: agg-x0 is a spine"},
		{"0,tor-b0,Ethernet52,agg-y0,Ethernet4\n", "",
		 "row 10: tor-b0 has no cable to agg-y0"},
		{"0,tor-b0,Ethernet52,agg-y0,Ethernet4", "0,tor-b0,Ethernet52,agg-x0,Ethernet8",
		 "row 13: agg-x0 and tor-b0 already"},
		{"$", "0,tor-a0,Ethernet56,tor-b0,Ethernet56\n",
		 "row 16: tor-a0 and tor-b0 are both leaves"},
		{"$", "0,agg-x0,Ethernet56,agg-y0,Ethernet56\n",
		 "row 16: agg-x0 and agg-y0 are both spines"},
		{"$", "0,gpu1,ens2,tor-b0,Ethernet8\n", "row 16: gpu1 is already on plane 0"},
		{"$", "0,gpu1,ens2,gpu1,ens3\n", "row 16: gpu1 is cabled to itself"},
		{"\n1,", "\n2,", "row 3: there is a plane 2, but no plane 1"},
		{"\n1,gpu1", "\nblue,gpu1", "row 3: the plane has to be a number"},
		{"0,gpu1,ens0", "0,gpu1,", "row 2: the port is missing"},
		{"0,gpu1", "0,../gpu1", R"(row 2: the node cannot be called "../gpu1")"},
		{"Ethernet4\n0,tor-a0", "Ethernet4,\"spare\n0,tor-a0",
		 "row 5: a quotation mark is not closed"},
		{"$", "0;gpu4;ens0;tor-b0;Ethernet8\n", "row 16: the plane has to be a number"},
		{"0,gpu1,ens0,tor-a0", "0,gpu1,ens0,tor-ax", "only row 2 has the name tor-ax"},
		{"ens0,tor-a0,Ethernet0", "ens0,tor-a0,\"a\nlink del lo\"",
		 "row 2: the peer_port cannot"},
		{"peer_port", "far_port", "no row names the five columns"},
	}));
	const std::string text = with(from, to);

	CHECK_THROWS_WITH(fabric_of(text), Contains(error));
	CHECK_THROWS_WITH(fabric_of(with("\n", "\r\n", text)), Contains(error));
}

TEST_CASE("one plane, one leaf and a leaf with no hosts are all planned")
{
	CHECK(fabric_of(with("\n1,.*", "")).topology.hosts == 3);
	CHECK(fabric_of(with(".*(tor-b|agg-).*\n", "")).topology.spines == 0);
	CHECK(fabric_of(with(".*gpu3.*\n", "")).topology.leaves == 2);
	CHECK(fabric_of(with(".*(gpu3|agg-y).*\n", "")).topology.leaves == 2);
}

TEST_CASE("an earlier plan's numbers stay, wherever the new rows come")
{
	const Numbering earlier{
		{{"tor-a0", 1}, {"tor-a1", 1}}, {{"agg-y0", 0}, {"agg-y1", 0}}, {{"gpu2", {1, 0}}}};
	const auto fabric = fabric_of(list, earlier);

	CHECK(address_of(fabric, "gpu2") == "fd00:0:1::1");
	CHECK(address_of(fabric, "gpu1") == "fd00:0:1:1::1");
	CHECK(address_of(fabric, "gpu3") == "fd00::1");
	CHECK(fabric.topology.find("agg-x1").index == 1);
}

TEST_CASE("a leaf that is replaced moves none of its hosts")
{
	const Numbering earlier{{{"tor-a0", 2}, {"old", 1}}, {}, {{"gpu3", {1, 0}}}};

	CHECK(address_of(fabric_of(list, earlier), "gpu3") == "fd00:0:1::1");
}

TEST_CASE("SONiC gets the routes, and marks and trims as MRC needs")
{
	const auto fabric = fabric_of(list);
	const auto db = nlohmann::json::parse(sonic_config(fabric, fabric.topology.find("tor-b1")));
	const auto queue_of = [&](const char *dscp) {
		return db["TC_TO_QUEUE_MAP"]["MRC"]
			 [db["DSCP_TO_TC_MAP"]["MRC"][dscp].get<std::string>()]
				 .get<std::string>();
	};
	const auto trims_to = [&](const char *port) {
		return db["TC_TO_DSCP_MAP"]
			 [db["PORT_QOS_MAP"][port]["tc_to_dscp_map"].get<std::string>()]
			 [db["SWITCH_TRIMMING"]["GLOBAL"]["tc_value"].get<std::string>()];
	};

	CHECK(db["SRV6_MY_SIDS"]["MRC|5f00:0:2401::/48"]["action"] == "uN");
	CHECK(db["STATIC_ROUTE"]["default|5f00:0:4401::/48"]["ifname"] == "Ethernet52");
	CHECK(db["STATIC_ROUTE"]["default|fd01:0:1::/48"]["ifname"] == "Ethernet48,Ethernet52");
	for (const char *control : {"48", "49", "50"})
		CHECK(db["QUEUE"]["Ethernet0|" + queue_of(control)]["scheduler"] == "MRC_CONTROL");
	CHECK(db["BUFFER_QUEUE"].contains("Ethernet0|" + queue_of("10")));
	CHECK_FALSE(db["BUFFER_QUEUE"].contains("Ethernet0|" + queue_of("0")));
	CHECK(db["QUEUE"]["Ethernet48|" + queue_of("10")].contains("wred_profile"));
	CHECK_FALSE(db["QUEUE"]["Ethernet0|" + queue_of("10")].contains("wred_profile"));
	CHECK(trims_to("Ethernet48") == "49");
	CHECK(trims_to("Ethernet0") == "50");
}

TEST_CASE("the picture marks what the hosts report, and keeps their words as text")
{
	const auto topology = fabric_of(list).topology;
	Overlay overlay{topology};

	overlay.add(R"([{"host": "gpu1", "drains": ["switch agg-y1"], "problems": ["<script>"],
			 "planes": [{"plane": 1, "state": "absent"}], "faults": [
			 {"plane": 0, "symptom": "length", "suspects": ["link fd00:0:1::1 p0leaf1"]}]}]
		       [{"host": "gpu2", "drains": [], "planes": [], "faults": []}])");
	CHECK_THAT(draw(topology, overlay),
		   Contains("hosts 3 (2 reporting)") &&
			   Contains("link gpu3 tor-b0: faulty, length; reported by gpu1") &&
			   Contains("link gpu1 tor-a1: faulty, plane absent") &&
			   Contains("switch agg-y1: drained") &&
			   Catch::Matches(
				   R"([^]*class="faulty"[^>]*>\s*<title>link gpu3 tor-b0<[^]*)") &&
			   Contains("&lt;script&gt;"));
	CHECK_THROWS_WITH(overlay.add("mrc0 host h0 healthy"), Contains("ip -j mrc health"));
}

TEST_CASE("a large fabric is a cell for each switch, however many hosts it has")
{
	const model::Topology topology{.hosts = 8192, .leaves = 128, .spines = 64};
	Overlay overlay{topology};

	overlay.add(
		R"([{"host": "h5", "drains": ["link p3leaf5 p3spine9"], "planes": [], "faults": []}])");
	const std::string svg = draw(topology, overlay);
	CHECK(svg.size() < 400'000);
	CHECK_THAT(svg, Contains("<title>p3leaf5\nlink p3leaf5 p3spine9: drained</title>"));
}
