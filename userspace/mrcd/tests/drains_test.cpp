// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/config/saved_drains.hpp"
#include "mrcd/tests/sample.hpp"

#include <catch2/catch.hpp>

#include <filesystem>

using namespace mrc;
using namespace mrc::daemon;
using Catch::Contains;

namespace {

struct Folder {
	Folder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
	Folder(const Folder &) = delete;
	Folder &operator=(const Folder &) = delete;
	~Folder() { std::filesystem::remove_all(path); }

	std::string path = std::filesystem::temp_directory_path() / "mrcd-XXXXXX";
};

DeviceConfig with_saved(const std::string &file, const std::string &text)
{
	return SavedDrains{file}.applied_to(parse_config(text, "f.toml")).devices.at(0);
}

} // namespace

TEST_CASE("a saved drain outlives the daemon, and a file that no longer has its switch")
{
	const Folder folder;
	const std::string file = folder.path + "/state/drains.toml";
	const std::string smaller = edited(sample(), "count = 2", "count = 1");
	SavedDrains saved{file};

	saved.add(device_in(sample()), "link P0spine1 p0leaf2");
	saved.add(device_in(sample()), "link p0leaf2 p0spine1");
	saved.save();
	REQUIRE(with_saved(file, sample()).drains.size() == 1);
	CHECK(with_saved(file, sample()).drains[0].name == "link p0leaf2 p0spine1");
	CHECK(with_saved(file, smaller).drains.empty());
	CHECK_THAT(with_saved(file, smaller).lapsed_drains.at(0),
		   Contains("no switch is called p0spine1"));

	saved.remove(device_in(smaller), "link p0leaf2 p0spine1");
	saved.save();
	CHECK(with_saved(file, sample()).drains.empty());
}

TEST_CASE("drains saved in version 1 are read, and a damaged file is refused")
{
	const Folder folder;
	const std::string file = folder.path + "/drains.toml";

	write_file(file, "version = 1\n[drain]\nmrc0 = [ 'plane 1', 'switch p0spine0' ]\n");
	CHECK(with_saved(file, sample()).drains.size() == 2);
	write_file(file, "version = 1\n[drain]\nmrc0 = [ 'plane");
	CHECK_THROWS_WITH(SavedDrains{file}, Contains("drains.toml:3"));
}

TEST_CASE("a drain of nothing real, or of the last plane, is refused")
{
	const DeviceConfig device = device_in(with_drains(sample(), "'plane 0'"));
	SavedDrains saved{"/nonexistent/drains.toml"};

	CHECK_THROWS_WITH(saved.add(device, "link p0leaf1 p1spine0"), Contains("no link joins"));
	CHECK_THROWS_WITH(saved.add(device, "link fd00:0:2::1 p1leaf1"),
			  Contains("is under p1leaf2"));
	CHECK_THROWS_WITH(saved.add(device, "link fd00:0:9::1 p1leaf1"), Contains("no host has"));
	CHECK_THROWS_WITH(saved.add(device, "switch p1leaf0"), Contains("no plane"));
	saved.add(device, "plane 0");
	CHECK_THROWS_WITH(saved.remove(device, "plane 0"), Contains("by the configuration file"));
	CHECK_THROWS_WITH(saved.remove(device, "plane 1"), Contains("is not drained"));
}

TEST_CASE("a file that loads may still have a mistake, or name a link that is not there")
{
	CHECK_THAT(device_in(edited(sample(), "5f00::/32", "5f01::/32")).mistakes.at(0),
		   Contains("device.locator: this refuses packets in 5f00::/32"));
	CHECK_THAT(device_in(with_drains(sample(), "'link fd00:0:2::1 p1leaf1'")).warnings.at(0),
		   Contains("device.drain: no link joins"));
}

TEST_CASE("names come from the host's own file first, and then from the fabric's")
{
	const Folder folder;
	const std::string text =
		edited(sample(), "leaf = 0\n",
		       "leaf = 0\nnames_file = 'all'\nleaves = { 0 = ['tor-a', 'tor-b'] }\n");
	const auto load = [&] { return parse_config(text, folder.path + "/f.toml").devices.at(0); };
	const auto name = [&](const Element &link) {
		return load().topology.value_or(LocalTopology{}).name_link(link);
	};
	const Element downlink{.plane = 1, .leaf = 2, .host = Address::parse("fd00:0:2::1")};

	CHECK_THAT(load().warnings.at(0), Contains("there is no " + folder.path + "/all"));
	CHECK(name(downlink) == "link fd00:0:2::1 p1leaf2");
	write_file(folder.path + "/all",
		   "version = 1\nleaves = { 0 = 'old', 2 = ['tor-c', 'tor-d'] }\n"
		   "hosts = { 'fd00:0:2::1' = 'gpu7' }\n");
	CHECK(name(downlink) == "link gpu7 tor-d");
	CHECK(name({0, 1}) == "link tor-a p0spine1");
}
