// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "doctor.hpp"
#include "probing.hpp"

#include <catch2/catch.hpp>

using namespace mrc;
using namespace mrc::ip;
using Catch::Contains;
using netlink::FieldSource;

namespace {

// Every finding that is not "ok", as "check: cause; remedy".
std::string complaints(const auto &survey)
{
	std::string text;

	for (const auto &finding : judge(survey))
		if (finding.severity != Severity::ok)
			text += std::string{finding.check} + ": " + finding.cause + "; " +
				finding.remedy + "\n";
	return text;
}

netlink::EvProfile srv6(std::uint32_t id, const char *sid,
			std::vector<netlink::TemplateField> fields = {})
{
	return {.id = id,
		.type = netlink::EvType::srv6,
		.encap = netlink::Encap::seg6,
		.sid = Address::parse(sid),
		.fields = std::move(fields)};
}

DeviceSurvey sound_device()
{
	DeviceSurvey survey{.device = {.locator = Prefix::parse("5f00::/32"),
				       .ifname = "mrc0",
				       .addresses = {Address::parse("fd00::1")},
				       .seg6 = true},
			    .up = true,
			    .profiles = {srv6(1, "5f00:0:2000:6000::")}};

	for (const std::uint8_t index : {0, 1}) {
		const auto name = "eth" + std::to_string(index);
		survey.planes.push_back({.index = index,
					 .gateway = Address::parse("fe80::1"),
					 .link_name = name,
					 .carrier = true,
					 .resolved = true,
					 .mtu = 4248});
		survey.stretches.push_back({Stretch::Kind::host_link, index, name, true});
	}
	return survey;
}

} // namespace

TEST_CASE("a sound host draws no complaint")
{
	CHECK(complaints(HostSurvey{.module_loaded = true}).empty());
	CHECK(complaints(sound_device()).empty());
}

TEST_CASE("a refusal vouches for a peer only if probes have reached it")
{
	auto survey = sound_device();

	survey.peer = {Address::parse("fd00::2"), ECONNREFUSED};
	CHECK_THAT(complaints(survey), Contains("may or may not run MRC"));
	survey.stretches.push_back({Stretch::Kind::path, 0, "the way", true});
	CHECK(complaints(survey).empty());
}

TEST_CASE("a port's filter is blamed for one silent plane only if it drops by default")
{
	auto survey = sound_device();

	survey.stretches[1].answers = false;
	survey.firewall = {{"chain c", false, true, "eth1"}};
	CHECK_THAT(complaints(survey), Catch::StartsWith("links: eth1 loses"));
	survey.firewall[0].drops = true;
	CHECK_THAT(complaints(survey), Catch::StartsWith("firewall:") && !Contains("links:"));
}

TEST_CASE("a route round the device says what it costs, and its remedy")
{
	auto survey = sound_device();

	survey.detours = {{Prefix::parse("10.0.0.0/24"), "eth0", true, true}};
	CHECK_THAT(complaints(survey),
		   Contains("leaves by eth0, so TCP and other IP do not use mrc0, and rp_filter"));
	survey.detours = {{Prefix::parse("fd00::2")}};
	CHECK(complaints(survey) == "route: there is no IP route to fd00::2/128, so connections do "
				    "not use MRC; run \"ip route replace fd00::2/128 dev mrc0\"\n");
}

TEST_CASE("an absent module is told from a refused one")
{
	CHECK_THAT(complaints(HostSurvey{.kernel_release = "6.1.0"}),
		   Contains("not installed for kernel 6.1.0"));
	CHECK_THAT(complaints(HostSurvey{.module_installed = true,
					 .kernel_log = "mrc: taints kernel"}),
		   Contains("modprobe mrc"));
	CHECK_THAT(complaints(HostSurvey{.modules_disabled = true}), Contains("modules_disabled"));
	CHECK_THAT(complaints(HostSurvey{.kernel_log =
						 "Loading of unsigned module is rejected\n"
						 "mrc: version magic 'a' should be 'b'\nmore\n"}),
		   Contains("refused the module: mrc: version magic 'a' should be 'b'; build"));
	CHECK_THAT(complaints(HostSurvey{
			   .kernel_log =
				   "mrc: version magic\nLoading of unsigned module is rejected"}),
		   Contains("mokutil"));
}

TEST_CASE("a kernel without seg6 is an error only where it is used")
{
	auto survey = sound_device();

	survey.device.seg6 = false;
	CHECK_THAT(complaints(survey), Contains("encap seg6-reduced"));
	CHECK(judge(survey).at(2).severity == Severity::error);
	survey.profiles[0].encap = netlink::Encap::seg6_reduced;
	CHECK(judge(survey).at(2).severity == Severity::warning);
}

TEST_CASE("the MTU that is asked for is 4096 bytes of data and exactly the headers")
{
	using enum netlink::Encap;
	const auto [address, encap, has_segment, headers] =
		GENERATE(table<const char *, netlink::Encap, bool, unsigned>({
			{"10.0.0.1", none, false, 68},
			{"fd00::1", none, false, 88},
			{"fd00::1", seg6_reduced, false, 88 + 40},
			{"fd00::1", seg6_reduced, true, 88 + 40 + 24},
			{"fd00::1", seg6, false, 88 + 40 + 24},
			{"fd00::1", seg6, true, 88 + 40 + 24},
		}));
	const unsigned needed = 4096 + headers;
	auto survey = sound_device();
	auto &profile = survey.profiles[0];

	survey.device.addresses = {Address::parse(address)};
	profile.type = encap == none ? netlink::EvType::ecmp : netlink::EvType::srv6;
	profile.encap = encap;
	profile.segment = has_segment ? profile.sid : std::nullopt;

	survey.planes[0].mtu = survey.planes[1].mtu = needed - 1;
	CHECK_THAT(complaints(survey), Contains("to " + std::to_string(needed) + " or more"));
	survey.planes[0].mtu = survey.planes[1].mtu = needed;
	CHECK(complaints(survey).empty());
}

TEST_CASE("a narrow link's limit is given only if it was measured")
{
	auto survey = sound_device();

	survey.stretches[0].limit = 1500;
	survey.stretches[1].limit = Stretch::unmeasured;
	CHECK_THAT(complaints(survey), Contains("eth0 drops packets of more than about 1500") &&
					       Contains("eth1 drops large packets;"));
}

TEST_CASE("swapped cables are one finding, and explain the silence")
{
	auto survey = sound_device();

	survey.planes[0].resolved = survey.stretches[0].answers = survey.stretches[1].answers =
		false;
	survey.cabled_to = {{0, 1}, {1, 0}};
	CHECK(complaints(survey) ==
	      "cabling: the cables of plane 0 (eth0) and plane 1 (eth1) are swapped; "
	      "swap them back, or swap the two interfaces in the configuration\n");
}

TEST_CASE("one silent leaf is a link, and all of them are the locator")
{
	auto survey = sound_device();

	survey.stretches[0].answers = false;
	CHECK_THAT(complaints(survey),
		   Contains("links: eth0 loses every probe") && !Contains("locator"));
	survey.stretches[1].answers = false;
	CHECK_THAT(complaints(survey), Contains("locator: ") && !Contains("links: "));
}

TEST_CASE("a block that holds the plane fits a shorter locator")
{
	auto survey = sound_device();

	survey.profiles = {srv6(1, "fc00:0:e000:d001::", {{FieldSource::plane, 29, 3}})};
	CHECK_THAT(complaints(survey), Contains("set the locator to fc00::/29"));
	survey.device.locator = Prefix::parse("fc00::/29");
	CHECK(complaints(survey).empty());
}

TEST_CASE("the fabric's shape is read from the routes")
{
	const auto device = sound_device().device;
	const std::vector profiles{
		srv6(1, "5f00:0:2005:6000::"),
		srv6(2, "5f00:0:2005:4000:2000:6000::",
		     {{FieldSource::uplink, 54, 10, 0, 4}, {FieldSource::leaf, 70, 10}})};
	std::vector<netlink::Route> routes{
		{.prefix = Prefix::parse("fd00::/32"), .ev_profile = 2, .leaf = 0},
		{.prefix = Prefix::parse("fd00::/48"), .ev_profile = 1, .leaf = 5}};
	const auto infer = [&] {
		return infer_topology(device, routes, profiles).value_or(model::LocalTopology{});
	};

	CHECK(infer().leaf == 5);
	CHECK(infer().spines() == 4);
	CHECK(infer().far_leaves == std::set<unsigned>{0});

	routes[1].leaf = 0;
	CHECK(infer().spines() == 0);
	CHECK_FALSE(infer_topology(device, {}, profiles));
}
