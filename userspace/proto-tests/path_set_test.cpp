// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The set of paths: spraying, retiring, probing and reviving.

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include <catch2/catch.hpp>

#include "support.hpp"

extern "C" {
#include "proto/path_set.h"
}

namespace mrc::test {
namespace {

constexpr u16 per_plane = 4;
constexpr u16 known_per_plane = 6;
constexpr u16 path_count = MRC_MAX_PLANES * known_per_plane;
constexpr u32 mtu = 4200;
constexpr u32 cwnd = 256 * mtu;
constexpr u64 rtt = 10 * microsecond;

// Eight planes, and a network that answers in one round trip or not at all.
struct Paths : mrc_path_set {
	explicit Paths(u32 seed = 1, u16 floor = 1) : mrc_path_set{}, storage(path_count)
	{
		changed = [](mrc_path_set *set, u16 path) {
			if (path != MRC_PATH_NONE && !mrc_path_is_good(&set->paths[path]))
				static_cast<Paths *>(set)->retirements++;
		};
		probe_budget = &host_budget;
		mtu = test::mtu;
		random = seed;
		per_plane = test::per_plane;
		min_active = floor;
		base_rtt_ns = test::rtt;
		for (mrc_plane_state &plane : planes)
			plane.rate_mbps = 100000;
		for (u16 path = 0; path < path_count; path++)
			storage[path].plane = path / known_per_plane;
		mrc_path_set_load(this, storage.data(), path_count);
		mrc_path_set_carrier(this, 0xff, 1);
	}

	void send(u16 path, bool probe)
	{
		if (!broken(path) && (probe || !drops_data(path)))
			events.emplace(now + test::rtt, [this, path, probe, sent = now] {
				if (probe) {
					if (mrc_path_set_answered(this, path, sent, now) &&
					    !drops_data(path))
						mrc_path_set_revive(this, path, sent, now);
					return;
				}
				mrc_path_set_measure(this, paths[path].plane, now - sent, mtu, now);
				mrc_path_set_delivered(this, path, mtu, sent, now - sent);
			});
		else if (!probe)
			events.emplace(now + 3 * test::rtt, [this, path, sent = now] {
				mrc_path_set_lost(this, path, mtu, sent, now);
			});
	}

	// Sends a write each microsecond, and returns how many each path took.
	std::vector<u32> run(u64 duration)
	{
		std::vector<u32> writes(path_count);

		for (const u64 end = now + duration; now < end; now += microsecond) {
			for (; !events.empty() && events.begin()->first <= now;
			     events.erase(events.begin()))
				events.begin()->second();
			mrc_path_set_touch(this, now);
			if (poll_wanted || now >= poll_at)
				poll_at = mrc_path_set_poll(
					this,
					[](mrc_path_set *set, u16 path, u64) {
						static_cast<Paths *>(set)->probes[path]++;
						static_cast<Paths *>(set)->send(path, true);
					},
					now);

			const u16 path = mrc_path_set_pick(this, cwnd, 0);
			if (path != MRC_PATH_NONE) {
				writes.at(path)++;
				send(path, false);
			}
		}
		return writes;
	}

	void deny(u16 path)
	{
		storage[path].state = MRC_EV_STATE_DENIED;
		mrc_path_set_load(this, storage.data(), path_count);
	}

	[[nodiscard]] auto retired() const
	{
		return std::ranges::count(storage, MRC_EV_STATE_ASSUMED_BAD,
					  &mrc_path_state::state);
	}

	std::vector<mrc_path_state> storage;
	std::function<bool(u16)> broken = [](u16) { return false; };
	std::function<bool(u16)> drops_data = [](u16) { return false; };
	mrc_probe_budget host_budget{};
	u32 retirements = 0;
	std::multimap<u64, std::function<void()>> events;
	std::array<u32, path_count> probes{};
	u64 now = 1000 * millisecond;
	u64 poll_at = 0;
};

u32 on_plane(const std::vector<u32> &writes, u8 plane)
{
	u32 sum = 0;
	for (u16 path = 0; path < known_per_plane; path++)
		sum += writes[plane * known_per_plane + path];
	return sum;
}

} // namespace

TEST_CASE("healthy paths share the writes equally, and spares wait")
{
	Paths set;
	const std::vector<u32> writes = set.run(3200 * microsecond);

	for (u16 path = 0; path < path_count; path++)
		CHECK(writes[path] == (path % known_per_plane < per_plane ? 100 : 0));
	CHECK(set.retired() == 0);
}

TEST_CASE("a congested path misses one turn")
{
	Paths set;
	CHECK(mrc_path_set_skip(&set, 1));

	CHECK(set.run(24 * microsecond)[1] == 0);
	CHECK(set.paths[1].state == MRC_EV_STATE_GOOD);
	CHECK(set.run(32 * microsecond)[1] == 1);
}

TEST_CASE("a dead path gives way to a spare of its plane, and is revived when mended")
{
	Paths set;
	set.run(millisecond);
	set.broken = [](u16 path) { return path == known_per_plane; };
	CHECK(set.run(200 * microsecond)[known_per_plane] <= 2);

	const std::vector<u32> writes = set.run(3200 * microsecond);
	CHECK(set.retired() == 1);
	CHECK(writes[known_per_plane] == 0);
	CHECK(on_plane(writes, 1) == Approx(400).margin(1));

	set.broken = [](u16) { return false; };
	set.run(2 * millisecond);
	CHECK(set.retired() == 0);
}

TEST_CASE("a dead plane is left after a few losses, probed thinly for ever, and used again")
{
	Paths set;
	set.run(millisecond);
	set.broken = [](u16 path) { return path / known_per_plane == 3; };
	CHECK(on_plane(set.run(millisecond), 3) <= 12);
	CHECK(set.usable == 0xf7);

	set.run(50 * millisecond);
	set.probes = {};
	CHECK(on_plane(set.run(10 * millisecond), 3) == 0);
	const u32 probes = on_plane({set.probes.begin(), set.probes.end()}, 3);
	CHECK((probes > 0 && probes < 100));

	set.broken = [](u16) { return false; };
	set.run(2 * millisecond);
	CHECK(set.retired() == 0);
	CHECK(on_plane(set.run(800 * microsecond), 3) == Approx(100).margin(1));
}

TEST_CASE("when everything is lost, no path is retired, and the floor of active paths remains")
{
	Paths set{1, 10};
	set.run(millisecond);
	set.broken = [](u16) { return true; };
	set.run(5 * millisecond);
	CHECK(set.retired() == path_count - 10);
	CHECK(set.retirements == 0);
}

TEST_CASE("loss that all paths share retires none")
{
	const u32 loss = GENERATE(1, 5, 20, 40);
	Dice dice{loss};
	Paths set;
	set.broken = [&](u16) { return dice.percent(loss); };
	set.run(50 * millisecond);
	CHECK(set.retirements == 0);
}

TEST_CASE("a path that loses far more than its siblings is retired, and they are not")
{
	Dice dice{1};
	Paths set;
	set.drops_data = [&](u16 path) { return dice.percent(path == 1 ? 30 : 1); };
	while (set.retirements == 0 && set.now < 1100 * millisecond)
		set.run(microsecond);

	CHECK(set.retirements == 1);
	CHECK(set.paths[1].state == MRC_EV_STATE_ASSUMED_BAD);
	CHECK_FALSE(set.paths[1].suspect);
}

TEST_CASE("a dead plane is found amid loss that all paths share")
{
	Dice dice{1};
	Paths set;
	set.broken = [&](u16) { return dice.percent(20); };
	set.run(5 * millisecond);
	set.broken = [&](u16 path) { return path / known_per_plane == 3 || dice.percent(20); };
	CHECK(on_plane(set.run(2 * millisecond), 3) <= 16);
}

TEST_CASE("a path that drops data and passes probes loses one round of writes, and stays out")
{
	Paths set;
	set.run(millisecond);
	set.drops_data = [](u16 path) { return path == 1; };
	CHECK(set.run(20 * millisecond)[1] <= 2);
	CHECK(set.retirements == 1);
}

TEST_CASE("lost padded probes retire a path only while other paths lose no writes")
{
	Paths set;
	set.run(millisecond);
	set.drops_data = [](u16 path) { return path == 1; };
	for (int write = 0; write < 100; write++) {
		mrc_path_set_count_loss(&set);
		set.run(25 * microsecond);
	}
	CHECK(set.retired() == 1);
	CHECK(set.retirements == 0);

	set.run(20 * millisecond);
	CHECK(set.retirements == 1);
}

TEST_CASE("a path's losses under congestion weigh little, even once the congestion is over")
{
	const bool congested = GENERATE(false, true);
	Paths set;
	set.run(millisecond);
	set.storage[1].loss_rate = 32768;
	for (int round = 0; round < 12 && !set.retirements; round++) {
		set.congested = congested && round < 10;
		mrc_path_set_lost(&set, 1, mtu, set.now, set.now + 1);
		if (!set.retirements)
			mrc_path_set_revive(&set, 1, set.now + 2, set.now + 3);
		set.now += rtt;
	}
	CHECK(set.retirements == (congested ? 0 : 1));
}

TEST_CASE("only a write as long as those that were lost spares a path its padded probe")
{
	const u16 size = GENERATE(100, mtu);
	Paths set;
	set.run(millisecond);
	mrc_path_set_delivered(&set, 0, mtu, set.now + 2, rtt);
	mrc_path_set_lost(&set, 1, mtu, set.now + 1, set.now + rtt);
	REQUIRE(set.storage[1].suspect);

	mrc_path_set_delivered(&set, 1, size, set.now + 3, rtt);
	const bool padded = mrc_path_set_answered(&set, 1, set.now + rtt, set.now + 2 * rtt);
	CHECK(padded == (size < mtu));
	CHECK(mrc_path_is_good(&set.storage[1]) == !padded);
}

TEST_CASE("a late answer keeps a retired path out only if its whole plane is out for lagging")
{
	const bool whole_plane = GENERATE(false, true);
	const bool lagged = GENERATE(false, true);
	Paths set;
	set.run(millisecond);
	set.planes[0].limit = lagged ? mtu : 0;
	if (whole_plane)
		mrc_path_set_retire_plane(&set, 0, set.now);
	else
		mrc_path_set_retire(&set, 1, set.now);

	CHECK(mrc_path_set_answered(&set, 1, set.now, set.now + 100 * rtt) ==
	      !(whole_plane && lagged));
}

TEST_CASE("our own port's drops blame no path, until it has long dropped everything")
{
	Paths set;
	set.run(millisecond);
	for (int drop = 0; drop < 100; drop++) {
		mrc_path_set_excuse(&set, 0, 1, set.now);
		set.run(200 * microsecond);
	}
	CHECK(set.retired() == 0);

	for (u64 after = millisecond; after < 12 * millisecond; after += 100 * microsecond)
		mrc_path_set_excuse(&set, 0, 1, set.now + after);
	CHECK(set.usable == 0xfe);
}

TEST_CASE("losses that our own carrier explains retire nothing")
{
	Paths set;
	set.run(millisecond);
	set.broken = [](u16 path) { return path < known_per_plane; };
	set.run(rtt);
	mrc_path_set_carrier(&set, 0xfe, set.now);

	CHECK(on_plane(set.run(millisecond), 0) == 0);
	CHECK(set.retired() == 0);
}

TEST_CASE("a resend avoids the plane that lost it, unless there is no other")
{
	Paths set;
	for (int round = 0; round < 100; round++)
		REQUIRE(set.paths[mrc_path_set_pick(&set, cwnd, 1 << 5)].plane != 5);

	mrc_path_set_carrier(&set, 1 << 5, set.now);
	CHECK(set.paths[mrc_path_set_pick(&set, cwnd, 1 << 5)].plane == 5);
}

TEST_CASE("an ordinary flow moves only if its own plane fails")
{
	Paths set;
	Dice dice{1};
	std::map<u32, u16> flows;
	for (int flow = 0; flow < 200; flow++) {
		const u32 hash = dice.any();
		flows[hash] = mrc_path_set_pick_flow(&set, hash);
	}

	mrc_path_set_retire_plane(&set, 2, set.now);
	for (const auto &[hash, before] : flows) {
		const u16 after = mrc_path_set_pick_flow(&set, hash);
		REQUIRE(set.paths[after].plane != 2);
		REQUIRE((after == before) == (set.paths[before].plane != 2));
	}
}

TEST_CASE("under random faults nothing denied or down is used, and afterwards all paths return")
{
	for (u32 seed = 1; seed <= 30; seed++) {
		INFO("seed " << seed);
		Dice dice{seed};
		Paths set{seed};
		for (u32 denials = dice.below(20); denials > 0; denials--)
			set.deny(dice.below(path_count));

		for (int spell = 0; spell < 20; spell++) {
			const u64 dead = dice.any<u64>() & dice.any<u64>();
			const u8 silent = dice.any<u8>() & dice.any<u8>();
			const u32 loss = dice.below(3) * 5;
			set.broken = [&, dead, silent, loss](u16 path) {
				return ((dead >> path | silent >> path / known_per_plane) & 1) !=
					       0 ||
				       dice.percent(loss);
			};
			mrc_path_set_carrier(&set, dice.any<u8>() | dice.any<u8>(), set.now);
			set.probes = {};

			std::vector<u32> uses = set.run(dice.below(400) * microsecond);
			for (const u16 path :
			     {mrc_path_set_pick_flow(&set, dice.any()),
			      mrc_path_set_pick_reverse(&set, dice.below(MRC_MAX_PLANES))}) {
				if (path != MRC_PATH_NONE)
					uses.at(path)++;
			}
			for (u16 path = 0; path < path_count; path++) {
				if (uses[path] + set.probes[path] > 0 &&
				    (set.paths[path].state == MRC_EV_STATE_DENIED ||
				     (set.up >> set.paths[path].plane & 1) == 0))
					FAIL("path " << path << " was used in spell " << spell);
			}
		}

		set.broken = [](u16) { return false; };
		mrc_path_set_carrier(&set, 0xff, set.now);
		set.run(20 * millisecond);
		CHECK(set.retired() == 0);
	}
}

} // namespace mrc::test
