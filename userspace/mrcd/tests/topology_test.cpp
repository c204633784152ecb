// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/report.hpp"
#include "mrcd/tests/sample.hpp"

#include <catch2/catch.hpp>

using namespace mrc;
using namespace mrc::daemon;

namespace {

// The plane is in the block, and each uSID names a port.
const std::string adjacency = R"(version = 1
[[device]]
name = "mrc0"
address = "fd00:0:4:9::1/32"
planes = [{ interface = "a" }, { interface = "b" }]
routes = [{ prefix = "fd00:0:7::/48", ev_profile = 2, leaf = 7 }]
# drain = []
topology = { host = "gpu9", leaf = 4, leaf_profile = 1, spine_profile = 2, leaf_name = "t0-{plane}-{index}" }
[[device.ev_profile]]
id = 1
type = "srv6"
sid = "fc00:0:e000:d001::"
fields = [{ source = "plane", offset = 28, width = 4 },
          { source = "peer", offset = 36, width = 12, peer_offset = 52 }]
[[device.ev_profile]]
id = 2
type = "srv6"
sid = "fc00:0:f000:e000:e000:d001::"
fields = [{ source = "plane", offset = 28, width = 4 },
          { source = "uplink", offset = 36, width = 12, count = 4, base = 1 },
          { source = "leaf", offset = 52, width = 12 },
          { source = "peer", offset = 68, width = 12, peer_offset = 52 }]
)";

std::string way(const std::string &text, const Loop &loop)
{
	const netlink::Probe probe =
		device_in(text).topology.value_or(LocalTopology{}).probe(1, loop);

	return probe.sid.value_or(Address{}).text() +
	       (probe.segment ? " " + probe.segment->text() : "");
}

std::string denied_by(const std::string &text, const std::string &drain)
{
	const DeviceConfig device = device_in(with_drains(text, "'" + drain + "'"));
	const netlink::Denial denial =
		model::denial_for(device.drains.at(0).element, device.topology);
	std::string conditions = "plane " + std::to_string(denial.plane.value_or(9));

	if (denial.sid && denial.sid_mask)
		conditions += " " + denial.sid->text() + "/" + denial.sid_mask->text();
	if (denial.peer)
		conditions += " " + denial.peer->address.text();
	return conditions;
}

} // namespace

TEST_CASE("probes follow the templates back to this host")
{
	CHECK(way(sample(), {}) == "5f00:0:2400:6400::");
	CHECK(way(sample(), {Loop::Kind::spine, 1}) == "5f00:0:2400:4401:2400:6400::");
	CHECK(way(adjacency, {}) == "fc00:1:e009:d001::");
	CHECK(way(adjacency, {Loop::Kind::spine, 2}) == "fc00:1:f003:e004:e009:d001::");
}

TEST_CASE("a detour reaches a spine from another leaf, and spills into a segment")
{
	CHECK(way(sample(), {Loop::Kind::detour, 1, 0, 2}) ==
	      "5f00:0:2400:4400:2402:4401:2402:4400 5f00:0:2400:6400::");
	CHECK(way(adjacency, {Loop::Kind::detour, 2, 0, 7}) ==
	      "fc00:1:f001:e007:f003:e007:f001:e004 fc00:1:e009:d001::");
}

TEST_CASE("a probe reaches a far leaf and returns within one address")
{
	CHECK(way(sample(), model::loop_to({1, 1, 2})) == "5f00:0:2400:4401:2402:4401:2400:6400");
	CHECK(way(adjacency, model::loop_to({1, 2, 7})) == "fc00:1:f003:e007:f003:e004:e009:d001");
}

TEST_CASE("a drain denies just the paths through its element")
{
	for (const char *whole :
	     {"plane 1", "switch p1leaf0", "link h0 p1leaf0", "link p1leaf0 FD00::1"})
		CHECK(denied_by(sample(), whole) == "plane 1");
	for (const char *spine : {"switch p1spine1", "link p1spine1  p1leaf0"})
		CHECK(denied_by(sample(), spine) == "plane 1 0:0:0:4401::/0:0:0:ffff::");
	CHECK(denied_by(sample(), "switch p0leaf2") == "plane 0 ::2002:0:0:0/::ffff:0:0:0");
	CHECK(denied_by(sample(), "link p0leaf2 p0spine1") ==
	      "plane 0 ::4001:2002:0:0:0/::ffff:ffff:0:0:0");
	CHECK(denied_by(sample(), "link fd00:0:1::1 p1leaf1") == "plane 1 fd00:0:1::1");
	CHECK(denied_by(adjacency, "link t0-1-7 p1spine0") ==
	      "plane 1 0:0:f001:e007::/0:0:ffff:ffff::");
}

TEST_CASE("switches have the operator's names")
{
	const auto topology = device_in(adjacency).topology;
	using Names = std::vector<std::string>;

	CHECK(suspects(topology, "b", {1}, Blame::either) ==
	      Names{"link gpu9 t0-1-4", "switch t0-1-4"});
	CHECK(suspects(topology, "a", {0, 3}, Blame::link) == Names{"link t0-0-4 p0spine3"});
}
