// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "lab/settings.hpp"
#include "lab/target.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

using namespace mrc::lab;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

Target target(const std::vector<std::string> &words, bool one_way = false)
{
	return find_target({}, words, one_way);
}

} // namespace

TEST_CASE("a plane is all its cables, but its loss falls only on the last hop")
{
	const auto planes = target({"plane", "1,3-4"});

	CHECK(planes.cables.size() == 3 * 6);
	CHECK(planes.ports.size() == 3 * 12);
	CHECK(planes.once.size() == 3 * 2);
	CHECK(std::ranges::all_of(planes.once,
				  [](const auto &port) { return port.peer.is_host(); }));
}

TEST_CASE("one way means from the first node to the second")
{
	const auto ports = target({"link", "p2spine1", "p2leaf0"}, true).ports;

	REQUIRE(ports.size() == 1);
	CHECK(ports[0].node.name() == "p2spine1");
	CHECK_THROWS_WITH(target({"plane", "0"}, true), Contains("--one-way"));
}

TEST_CASE("a bad list of planes is refused")
{
	const std::string list =
		GENERATE("", "8", "3-1", "1,", ",1", "1-", "-1", "1 2", "0-99999999999");

	CHECK_THROWS_WITH(target({"plane", list}), Contains("not a list of planes"));
}

TEST_CASE("a target of the wrong kind is refused")
{
	CHECK_THROWS_WITH(target({"switch", "h0"}), Contains("not a switch"));
	CHECK_THROWS_WITH(target({"port", "p0leaf0", "0"}), Contains("not a host"));
	CHECK_THROWS_WITH(target({"link", "p0leaf0", "p1spine0"}), Contains("no cable"));
	CHECK_THROWS_WITH(target({"all", "0"}), Contains("the target is one of"));
}

TEST_CASE("a switch's queue holds a round trip, and at least 32 packets")
{
	Settings settings;
	const auto port = target({"link", "p0leaf0", "p0spine0"}).ports.front();

	CHECK(settings.queueing(port).limit == 32 * 4352);
	settings.fabric.rate = 1'000'000'000;
	settings.delay = 1ms;
	CHECK(settings.queueing(port).limit == 8 * (125000 + 4352));
}

TEST_CASE("a lab too large for one machine is refused")
{
	Settings settings;

	settings.fabric.topology.hosts = 600;
	CHECK_THROWS_WITH(settings.validate(), Contains("at most 512"));
	settings.fabric.topology = {mrc::model::Wiring::bridge_shared, 511, 2, 1, 0};
	CHECK_NOTHROW(settings.validate());
}
