// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the random callers share. They hold no lock, so each may close what another is using.

#pragma once

#include "common/fd.hpp"

#include <linux/mrc_rdm.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

namespace mrc::callers {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t window_size = 64 * kibibyte;
constexpr std::size_t area_size = 96 * kibibyte + 123;
constexpr unsigned area_count = 4;

// Fixed descriptors, which dup2() gives new meanings.
struct Slots {
	int first;
	unsigned count;
};

constexpr Slots streams{100, 12};
constexpr Slots queue_pairs{112, 8};
constexpr Slots completion_queues{120, 3};
constexpr Slots domains{123, 2};
constexpr Slots all_slots{100, 25};

constexpr std::uint16_t native_port = 7000;
constexpr std::uint16_t fallback_port = 7001;
constexpr std::uint16_t inet_port = 7002;
constexpr std::uint16_t last_port = 7004;

struct Host {
	in6_addr address{};
	Fd native, fallback, inet, rdm; // listeners that no call closes
};

// A slot's shared memory is always at `window`, which is anonymous while it has none.
struct Slot {
	std::byte *window = nullptr;
	std::atomic<unsigned> host, entries{1}, max_sge, offset;
};

struct Key {
	std::atomic<std::uint32_t> key, length;
	std::atomic<std::uint64_t> iova;
};

struct World {
	World();

	Slot &slot(int fd) { return slots.at(static_cast<unsigned>(fd - all_slots.first)); }
	// Memory for regions. The bytes around each area must never change.
	[[nodiscard]] std::byte *area(unsigned index) const;
	[[nodiscard]] bool guards_are_intact() const;
	// Moves a new mapping of `fd`, or of nothing, to its window.
	long map(int fd, std::size_t length);
	void unmap(int fd);

	std::array<Host, 2> hosts;
	std::array<Slot, all_slots.count> slots;
	std::array<Key, 8> keys;
	std::byte *guarded;
	std::byte *unstable; // an area that is replaced and protected at will
	std::atomic<std::uint64_t> bytes_received, writes_completed;
};

class Random {
public:
	explicit Random(std::uint64_t seed) : state_{seed} {}

	std::uint64_t next();
	std::uint32_t below(std::uint64_t limit)
	{
		return static_cast<std::uint32_t>(next() % limit);
	}
	bool one_in(unsigned odds) { return !below(odds); }
	template <typename Value>
	Value among(std::initializer_list<Value> values)
	{
		return values.begin()[below(values.size())];
	}
	// Small, or near a power of two, or anything.
	std::uint32_t edgy();
	// Usually up to `limit`, with every order of magnitude equally likely.
	std::uint32_t length(std::size_t limit);

private:
	std::uint64_t state_;
};

// One thread, in the namespace of `host`.
struct Caller : Random {
	Caller(World &shared, unsigned home, std::uint64_t seed)
		: Random{seed}, world{shared}, host{home}
	{
	}

	// Now and then, one of the wrong kind.
	int pick(Slots slots);
	// Moves the result of a call into a slot. Returns the slot, or -1 if the call failed.
	int keep(long fd, Slots slots, unsigned owner);
	// Now and then changes a word of the object, or returns a pointer that faults.
	template <typename Object>
	Object *spoil(Object &object)
	{
		return static_cast<Object *>(spoil(&object, sizeof(object)));
	}
	void *spoil(void *object, std::size_t size);
	[[nodiscard]] sockaddr_mrc address_of(unsigned target, std::uint16_t port) const;
	// Connects a non-blocking socket, and returns whatever the listener accepts next.
	long meet(int fd, const sockaddr_mrc &address, const Fd &listener);

	World &world;
	unsigned host;
	std::array<std::byte, 128 * kibibyte> buffer{};
};

struct Call {
	const char *name;
	unsigned weight;
	long (*make)(Caller &); // negative if it failed, with errno set
};

std::span<const Call> socket_calls();
std::span<const Call> ring_calls();

// Gives the slots of domains, keys and completion queues their first contents.
void prepare_rings(Caller &caller);
void scribble(Caller &caller);
void set_mrc_options(Caller &caller, int fd);

} // namespace mrc::callers
