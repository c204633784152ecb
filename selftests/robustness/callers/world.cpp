// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "world.hpp"

#include "common/check.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

namespace mrc::callers {
namespace {

constexpr std::size_t guard_size = 5001;
constexpr std::byte guard_byte{0xa5};

std::byte *anonymous(std::size_t size)
{
	void *start =
		mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		throw_errno("map memory");
	return static_cast<std::byte *>(start);
}

} // namespace

World::World()
	: guarded{anonymous(area_count * (guard_size + area_size) + guard_size)},
	  unstable{anonymous(area_size)}
{
	for (auto &each : slots)
		each.window = anonymous(window_size);
	for (unsigned index = 0; index <= area_count; ++index)
		std::fill_n(area(index) - guard_size, guard_size, guard_byte);
}

std::byte *World::area(unsigned index) const
{
	return guarded + guard_size + index * (guard_size + area_size);
}

bool World::guards_are_intact() const
{
	for (unsigned index = 0; index <= area_count; ++index)
		if (std::count(area(index) - guard_size, area(index), guard_byte) != guard_size)
			return false;
	return true;
}

// A failed MAP_FIXED would leave a hole for another thread to fall into.
long World::map(int fd, std::size_t length)
{
	length = std::min(length, window_size);
	void *start = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (start == MAP_FAILED)
		return -1;
	if (mremap(start, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, slot(fd).window) ==
	    MAP_FAILED)
		throw_errno("move a mapping");
	return 0;
}

void World::unmap(int fd)
{
	if (mmap(slot(fd).window, window_size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		throw_errno("replace a mapping");
}

// Knuth's 64-bit congruential generator, with its strong bits folded down.
std::uint64_t Random::next()
{
	state_ = state_ * 6364136223846793005U + 1442695040888963407U;
	return state_ ^ state_ >> 32;
}

std::uint32_t Random::edgy()
{
	switch (below(4)) {
	case 0:
		return below(4);
	case 1:
		return static_cast<std::uint32_t>(next());
	default:
		return static_cast<std::uint32_t>(1ULL << below(33)) + below(3) - 1;
	}
}

std::uint32_t Random::length(std::size_t limit)
{
	return below(std::min<std::size_t>(limit, 2U << below(18)) + 1);
}

int Caller::pick(Slots slots)
{
	if (one_in(32))
		slots = all_slots;
	return slots.first + static_cast<int>(below(slots.count));
}

int Caller::keep(long fd, Slots slots, unsigned owner)
{
	if (fd < 0)
		return -1;

	const Fd made{static_cast<int>(fd)};
	const int target = slots.first + static_cast<int>(below(slots.count));
	if (!one_in(8))
		world.unmap(target);
	world.slot(target).host = owner;
	return dup2(made.get(), target);
}

void *Caller::spoil(void *object, std::size_t size)
{
	if (one_in(64))
		return nullptr;
	if (size >= sizeof(std::uint32_t) && one_in(12)) {
		const auto word = edgy();
		std::memcpy(static_cast<std::uint32_t *>(object) + below(size / sizeof(word)),
			    &word, sizeof(word));
	}
	return object;
}

sockaddr_mrc Caller::address_of(unsigned target, std::uint16_t port) const
{
	return {.smrc_family = AF_MRC,
		.smrc_port = htons(port),
		.smrc_flags = 0,
		.smrc_addr = world.hosts.at(target).address,
		.smrc_ifindex = 0};
}

long Caller::meet(int fd, const sockaddr_mrc &address, const Fd &listener)
{
	if (connect(fd, reinterpret_cast<const sockaddr *>(&address), sizeof(address)) &&
	    errno != EINPROGRESS)
		return -1;

	pollfd waiting{.fd = listener.get(), .events = POLLIN, .revents = 0};
	for (int tries = 0; tries < 10 && poll(&waiting, 1, 10) <= 0; ++tries)
		continue;
	return accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK);
}

} // namespace mrc::callers
