// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "perf/load.hpp"
#include "perf/meter.hpp"
#include "perf/pattern.hpp"
#include "perf/ring_sum.hpp"

#include <catch2/catch.hpp>

#include <algorithm>
#include <random>

using namespace mrc::perf;
using namespace std::chrono_literals;

namespace {

using Bytes = std::vector<std::byte>;
using Counts = std::vector<std::uint64_t>;

Bytes filled(const Pattern &pattern, std::uint64_t offset, std::size_t size)
{
	Bytes data(size);

	pattern.fill(offset, data);
	return data;
}

// Runs a step, in pieces of random sizes. The byte at `damaged` on rank 0's link is changed.
void run_step(std::vector<RingSum> &ring, std::uint64_t step, std::size_t damaged = SIZE_MAX)
{
	std::mt19937 random(step);
	std::size_t passed = 0;

	for (auto &rank : ring)
		rank.begin(step);
	while (!std::ranges::all_of(ring, &RingSum::done)) {
		const std::size_t from = random() % ring.size();
		const auto ready = ring[from].outgoing();
		const auto part = ready.first(std::min<std::size_t>(ready.size(), random() % 50));
		Bytes piece{part.begin(), part.end()};

		if (from == 0) {
			if (damaged - passed < piece.size())
				piece[damaged - passed] ^= std::byte{1};
			passed += piece.size();
		}
		ring[from].sent(ring[(from + 1) % ring.size()].receive(piece));
	}
}

std::vector<RingSum> make_ring(unsigned ranks, std::size_t size)
{
	std::vector<RingSum> ring;

	ring.reserve(ranks);
	for (unsigned rank = 0; rank < ranks; rank++)
		ring.emplace_back(rank, ranks, size);
	return ring;
}

} // namespace

TEST_CASE("the pattern is the same however it is cut")
{
	const Pattern pattern{7};
	const Bytes whole = filled(pattern, 0, 64);

	for (std::size_t offset = 0; offset < 20; offset++)
		for (std::size_t size = 0; size < 40; size++) {
			const auto part = std::span{whole}.subspan(offset, size);

			REQUIRE(std::ranges::equal(filled(pattern, offset, size), part));
			REQUIRE_FALSE(pattern.mismatch(offset, part));
		}
}

TEST_CASE("a wrong bit is found at its offset")
{
	const Pattern pattern{7};

	for (std::size_t at = 0; at < 41; at++) {
		Bytes data = filled(pattern, 1003, 41);

		data[at] ^= std::byte{0x10};
		REQUIRE(pattern.mismatch(1003, data) == 1003 + at);
	}
}

TEST_CASE("what an earlier lap or run left in a buffer is wrong")
{
	const Pattern pattern{7};

	for (unsigned shift = 3; shift < 40; shift++)
		CHECK(pattern.mismatch(1ULL << shift, filled(pattern, 0, 4)));
	CHECK(pattern.mismatch(0, filled(Pattern{8}, 0, 4)));
	CHECK(pattern.mismatch(0, Bytes(4)));
}

TEST_CASE("a run bounded by bytes is measured from the warm-up to its last byte")
{
	Meter meter{{.warmup = 100us}, 1};

	meter.record(0, 90us, 1);
	meter.record(0, 110us, 20);
	meter.record(0, 150us, 300);
	CHECK(meter.delivery().bytes == 321);
	CHECK(meter.delivery().measured_bytes == 320);
	CHECK(meter.delivery().duration == 50us);
	CHECK(meter.delivery().longest_pause == 40us);
	CHECK(meter.delivery().series.empty());
}

TEST_CASE("a timed run leaves out late bytes, but not the pause that made them late")
{
	Meter meter{{.length = 40us, .interval = 10us}, 1};

	meter.record(0, 5us, 1);
	meter.record(0, 10us, 20);
	meter.record(0, 260ms, 300);
	meter.record(0, 900ms, 4000);
	CHECK(meter.delivery().bytes == 4321);
	CHECK(meter.delivery().measured_bytes == 21);
	CHECK(meter.delivery().duration == 40us);
	CHECK(meter.delivery().longest_pause == 260ms - 10us);
	CHECK(meter.delivery().series == Counts{1, 20, 0, 0});
}

TEST_CASE("one connection's deliveries do not hide another's pause")
{
	Meter meter{{}, 2};

	for (Time now = 1us; now <= 9us; now += 1us)
		meter.record(0, now, 1);
	meter.record(1, 9us, 5);
	CHECK(meter.delivery().longest_pause == 9us);
	CHECK(meter.delivery().connection_bytes == Counts{9, 5});
}

TEST_CASE("a series stops growing at its limit")
{
	Meter meter{{.interval = 1us}, 1};

	meter.record(0, 1h, 1);
	CHECK(meter.delivery().series == Counts(max_series_length));
}

TEST_CASE("a pacer keeps its rate, and does not save up a long hold-up")
{
	Pacer pacer{8'000'000, 5ms};

	CHECK(pacer.portion(1 << 20) == 10'000);
	pacer.spend(6ms, 1000);
	CHECK(pacer.due() == 6ms);
	pacer.spend(1s, 1000);
	CHECK(pacer.due() == 991ms);
}

TEST_CASE("a pacer without a rate holds nothing back")
{
	Pacer pacer{0};

	pacer.spend(1s, 1 << 30);
	CHECK(pacer.due() == 0s);
	CHECK(pacer.portion(1 << 30) == 1 << 30);
}

TEST_CASE("percentiles are by nearest rank")
{
	std::vector<Time> samples;

	for (int i = 200; i > 0; i--)
		samples.emplace_back(i);
	const Summary summary = summarise(samples);
	CHECK(summary.min == 1ns);
	CHECK(summary.median == 100ns);
	CHECK(summary.p99 == 198ns);
	CHECK(summary.max == 200ns);
	CHECK(summarise({3ns, 9ns}).p99 == 9ns);
}

TEST_CASE("every rank of a ring ends each step with the sums")
{
	auto ring = make_ring(GENERATE(2, 3, 8), GENERATE(1, 1000));

	for (std::uint64_t step = 0; step < 3; step++) {
		run_step(ring, step);
		for (const auto &rank : ring)
			REQUIRE_FALSE(rank.wrong_element());
	}
}

TEST_CASE("a byte damaged anywhere in a step gives a wrong sum")
{
	auto ring = make_ring(4, 64);

	for (std::size_t at = 0; at < ring[0].traffic(); at++) {
		run_step(ring, at, at);
		REQUIRE(ring[1].wrong_element());
	}
}

TEST_CASE("a load of so many bytes ends with a short write")
{
	Load load{{}, 100, 250, [] { return 1us; }};
	Counts sizes;

	while (const std::size_t size = load.next()) {
		sizes.push_back(size);
		load.moved(size);
	}
	CHECK(sizes == Counts{100, 100, 50});
	CHECK(load.finish().bytes == 250);
}

TEST_CASE("a timed load reads the clock about once a millisecond")
{
	Time now{};
	unsigned readings = 0;
	const auto clock = [&] {
		readings++;
		return now;
	};
	Load load{{.warmup = 100ms, .length = 1s}, 1000, std::nullopt, clock};

	while (const std::size_t size = load.next()) {
		now += 10us;
		load.moved(size);
	}
	CHECK(readings < 1200);
	CHECK(now < 1102ms);
	CHECK(gbps(load.finish().measured_bytes, 1s) == Approx(0.8).epsilon(0.002));
}
