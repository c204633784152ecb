// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/plan.hpp"
#include "mrcd/tests/sample.hpp"

#include <catch2/catch.hpp>

using namespace mrc;
using namespace mrc::daemon;
using namespace mrc::netlink;

namespace {

using Steps = std::vector<std::string>;

const Interfaces both{{"plane0", 10}, {"plane1", 11}};

Steps steps_of(const Plan &plan)
{
	constexpr std::array kinds{"address", "device", "plane", "ev", "cc", "route", "denial"};
	Steps steps;

	for (const Step &step : plan)
		steps.push_back((step.remove ? "-" : "+") +
				std::string{kinds.at(step.object.index())});
	return steps;
}

template <typename Object>
std::vector<Object> objects_in(const Plan &plan)
{
	std::vector<Object> objects;

	for (const Step &step : plan)
		if (const auto *object = std::get_if<Object>(&step.object))
			objects.push_back(*object);
	return objects;
}

// What a new device has once this file has been applied.
Observed running(const std::string &text)
{
	Observed empty;

	empty.settings.ifindex = 5;

	const Plan plan = plan_device(device_in(text), empty, both);
	return {objects_in<Device>(plan).at(0), objects_in<Prefix>(plan),
		objects_in<Plane>(plan),	objects_in<EvProfile>(plan),
		objects_in<CcProfile>(plan),	objects_in<Route>(plan),
		objects_in<Denial>(plan)};
}

Steps steps_to(const std::string &text, const Observed &observed,
	       const Interfaces &interfaces = both)
{
	return steps_of(plan_device(device_in(text), observed, interfaces));
}

} // namespace

TEST_CASE("a new device can be reached only after its drains and routes are in place")
{
	CHECK(steps_to(with_drains(sample(), "'plane 1'"), {}) ==
	      Steps{"+device", "+denial", "+ev", "+ev", "+route", "+route", "+route", "+plane",
		    "+plane", "+address"});
}

TEST_CASE("a device that matches the file gets no step")
{
	const std::string text =
		with_drains(sample(), "'switch p0spine1', 'link p0leaf0 p0spine1'");

	CHECK(running(text).denials.size() == 1);
	CHECK(steps_to(text, running(text)).empty());
}

TEST_CASE("a change touches only what changed")
{
	const Observed observed = running(sample());

	CHECK(steps_to(edited(sample(), "leaf = 2", "leaf = 3"), observed) == Steps{"+route"});
	CHECK(steps_to(edited(sample(), "100gbit", "50gbit"), observed) == Steps{"+plane"});
	CHECK(steps_to(edited(sample(), "locator =", "#"), observed) == Steps{"+device"});
	CHECK(steps_to(sample(), running(with_drains(sample(), "'plane 0'"))) == Steps{"-denial"});
}

TEST_CASE("the new goes in before the old goes out")
{
	std::string text = edited(sample(), "id = 1", "id = 7");

	text = edited(edited(text, "ev_profile = 1", "ev_profile = 7"), "leaf_profile = 1",
		      "leaf_profile = 7");
	CHECK(steps_to(text, running(sample())) == Steps{"+ev", "+route", "-ev"});
	CHECK(steps_to(edited(sample(), "fd00::1/32", "fd00::2/32"), running(sample())) ==
	      Steps{"+address", "-address"});
}

TEST_CASE("what cannot be changed in place goes out first")
{
	CHECK(steps_to(edited(sample(), "fd00::1/32", "fd00::1/40"), running(sample())) ==
	      Steps{"-address", "+address"});
	CHECK(steps_to(sample(), running(sample()), {{"plane0", 11}, {"plane1", 10}}) ==
	      Steps{"-plane", "-plane", "+plane", "+plane"});
}

TEST_CASE("the first IPv4 address of a subnet goes last, and takes none with it for good")
{
	const auto with = [](const std::string &ipv4) {
		return edited(sample(), "\"fd00::1/32\"", "['fd00::1/32', " + ipv4 + "]");
	};
	const Observed observed = running(with("'10.0.0.1/24', '10.0.0.2/24', '10.0.0.3/24'"));
	const Plan plan = plan_device(device_in(with("'10.0.0.3/24'")), observed, both);

	CHECK(steps_of(plan) == Steps{"-address", "-address", "+address"});
	CHECK(objects_in<Prefix>(plan) ==
	      std::vector{observed.addresses[2], observed.addresses[1], observed.addresses[3]});
}

TEST_CASE("a plane waits for its interface, and then keeps its number")
{
	Observed observed = running(sample());

	observed.planes.erase(observed.planes.begin());
	CHECK(steps_to(sample(), observed, {{"plane1", 11}}).empty());

	const auto planes = objects_in<Plane>(
		plan_device(device_in(sample()), observed, {{"plane0", 12}, {"plane1", 11}}));
	REQUIRE(planes.size() == 1);
	CHECK(planes[0].index == 0);
	CHECK(planes[0].link == 12U);
}

TEST_CASE("what others own is left alone, with the profiles that it uses")
{
	Observed observed = running(sample());

	observed.routes.push_back({5, Prefix::parse("fd99::/16"), 2, 0, 0, "admin"});
	observed.denials.push_back({.ifindex = 5, .owner = "admin", .plane = 0});
	observed.denials.push_back({.ifindex = 5, .owner = health_owner, .plane = 1});
	CHECK(steps_to(sample(), observed).empty());
	CHECK(steps_of(plan_withdrawal(observed)) ==
	      Steps{"-route", "-route", "-route", "-ev", "-denial"});
}
