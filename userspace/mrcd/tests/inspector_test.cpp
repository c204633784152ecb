// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/tests/sample.hpp"
#include "mrcd/tests/simulation.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

using namespace mrc;
using namespace mrc::daemon;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

using Names = std::set<std::string>;

struct Link {
	std::string near;
	std::string far;
	std::string suspects;
};

// From h0 to h1, on plane 1.
const std::vector<Link> links{{"h0", "p1leaf0", "link h0 p1leaf0 or switch p1leaf0"},
			      {"p1leaf0", "p1spine1", "link p1leaf0 p1spine1"},
			      {"p1spine1", "p1leaf1", "link p1leaf1 p1spine1"},
			      {"p1leaf1", "h1", "link fd00:0:1:1::1 p1leaf1"}};

auto drops_long(double share)
{
	return [share](const netlink::Probe &probe) { return probe.size > 1500 ? share : 0; };
}

auto drops_dscp(std::uint8_t dscp)
{
	return [dscp](const netlink::Probe &probe) { return probe.dscp == dscp ? 1.0 : 0.0; };
}

bool accuses(Simulation &fabric, const Names &names)
{
	return fabric.run_until(10s, [&] { return fabric.suspected() == names; });
}

std::vector<netlink::Path> counters(std::uint64_t packets, std::uint64_t lost_by_spine)
{
	std::vector<netlink::Path> paths;

	for (const char *sid : {"5f00:0:2000:4000:2001:6001::", "5f00:0:2000:4001:2001:6001::",
				"5f00:0:2400:4400:2401:6401::", "5f00:0:2400:4401:2401:6401::"})
		paths.push_back({.peer = Address::parse("fd00:0:1:1::1"),
				 .ev_profile = 2,
				 .plane = static_cast<std::uint8_t>(paths.size() / 2),
				 .sid = Address::parse(sid),
				 .packets = packets});
	paths.back().losses = lost_by_spine;
	return paths;
}

// Half a second, in which the path over p1spine1 loses 5% of its writes.
void lose_traffic(Simulation &fabric, std::uint64_t poll)
{
	netlink::Connection connection{.state = netlink::ConnState::ready,
				       .peer = Address::parse("fd00:0:1:1::1")};

	connection.retransmits = 50 * poll;
	fabric.health().add_traffic(
		{&connection, 1}, [&](const Address &) { return counters(1000 * poll, 50 * poll); },
		fabric.now());
	fabric.run(500ms);
}

} // namespace

TEST_CASE("a grey fault on any link to a peer is named with its kind, and nothing else ever is")
{
	const Link link = GENERATE(from_range(links));
	const auto kind = GENERATE(range(0, 5));
	const std::string place = link.near + ">" + link.far;
	Simulation fabric{{.has_peer = true}, static_cast<unsigned>(kind)};
	const std::array symptoms{Symptom::length, Symptom::length, Symptom::traffic_class,
				  Symptom::traffic_class, Symptom::delay};

	CAPTURE(place, kind);
	fabric.run(200ms);
	if (kind < 2)
		fabric.filters[place] = drops_long(kind == 0 ? 1 : 0.1);
	else if (kind < 4)
		fabric.filters[place] = drops_dscp(kind == 2 ? 10 : 12);
	else
		fabric.delays[place] = [] { return 40us; };

	REQUIRE(accuses(fabric, {link.suspects}));
	const FaultReport fault = fabric.report().faults.at(0);
	CHECK(fault.diagnosis.symptom == symptoms.at(kind));
	CHECK(fault.denied == (kind < 4 && !fault.site.is_far()));
	CHECK(fabric.report().planes[1].state == PlaneState::degraded);

	fabric.run(3s);
	fabric.filters.clear();
	fabric.delays.clear();
	CHECK(accuses(fabric, {}));
	CHECK(fabric.ever_suspected == Names{link.suspects});
	CHECK(fabric.log.size() == 2);
	CHECK(fabric.report().is_healthy());
}

TEST_CASE("a far link that is cut or lossy is named, and not the peer's link behind it")
{
	const Link link = GENERATE(links[2], links[3]);
	const double share = GENERATE(1.0, 0.05);
	Simulation fabric{{.has_peer = true}};

	fabric.run(200ms);
	fabric.set_link(link.near, link.far, share);
	CHECK(accuses(fabric, {link.suspects}));
	fabric.run(3s);
	CHECK(fabric.ever_suspected == Names{link.suspects});
	CHECK(fabric.report().faults.at(0).diagnosis.symptom ==
	      (share < 1 ? Symptom::lossy : Symptom::silent));
}

TEST_CASE("a cut that comes back during a trial is not taken for a lossy link")
{
	Simulation fabric{{.has_peer = true}};

	const auto is_lossy = [&] {
		const auto faults = fabric.report().faults;

		return !faults.empty() && faults.front().diagnosis.symptom == Symptom::lossy;
	};

	fabric.set_link(links[2].near, links[2].far, 1);
	REQUIRE(accuses(fabric, {links[2].suspects}));
	fabric.loss.clear();
	fabric.run(1030ms);
	fabric.set_link(links[2].near, links[2].far, 1);
	CHECK_FALSE(fabric.run_until(2s, is_lossy));
}

TEST_CASE("a switch that does it on every port is named in place of its links")
{
	const std::string name = GENERATE("p1spine1", "p1leaf1");
	Simulation fabric{{.has_peer = true}};

	fabric.filters[name] = drops_dscp(10);
	CHECK(accuses(fabric, {"switch " + name}));
	fabric.run(3s);
	CHECK(fabric.ever_suspected == Names{"switch " + name});
	CHECK_THAT(fabric.log.at(0), Contains("drops all probes with DSCP 10"));
}

TEST_CASE("a peer that has gone is no fault of a link")
{
	Simulation fabric{{.has_peer = true}};

	fabric.run(500ms);
	fabric.loss["h1"] = 1;
	fabric.run(5s);
	CHECK(fabric.ever_suspected.empty());
}

TEST_CASE("a peer's link is forgotten once it cannot be judged")
{
	Simulation fabric{{.has_peer = true}};

	fabric.set_link("p1leaf1", "h1", 1);
	REQUIRE(accuses(fabric, {links[3].suspects}));
	fabric.loss["h1"] = 1;
	CHECK(fabric.run_until(30s, [&] { return fabric.suspected().empty(); }));
}

TEST_CASE("a dead spine does not hide a cut at the peer")
{
	Simulation fabric{{.has_peer = true}};

	fabric.loss["p1spine0"] = 1;
	fabric.run(5s);
	CHECK(fabric.ever_suspected == Names{"switch p1spine0"});
	fabric.set_link("p1leaf1", "h1", 1);
	CHECK(accuses(fabric, {"switch p1spine0", links[3].suspects}));
}

TEST_CASE("what a peer drops on every plane accuses none of its links")
{
	Simulation fabric{{.planes = 2, .has_peer = true}};

	fabric.filters["h1"] = drops_dscp(10);
	CHECK(accuses(fabric,
		      {"path from plane0 to fd00:0:1:1::1", "path from plane1 to fd00:0:1:1::1"}));
}

TEST_CASE("a delay of any length is named")
{
	Simulation fabric{{}};
	const Time delay = GENERATE(1ms, 10ms, 30ms, 100ms, 2000ms);

	fabric.hop_delay = 50us;
	fabric.run(500ms);
	fabric.delays["p1leaf0>p1spine1"] = [&] { return delay; };
	CHECK(accuses(fabric, {links[1].suspects}));
}

TEST_CASE("a fault that every plane has is named, and denies nothing")
{
	Simulation fabric{{.planes = 2}};

	fabric.filters["h0>p0leaf0"] = fabric.filters["h0>p1leaf0"] = drops_dscp(0);
	CHECK(accuses(fabric, {"link h0 p0leaf0 or switch p0leaf0", links[0].suspects}));
	CHECK(fabric.health().denials().empty());
}

TEST_CASE("a queue at every port of this host hides no loss")
{
	const Link link = GENERATE(links[0], links[1]);
	Simulation fabric{{.planes = GENERATE(2U, 4U)}};

	fabric.run(500ms);
	for (unsigned plane = 0; plane < 4; plane++)
		fabric.delays[fmt::format("h0>p{}leaf0", plane)] = [] { return 2ms; };
	fabric.set_link(link.near, link.far, 0.05);
	CHECK(accuses(fabric, {link.suspects}));
	CHECK(fabric.ever_suspected.size() == 1);
}

TEST_CASE("nor do queues that differ from port to port, on a slow fabric")
{
	Simulation fabric{{.has_peer = true}, GENERATE(range(0U, 10U))};
	unsigned turn = 0;

	fabric.hop_delay = 400us;
	fabric.run(1s);
	for (int plane = 0; plane < 4; plane++)
		fabric.delays[fmt::format("h0>p{}leaf0", plane)] = [&, plane] {
			return 2ms * (1 + plane) + 300us * (turn++ % 5);
		};
	fabric.set_link(links[1].near, links[1].far, 0.05);
	CHECK(accuses(fabric, {links[1].suspects}));
}

TEST_CASE("a queue that comes and goes is not a delay, and its drops are not a fault")
{
	Simulation fabric{{.has_peer = true}};
	unsigned turn = 0;

	fabric.run(500ms);
	fabric.delays["p1leaf0>p1spine1"] = [&] { return 20us * (1 + turn++ % 7); };
	fabric.filters["p1leaf0>p1spine1"] = [](const auto &probe) { return probe.dscp ? 0.2 : 0; };
	fabric.run(10s);
	CHECK(fabric.ever_suspected.empty());
}

TEST_CASE("a queue that stands still for a second at a time is not a delay")
{
	Simulation fabric{{}};

	fabric.delays["h0>p1leaf0"] = [&] { return 100us * (2 + fabric.now() / 1500ms % 3); };
	fabric.run(20s);
	CHECK(fabric.ever_suspected.empty());
}

TEST_CASE("a link that loses far more of a burst than of lone probes loses under load")
{
	Simulation fabric{{}};
	std::pair<Time, unsigned> arrivals;

	fabric.filters["p1leaf0>p1spine1"] = [&](const netlink::Probe &probe) {
		if (probe.size < 1500)
			return 0.0;
		arrivals = {fabric.now(), arrivals.first == fabric.now() ? arrivals.second + 1 : 1};
		return arrivals.second > 4 ? 1 : 0.08;
	};
	REQUIRE(accuses(fabric, {links[1].suspects}));
	fabric.run(5s);
	CHECK(fabric.report().faults.at(0).diagnosis.symptom == Symptom::load);
	CHECK(fabric.log.size() == 1);
}

TEST_CASE("loss that only traffic shows is laid to the links that its paths share, until it ends")
{
	Simulation fabric{{.planes = 2, .has_peer = true}};

	for (std::uint64_t poll = 1; poll <= 12; poll++)
		lose_traffic(fabric, poll);
	CHECK(fabric.ever_suspected == Names{"link p1leaf0 p1spine1 or link p1leaf1 p1spine1"});
	CHECK_THAT(fabric.log.at(0), Contains("drops 5.0% of the packets under load"));
	fabric.run(12s);
	CHECK(fabric.suspected().empty());
}

TEST_CASE("traffic that a fault has lost accuses nothing else after the repair")
{
	Simulation fabric{{.planes = 2, .has_peer = true}};

	fabric.filters["p1leaf0>p1spine1"] = drops_long(0.1);
	for (std::uint64_t poll = 1; poll < 12; poll++)
		lose_traffic(fabric, poll);
	fabric.filters.clear();
	REQUIRE(accuses(fabric, {}));
	lose_traffic(fabric, 12);
	fabric.run(5s);
	CHECK(fabric.ever_suspected == Names{links[1].suspects});
}

TEST_CASE("a plane that is missing, disabled or denied is not healthy")
{
	Simulation fabric{{.planes = 2}};
	std::vector<netlink::Plane> planes{{.index = 0, .carrier = true},
					   {.index = 1, .carrier = true}};
	const auto state = GENERATE(PlaneState::absent, PlaneState::drained, PlaneState::up);

	REQUIRE(fabric.report().is_healthy());
	if (state == PlaneState::absent)
		planes.pop_back();
	else if (state == PlaneState::drained)
		planes.back().enabled = false;
	else
		fabric.health().set_denials({{.id = 7, .reason = "forgotten", .usid = 0x2400}});
	fabric.health().set_planes(planes, true);
	CHECK(fabric.report().planes[1].state == state);
	CHECK_FALSE(fabric.report().is_healthy());
}

TEST_CASE("of many peers, only a few are probed at a time")
{
	Peers peers;
	const auto address = [](unsigned n) {
		return Address::parse(fmt::format("fd00:1::{:x}", n));
	};

	peers.configure(device_in(sample()), {});
	peers.keep({address(0)});
	for (unsigned n = 0; n < 1000; n++)
		peers.add(address(n), 1h + 100ms * n);
	CHECK(peers.watched().size() == 8);
	CHECK(peers.watched().contains(address(0)));
	CHECK(peers.watched().rbegin()->first > address(900));

	peers.add_connections({}, 2h);
	CHECK(peers.watched() == std::map<Address, unsigned>{{address(0), 0}});
}
