// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/metrics.hpp"
#include "mrcd/tests/simulation.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

using namespace mrc;
using namespace mrc::daemon;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

using Names = std::set<std::string>;

const std::string host_link = "link h0 p1leaf0 or switch p1leaf0";
const std::string uplink = "link p1leaf0 p1spine1";

bool accuses(Simulation &fabric, const Names &names, Time limit = 1s)
{
	return fabric.run_until(limit, [&] { return fabric.suspected() == names; });
}

// Breaks something on a plane, and returns the expected suspects.
std::string break_at_random(Simulation &fabric, unsigned plane, std::mt19937 &random)
{
	const std::string leaf = fmt::format("p{}leaf0", plane);
	const std::string spine = fmt::format("p{}spine{}", plane, random() % 2);
	const bool at_spine = random() % 2;
	const std::string near = at_spine ? leaf : "h0";
	const std::string far = at_spine ? spine : leaf;
	const auto kind = random() % 6;

	if (kind < 2)
		fabric.set_link(near, far, kind == 0 ? 1 : 0.05);
	else if (kind < 4)
		fabric.loss[kind == 2 ? near + ">" + far : far + ">" + near] = 1;
	else
		fabric.loss[far] = kind == 4 ? 1 : 0.1;

	if (!at_spine)
		return fmt::format("link h0 {0} or switch {0}", leaf);
	return kind < 4 ? fmt::format("link {} {}", leaf, spine) : "switch " + spine;
}

void flap(Simulation &fabric)
{
	fabric.set_link("p1leaf0", "p1spine1", 1);
	fabric.run(200ms);
	fabric.loss.clear();
	fabric.run(200ms);
}

} // namespace

TEST_CASE("one or two random faults are named within a second, and nothing else ever is")
{
	const unsigned seed = GENERATE(range(0U, 60U));
	std::mt19937 random{seed};
	Simulation fabric{{}, seed};
	Names culprits;

	fabric.run(50ms + 1ms * (random() % 10));
	for (unsigned plane = 0; plane <= seed % 2; plane++)
		culprits.insert(break_at_random(fabric, plane, random));

	CAPTURE(seed, culprits);
	CHECK(accuses(fabric, culprits));
	fabric.run(2s);
	CHECK(fabric.health().denials().size() == culprits.size());
	fabric.loss.clear();
	CHECK(accuses(fabric, {}, 3s));
	CHECK(fabric.health().denials().empty());
	CHECK(fabric.ever_suspected == culprits);
}

TEST_CASE("a fault is logged once when it comes and once when it goes")
{
	Simulation fabric{{}};

	fabric.set_link("p1leaf0", "p1spine1", GENERATE(1.0, 0.05));
	fabric.run(10s);
	fabric.loss.clear();
	fabric.run(5s);
	REQUIRE(fabric.log.size() == 2);
	CHECK_THAT(fabric.log[0], Contains(uplink + " drops") && Contains("paths are denied"));
	CHECK(fabric.log[1] == "mrc0: " + uplink + " is repaired, and back in use");
}

TEST_CASE("without a working detour, both the link and the spine are named")
{
	const auto lack = GENERATE(as<std::string>{}, "far leaf", "other spine", "SRH");
	Simulation fabric{{.leaves = lack == "far leaf" ? 1U : 2U,
			   .spines = lack == "other spine" ? 1U : 2U}};

	fabric.switches_read_srh = lack != "SRH";
	fabric.set_link("p1leaf0", "p1spine0", 1);
	fabric.run(3s);
	CHECK(fabric.ever_suspected == Names{"link p1leaf0 p1spine0 or switch p1spine0"});
	CHECK_THAT(fabric.log.at(0), Contains("this host cannot tell which"));
}

TEST_CASE("another leaf's broken link does not turn the blame on the spine")
{
	Simulation fabric{{}};

	fabric.set_link("p1leaf1", "p1spine1", 1);
	fabric.set_link("p1leaf0", "p1spine1", 1);
	fabric.run(5s);
	CHECK(fabric.ever_suspected == Names{uplink});
}

TEST_CASE("a dead spine is found behind a lossy host link")
{
	Simulation fabric{{}};

	fabric.set_link("h0", "p1leaf0", 0.05);
	REQUIRE(accuses(fabric, {host_link}));
	fabric.loss["p1spine0"] = 1;
	CHECK(accuses(fabric, {host_link, "switch p1spine0"}));
}

TEST_CASE("a plane of full size is searched within the rate limit")
{
	Simulation fabric{{.planes = 8, .leaves = 512, .spines = 256}};

	fabric.run(1s);
	CHECK(fabric.probes == Approx(5000 + 1250).margin(50));
	fabric.loss["p7spine255"] = 1;
	fabric.set_link("h0", "p1leaf0", 1);
	CHECK(accuses(fabric, {host_link, "switch p7spine255"}));
	fabric.loss.clear();
	CHECK(accuses(fabric, {}));
	CHECK(fabric.ever_suspected.size() == 2);
}

TEST_CASE("loss on every plane accuses nothing, and keeps to the rate limit")
{
	const double share = GENERATE(0.001, 0.01, 0.05);
	Simulation fabric{{.planes = 8}};

	fabric.run(1s);
	for (unsigned plane = 0; plane < 8; plane++)
		fabric.loss[fmt::format("h0>p{}leaf0", plane)] = share;
	fabric.probes = 0;
	fabric.run(10s);
	CHECK(fabric.ever_suspected.empty());
	CHECK(fabric.probes <= 10 * ProbeSettings{}.max_rate);
	CHECK(fabric.report().planes[0].probes.recent_loss == Approx(share).margin(0.03));
}

TEST_CASE("loss that comes with queueing is congestion, and accuses nothing")
{
	Simulation fabric{{}};
	unsigned turn = 0;

	fabric.set_link("h0", "p1leaf0", 0.002);
	fabric.run(5s);
	fabric.delays["h0>p1leaf0"] = [&] { return 20us * (1 + turn++ % 7); };
	fabric.set_link("h0", "p1leaf0", 0.1);
	fabric.run(10s);
	CHECK(fabric.ever_suspected.empty());
}

TEST_CASE("a slow host that stalls probes little, and accuses only what is broken")
{
	Simulation fabric{{.planes = 8}};

	fabric.probe_cost = 200us;
	for (int second = 0; second < 60; second++) {
		fabric.hop_delay = 50us;
		fabric.run(950ms);
		fabric.hop_delay = 10ms;
		fabric.run(50ms);
	}
	CHECK(fabric.ever_suspected.empty());
	CHECK(fabric.probes * fabric.probe_cost < 60s * 0.02);

	fabric.hop_delay = 50us;
	fabric.set_link("p1leaf0", "p1spine1", 1);
	CHECK(accuses(fabric, {uplink}, 3s));
}

TEST_CASE("a brief outage is no fault")
{
	Simulation fabric{{}};

	fabric.run(100ms);
	for (int outage = 0; outage < 20; outage++) {
		fabric.loss["p1leaf0"] = 1;
		fabric.run(8ms);
		fabric.loss.clear();
		fabric.run(203ms);
	}
	CHECK(fabric.report().planes[1].probes.lost > 0);
	CHECK(fabric.ever_suspected.empty());
}

TEST_CASE("lost carrier names the link alone, and is left to the kernel")
{
	Simulation fabric{{}};

	fabric.without_carrier = {1};
	CHECK(accuses(fabric, {"link h0 p1leaf0"}, 20ms));
	CHECK(fabric.report().planes[1].state == PlaneState::down);
	CHECK(fabric.health().denials().empty());
	fabric.without_carrier.clear();
	CHECK(accuses(fabric, {}, 20ms));
}

TEST_CASE("what flaps is held down for ever longer, and in the end forgiven")
{
	Simulation fabric{{}};

	fabric.run(100ms);
	flap(fabric);
	flap(fabric);
	CHECK(fabric.suspected().empty());
	for (const Time hold : {2s, 4s, 8s}) {
		flap(fabric);
		REQUIRE(fabric.suspected() == Names{uplink});
		CHECK(fabric.report().faults[0].held > hold - 200ms);
		CHECK(fabric.report().faults[0].held <= hold);
		CHECK(fabric.health().denials().size() == 1);
	}
	CHECK(accuses(fabric, {}, 8s));
	fabric.run(301s);
	flap(fabric);
	CHECK(fabric.suspected().empty());
}

TEST_CASE("the last working plane is never denied")
{
	Simulation fabric{{.planes = 2}};

	fabric.set_link("h0", "p1leaf0", 0.05);
	fabric.run(2s);
	REQUIRE(fabric.report().planes[1].denied);

	fabric.loss["p0spine0"] = fabric.loss["p0spine1"] = 1;
	fabric.run(2s);
	CHECK_FALSE(fabric.report().planes[1].denied);
	CHECK_THAT(fabric.log.back(), Contains(host_link) && Contains("not denied"));

	fabric.loss["p1leaf0"] = 1;
	fabric.run(2s);
	CHECK(fabric.health().denials().empty());
}

TEST_CASE("a plane is not denied if drains leave some peer no other")
{
	Simulation fabric{
		{.planes = 2,
		 .drains = GENERATE("'plane 0'", "'switch p0leaf2'", "'link fd00:0:2::1 p0leaf2'",
				    "'link fd00:0:0:1::1 p0leaf0'",
				    "'link fd00:0:2::1 p0leaf2', 'link fd00:0:2:1::1 p1leaf2'",
				    "'link p0leaf2 p0spine0', 'switch p0spine1'")}};

	fabric.set_link("h0", "p1leaf0", 0.05);
	CHECK(accuses(fabric, {host_link}));
	CHECK(fabric.health().denials().empty());
}

TEST_CASE("drains on every plane do not keep a fault in use")
{
	const std::string drains =
		GENERATE("'link fd00:0:1::1 p0leaf1', 'link fd00:0:2::1 p1leaf2'",
			 "'link fd00:0:2::1 p0leaf2', 'link fd00:0:2::1 p1leaf2'",
			 "'switch p0leaf1', 'switch p1leaf2'");
	Simulation fabric{{.planes = 2, .drains = drains}};

	fabric.set_link("p1leaf0", "p1spine1", 0.05);
	CHECK(fabric.run_until(2s, [&] { return fabric.health().denials().size() == 1; }));
}

TEST_CASE("a probe out of turn is dropped if its spine is drained meanwhile")
{
	ProbeScheduler scheduler;

	scheduler.plane(0).set_scope(Scope{.spines = {0, 1}});
	scheduler.hurry({0, 1});
	scheduler.plane(0).set_scope(Scope{.spines = {0}});

	const LoopBatch batch = scheduler.next_batch(1s).value_or(LoopBatch{});
	REQUIRE(batch.probes.size() == 1);
	CHECK(batch.probes[0].loop.spine == 0);
}

TEST_CASE("what is drained is still probed, but is no fault and serves no detour")
{
	Simulation fabric{
		{.spines = 3, .drains = "'plane 0', 'switch p1spine2', 'link p1leaf2 p1spine0'"}};
	const auto all_are = [&](DrainState state) {
		return std::ranges::count(fabric.report().drains, state, &DrainReport::state) == 3;
	};

	fabric.loss["p0leaf0"] = fabric.loss["p1spine2"] = 1;
	fabric.set_link("p1leaf2", "p1spine0", 1);
	fabric.set_link("p1leaf0", "p1spine1", 1);
	CHECK(fabric.run_until(5s, [&] { return all_are(DrainState::fails); }));
	CHECK(fabric.ever_suspected == Names{uplink});
	CHECK(fabric.health().denials().size() == 1);
	CHECK(fabric.report().planes[0].state == PlaneState::drained);

	fabric.loss.clear();
	CHECK(fabric.run_until(
		5s, [&] { return all_are(DrainState::passes) && fabric.suspected().empty(); }));
	CHECK_FALSE(fabric.report().is_healthy());
}

TEST_CASE("a restart keeps a denial without a gap, or lifts it if the fault has gone")
{
	Simulation fabric{{}};
	const auto is_lifted = [&] { return fabric.health().denials().empty(); };

	fabric.set_link("p1leaf0", "p1spine1", GENERATE(1.0, 0.05));
	REQUIRE(accuses(fabric, {uplink}));
	fabric.restart();
	CHECK_FALSE(fabric.run_until(3s, is_lifted));
	CHECK(fabric.suspected() == Names{uplink});

	fabric.loss.clear();
	fabric.restart();
	CHECK(fabric.run_until(1s, is_lifted));
}

TEST_CASE("a path that the kernel retires is probed at once, and proves nothing by itself")
{
	Simulation fabric{{.planes = 8, .spines = 256}};
	const auto retire = [&](const char *sid) {
		fabric.health().add_path_event({.ev_profile = 2,
						.plane = 1,
						.sid = Address::parse(sid),
						.state = netlink::EvState::assumed_bad},
					       fabric.now());
	};

	fabric.run(10ms);
	fabric.loss["p1spine255"] = 1;
	retire("5f00:0:2400:44fe:2401:6400::");
	retire("5f00:0:2400:44ff:2401:6400::");
	CHECK(accuses(fabric, {"switch p1spine255"}, 100ms));
	CHECK(fabric.report().planes[1].paths_retired == 2);
}

TEST_CASE("metrics name each suspect, and keep names as text")
{
	Simulation fabric{{}};

	fabric.loss["p1leaf0"] = 1;
	REQUIRE(accuses(fabric, {host_link}));

	DeviceReport report = fabric.report();
	report.name = "a\"b";
	CHECK_THAT(format_metrics({{report, {}, {}}}, true),
		   Contains(R"(mrc_fault_suspect{device="a\"b",plane="1",symptom="silent",)"
			    R"(element="switch p1leaf0"} 0.5)"));
}

TEST_CASE("HTTP serves only whole requests for the metrics")
{
	const auto reply = [](std::string_view request) {
		return http_reply(request, [] { return "m 1\n"; }).value_or("wait");
	};

	CHECK(reply("GET /metrics HTTP/1.1\r\nHost: x\r\n") == "wait");
	CHECK_THAT(reply("GET /metrics HTTP/1.1\r\n\r\n"),
		   Contains("200 OK") && Contains("Length: 4") && Catch::EndsWith("\r\n\r\nm 1\n"));
	CHECK_THAT(reply("GET / HTTP/1.0\n\n"), Contains("404"));
	CHECK_THAT(reply("PUT /metrics HTTP/1.1\r\n\r\n"), Contains("405"));
}
