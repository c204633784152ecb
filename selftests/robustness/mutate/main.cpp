// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// selftest-mutate SEED FRAMES DELAY_US ADDRESS ADDRESS ADDRESS ADDRESS
//
// Keeps connections busy between the first two addresses, of h0 and h1 in a lab that is back to
// back, and sends their hosts bad copies of their packets. A bystander runs between the other
// two. DELAY_US is the cables' delay, one way. Prints what it did as JSON, or fails if anything was
// harmed that should not have been.

#include "connections.hpp"
#include "port.hpp"

#include "common/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <thread>
#include <utility>

namespace mrc::mutate {
namespace {

constexpr std::size_t frames_in_round = 200;

// Packets of the live connections, by sort so that rare sorts are not crowded out, and a few old
// ones.
class Corpus {
public:
	using Victims = std::span<const std::unique_ptr<Victim>>;

	Corpus(Mutator &dice, Victims victims) : dice_{dice}, victims_{victims} {}

	void forget_the_dead()
	{
		for (const Sort sort : {writes, feedback, handshakes})
			std::erase_if(pools_[sort],
				      [this](const Packet &each) { return !lives(each); });
	}

	void add(const Packet &packet)
	{
		const std::uint8_t opcode = packet.opcode();

		if (dice_.one_in(64))
			keep(pools_[old], packet);
		if (opcode == 0xd8 || opcode == 0xd9 || opcode == 0xde)
			keep(pools_[probes], packet);
		else if (opcode == 0xff && lives(packet))
			keep(pools_[handshakes], packet);
		else if (lives(packet))
			keep(pools_[packet.is_write() ? writes : feedback], packet);
		if ((packet.is_write() || packet.is_sack()) && lives(packet))
			newest_[{packet.subject(), packet.is_write()}] = packet;
	}

	// Each queue pair's last write and last SACK since the previous call.
	[[nodiscard]] auto take_newest() { return std::exchange(newest_, {}); }

	[[nodiscard]] bool empty() const { return pools_[probes].empty(); }

	[[nodiscard]] const Packet &pick()
	{
		constexpr std::array shares{writes,	writes,	    writes,   writes,
					    writes,	feedback,   feedback, feedback,
					    handshakes, handshakes, probes,   old};

		for (;;) {
			const auto &pool = pools_[shares[dice_.below(shares.size())]];

			if (!pool.empty())
				return pool[dice_.below(pool.size())];
		}
	}

private:
	enum Sort { writes, feedback, handshakes, probes, old, sorts };

	[[nodiscard]] bool lives(const Packet &packet) const
	{
		return std::ranges::any_of(victims_, [&](const auto &victim) {
			return std::ranges::count(victim->queue_pairs, packet.subject()) > 0;
		});
	}

	void keep(std::vector<Packet> &pool, const Packet &packet)
	{
		if (pool.size() < 32)
			pool.push_back(packet);
		else
			pool[dice_.below(pool.size())] = packet;
	}

	Mutator &dice_;
	Victims victims_;
	std::array<std::vector<Packet>, sorts> pools_;
	std::map<std::pair<std::uint32_t, bool>, Packet> newest_;
};

void run(std::uint64_t seed, std::uint64_t frames, std::chrono::microseconds delay,
	 const Addresses &targets, const Addresses &safe)
{
	const std::array ports{Port{0}, Port{1}};
	const std::array<Memory, 2> memory;
	const std::array victims{stream_victim(targets), rdm_victim(targets, memory)};
	Bystander bystander{safe};
	Mutator mutator{seed};
	Corpus corpus{mutator, victims};
	std::uint64_t sent = 0;

	while (sent < frames) {
		std::array<std::vector<Bytes>, 2> batches;

		// Short pauses let the connections get on; the last step leaves packets in flight.
		for (int step = 0; step < 2; step++) {
			std::this_thread::sleep_for(4 * delay);
			for (const auto &victim : victims)
				victim->step(mutator.below(mutator.one_in(8) ? Memory::size : 700));
		}
		bystander.step();
		corpus.forget_the_dead();
		for (const Port &port : ports)
			for (const Packet &packet : port.overhear())
				if (!packet.involves(safe[0].bytes().back()))
					corpus.add(packet);

		// Chance alone seldom hits a packet that is in flight.
		for (const auto &[key, packet] : corpus.take_newest())
			batches[packet.host].push_back(mutator.anticipate(packet));
		for (std::size_t i = 0; i < frames_in_round && !corpus.empty(); i++, sent++) {
			const Packet &packet = corpus.pick();

			batches[packet.host].push_back(mutator.mutate(packet, corpus.pick()));
		}
		for (const unsigned host : {0, 1}) {
			ports[1 - host].inject(batches[host], ports[host], targets[0].is_ipv4());
			memory[host].verify();
		}
	}

	const std::uint64_t bystander_bytes = bystander.finish();
	for (const Memory &each : memory)
		each.verify();
	fmt::print(R"({{"frames": {}, "bystander_bytes": {}, "regions_written": {}, )"
		   R"("connections": [{}, {}], "deliveries": [{}, {}]}})"
		   "\n",
		   sent, bystander_bytes, memory[0].was_written() && memory[1].was_written(),
		   victims[0]->connections, victims[1]->connections, victims[0]->deliveries,
		   victims[1]->deliveries);
}

} // namespace
} // namespace mrc::mutate

int main(int argc, char **argv)
{
	using mrc::Address;

	try {
		if (argc != 8)
			throw std::invalid_argument{
				"expected a seed, a count, a delay and four addresses"};
		mrc::mutate::run(
			mrc::parse_number(argv[1], 0, UINT64_MAX),
			mrc::parse_number(argv[2], 1, UINT64_MAX),
			std::chrono::microseconds{mrc::parse_number(argv[3], 1, 1'000'000)},
			{Address::parse(argv[4]), Address::parse(argv[5])},
			{Address::parse(argv[6]), Address::parse(argv[7])});
		return 0;
	} catch (const std::exception &error) {
		fmt::print(stderr, "selftest-mutate: {}\n", error.what());
		return 1;
	}
}
