// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "plan/output.hpp"
#include "plan/size.hpp"

#include <catch2/catch.hpp>

using namespace mrc::plan;
using Catch::Contains;

TEST_CASE("radix 512 with eight planes gives the published figures")
{
	const auto [design, single_plane] = size_fabric(512, 8, {});

	CHECK(design.hosts == 131072);
	CHECK(design.hops == 3);
	CHECK(design.switches == 6144);
	CHECK(design.optics == 524288);
	CHECK(design.uplink_loss == 1.0 / 256);

	REQUIRE(single_plane.size() == 2);
	CHECK(single_plane[0].design.hosts == 65536);
	CHECK(single_plane[0].design.switches == 5120);
	CHECK(single_plane[0].design.hops == 5);
	CHECK(single_plane[0].design.uplink_loss == 1.0 / 32);
	CHECK(single_plane[0].switches.text() == "3/5 of");
	CHECK(single_plane[0].optics.text() == "2/3 of");
	CHECK(single_plane[1].design.hosts == 131072);
	CHECK(single_plane[1].design.hops == 7);
}

TEST_CASE("one host more than a tier holds takes another tier")
{
	CHECK(size_fabric(64, 4, 64).design.switches == 4);
	CHECK_FALSE(size_fabric(64, 4, 64).design.uplink_loss);
	CHECK(size_fabric(64, 4, 65).design.tiers == 2);
	CHECK(size_fabric(64, 4, 2048).design.tiers == 2);
	CHECK(size_fabric(64, 4, 2049).design.tiers == 3);
}

TEST_CASE("there is no comparison where a single plane makes no sense")
{
	CHECK(size_fabric(64, 1, {}).single_plane.empty());
	CHECK(size_fabric(16, 8, {}).single_plane.empty());
	CHECK_THROWS_WITH(size_fabric(3, 1, {}), Contains("ports"));
	CHECK_THROWS_WITH(size_fabric(64, 9, {}), Contains("1 to 8 planes"));
}

TEST_CASE("a radix gives the rest of a topology, at full bisection")
{
	const auto full = fit_topology({.radix = 512});
	CHECK(std::tuple{full.hosts, full.leaves, full.spines} == std::tuple{131072, 512, 256});
	const auto part = fit_topology({.radix = 64, .hosts = 100});
	CHECK(std::tuple{part.leaves, part.spines} == std::tuple{4, 25});
	const auto small = fit_topology({.radix = 64, .hosts = 64});
	CHECK(std::tuple{small.leaves, small.spines} == std::tuple{1, 0});
}

TEST_CASE("a topology that needs more ports than a switch has is refused")
{
	CHECK_THROWS_WITH(fit_topology({.radix = 64, .hosts = 2049}), Contains("hold 2,048 hosts"));
	CHECK_THROWS_WITH(fit_topology({.radix = 64, .hosts = 96, .leaves = 2, .spines = 17}),
			  Contains("48 hosts and 17 spines"));
	CHECK_THROWS_WITH(fit_topology({.hosts = 8}), Contains("--radix"));
}

TEST_CASE("an empty name is not the current folder")
{
	CHECK_THROWS_WITH(write_plan({}, {""}), Contains("name is empty"));
}
