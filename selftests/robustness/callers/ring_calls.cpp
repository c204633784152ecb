// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The calls on queue pairs, domains and completion queues, and what is done to their memory.

#include "world.hpp"

#include "common/check.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cstring>

namespace mrc::callers {
namespace {

// What lies at any offset is within the window, however stale the numbers that led there.
template <typename Object>
Object &at(const Slot &slot, std::size_t offset)
{
	return *reinterpret_cast<Object *>(slot.window + offset % (window_size - kibibyte));
}

int usual_domain(Caller &c)
{
	return c.one_in(8) ? c.pick(domains) : domains.first;
}

long create_cq(Caller &c, Slots slots)
{
	mrc_cq_setup setup{};
	setup.entries = 1 + c.length(1000);
	const int fd = c.keep(ioctl(c.world.hosts[0].rdm.get(), MRC_IOC_CQ_CREATE, c.spoil(setup)),
			      slots, c.host);
	if (fd < 0)
		return -1;
	c.world.slot(fd).entries = setup.entries;
	c.world.slot(fd).offset = setup.cqe_offset;
	return c.world.map(fd, setup.map_len);
}

// Mostly a good region takes the place of `key`. Any other is rarely used.
long register_region(Caller &c, Key &key, bool good)
{
	std::byte *area = c.one_in(6) ? c.world.unstable : c.world.area(c.below(area_count));
	const auto skipped = c.length(area_size / 2);
	mrc_region region{};
	region.addr = reinterpret_cast<std::uintptr_t>(area + skipped);
	region.len = area_size - skipped - c.length(area_size / 2 - 1);
	region.iova = c.among<std::uint64_t>({0, region.addr, -region.len, c.next()});
	// Spoilt, it could name any memory of this process, so it is a source at most.
	const bool readable = good || c.spoil(region);
	region.access = good ? MRC_ACCESS_REMOTE_WRITE : region.access & ~1U;

	const int domain = good ? domains.first : c.pick(domains);
	if (ioctl(domain, MRC_IOC_REGISTER, readable ? &region : nullptr))
		return -1;
	if (good || c.one_in(8)) {
		key.iova = region.iova;
		key.length =
			static_cast<std::uint32_t>(std::min<std::size_t>(region.len, area_size));
		region.key = key.key.exchange(region.key);
	}
	ioctl(domain, MRC_IOC_DEREGISTER, &region.key);
	return 0;
}

Key &any_key(Caller &c)
{
	return c.world.keys.at(c.below(c.world.keys.size()));
}

long deregister_region(Caller &c)
{
	Key &key = any_key(c);
	std::uint32_t old = key.key;
	const long result = ioctl(usual_domain(c), MRC_IOC_DEREGISTER, c.spoil(old));
	register_region(c, key, true);
	return result;
}

long create_domain(Caller &c, int slot)
{
	if (c.keep(ioctl(c.world.hosts[0].rdm.get(), MRC_IOC_DOMAIN_CREATE), {slot, 1}, c.host) < 0)
		return -1;
	if (slot == domains.first)
		for (auto &key : c.world.keys)
			register_region(c, key, true);
	return 0;
}

long set_up(Caller &c, int fd)
{
	if (fd < 0)
		return -1;

	mrc_rdm_setup setup{};
	setup.domain_fd = usual_domain(c);
	setup.send_cq_fd = c.pick(completion_queues);
	setup.recv_cq_fd = c.pick(completion_queues);
	setup.send_entries = c.length(128);
	setup.recv_entries = c.length(128);
	setup.max_sge = 1 + c.below(MRC_RDM_MAX_SGE);
	if (ioctl(fd, MRC_IOC_SETUP, c.spoil(setup)) || c.world.map(fd, setup.map_len))
		return -1;

	Slot &slot = c.world.slot(fd);
	slot.entries = setup.send_entries;
	slot.max_sge = setup.max_sge;
	slot.offset = setup.sqe_offset;
	// Receives need no contents, so this posts as many as will ever fit.
	at<mrc_rdm_rings>(slot, 0).recv.tail = c.one_in(8) ? c.below(4) : 1U << 30;
	return 0;
}

int new_queue_pair(Caller &c)
{
	const int fd = c.keep(socket(AF_MRC, SOCK_RDM | SOCK_NONBLOCK, 0), queue_pairs, c.host);
	set_mrc_options(c, fd);
	return set_up(c, fd) ? -1 : fd;
}

long connect_queue_pairs(Caller &c)
{
	const unsigned target = c.below(2);
	const int near = new_queue_pair(c);
	if (near < 0)
		return -1;

	const long request =
		c.meet(near, c.address_of(target, native_port), c.world.hosts.at(target).rdm);
	const int far = c.keep(request, queue_pairs, target);
	return set_up(c, far) ? -1 : ioctl(far, MRC_IOC_ACCEPT);
}

long connect_explicitly(Caller &c)
{
	const std::array fds{new_queue_pair(c),
			     c.one_in(2) ? new_queue_pair(c) : c.pick(queue_pairs)};
	std::array<mrc_rdm_attr, 2> ends{};
	for (const unsigned side : {0U, 1U}) {
		if (fds.at(side) < 0 || ioctl(fds.at(side), MRC_IOC_GET_ATTR, &ends.at(side)))
			return -1;
		const Host &home = c.world.hosts.at(c.world.slot(fds.at(side)).host);
		std::memcpy(ends.at(side).local.addr, &home.address, sizeof(home.address));
	}

	long result = -1;
	const auto pmtu = 256U << c.below(5);
	for (const unsigned side : {0U, 1U}) {
		auto attributes = ends.at(side);
		attributes.remote = ends.at(1 - side).local;
		attributes.pmtu = pmtu;
		if (!ioctl(fds.at(side), MRC_IOC_SET_ATTR, c.spoil(attributes)))
			result = 0;
	}
	return result;
}

long restart(Caller &c)
{
	const int fd = c.pick(queue_pairs);
	mrc_rdm_attr attributes{};
	if (ioctl(fd, MRC_IOC_GET_ATTR, c.spoil(attributes)))
		return -1;
	attributes.remote.mpr = static_cast<std::uint8_t>(c.edgy());
	attributes.remote.max_wimm = static_cast<std::uint16_t>(c.edgy());
	ioctl(fd, MRC_IOC_SET_ATTR, c.spoil(attributes));
	return 0;
}

void post_one(Caller &c, const Slot &slot)
{
	auto &ring = at<mrc_rdm_rings>(slot, 0).send;
	const unsigned max_sge = slot.max_sge;
	const std::size_t stride = sizeof(mrc_sqe) + max_sge * sizeof(mrc_sge);
	auto &sqe = at<mrc_sqe>(slot, slot.offset + ring.tail % slot.entries * stride);
	const bool copied = c.one_in(4);
	const unsigned count = c.below(max_sge + 1);
	const Key &target = any_key(c);

	std::uint32_t total = 0;
	for (auto &sge : std::span{reinterpret_cast<mrc_sge *>(&sqe + 1), count}) {
		const Key &source = any_key(c);
		const std::uint32_t room = std::min(source.length.load(), target.length.load());
		const auto length = c.length((copied ? MRC_RDM_MAX_INLINE : room) / count);
		sge = {.addr = copied ? reinterpret_cast<std::uintptr_t>(c.world.unstable)
				      : source.iova + source.length - length,
		       .len = length,
		       .key = source.key};
		total += length;
	}

	// Most writes end at the region's last byte, and a few just beyond it.
	sqe = {.id = c.next(),
	       .remote_addr = target.iova + target.length - total + (c.one_in(64) ? 1 : 0),
	       .remote_key = target.key,
	       .imm = c.edgy(),
	       .op = c.among<std::uint8_t>({MRC_RDM_WRITE, MRC_RDM_WRITE_IMM}),
	       .flags = static_cast<std::uint8_t>(c.below(2) | (copied ? MRC_SEND_INLINE : 0)),
	       .num_sge = static_cast<std::uint8_t>(count),
	       .reserved = {}};
	++std::atomic_ref{ring.tail};
}

long post_writes(Caller &c)
{
	const int fd = c.pick(queue_pairs);
	for (auto count = c.below(4); count; --count)
		post_one(c, c.world.slot(fd));
	return ioctl(fd, MRC_IOC_DOORBELL);
}

long take_completions(Caller &c)
{
	const int fd = c.pick(completion_queues);
	const Slot &slot = c.world.slot(fd);
	auto &ring = at<mrc_ring>(slot, 0);
	const std::uint32_t tail = std::atomic_ref{ring.tail};
	std::uint32_t head = std::atomic_ref{ring.head}.exchange(tail);
	for (unsigned left = slot.entries; left && head != tail; --left, ++head) {
		const auto &cqe =
			at<mrc_cqe>(slot, slot.offset + head % slot.entries * sizeof(mrc_cqe));
		if (cqe.len && cqe.op && !cqe.error)
			++c.world.writes_completed;
	}

	if (!c.one_in(4))
		return ioctl(fd, MRC_IOC_CQ_FLUSH);
	const Fd event{eventfd(0, EFD_NONBLOCK)};
	int target = event.get();
	return ioctl(fd, MRC_IOC_CQ_NOTIFY, c.spoil(target));
}

long map_badly(Caller &c)
{
	const std::size_t length = 1 + c.length(window_size);
	void *start =
		mmap(nullptr, length, PROT_READ, c.among({MAP_SHARED, MAP_SHARED, MAP_PRIVATE}),
		     c.pick(all_slots), c.one_in(4) ? 4096L * c.edgy() : 0);
	return start == MAP_FAILED ? -1 : munmap(start, length);
}

long disturb_memory(Caller &c)
{
	switch (c.below(8)) {
	case 0: {
		const pid_t child = fork();
		if (!child)
			_exit(0);
		while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR)
			continue;
		return child;
	}
	case 1:
		return mprotect(c.world.unstable, area_size, c.among({PROT_NONE, PROT_READ}));
	case 2:
		return madvise(c.world.unstable, area_size, MADV_DONTNEED);
	default:
		return mmap(c.world.unstable, area_size, PROT_READ | PROT_WRITE,
			    c.among({MAP_PRIVATE, MAP_SHARED}) | MAP_ANONYMOUS | MAP_FIXED, -1,
			    0) == MAP_FAILED
			       ? -1
			       : 0;
	}
}

constexpr std::array calls{
	Call{"domain", 1, [](Caller &c) { return create_domain(c, domains.first + !c.one_in(4)); }},
	Call{"completion-queue", 1, [](Caller &c) { return create_cq(c, completion_queues); }},
	Call{"register", 3, [](Caller &c) { return register_region(c, any_key(c), c.one_in(2)); }},
	Call{"deregister", 2, deregister_region},
	Call{"setup", 2,
	     [](Caller &c) -> long {
		     return c.one_in(2) ? set_up(c, c.pick(queue_pairs)) : new_queue_pair(c);
	     }},
	Call{"connect-queue-pairs", 5, connect_queue_pairs},
	Call{"connect-explicitly", 2, connect_explicitly},
	Call{"attributes", 3, restart},
	Call{"write", 60, post_writes},
	Call{"complete", 16, take_completions},
	Call{"mmap", 3, map_badly},
	Call{"memory", 2, disturb_memory},
};

} // namespace

void prepare_rings(Caller &c)
{
	for (unsigned index = 0; index < domains.count; ++index)
		check(create_domain(c, domains.first + static_cast<int>(index)), "create a domain");
	for (unsigned index = 0; index < completion_queues.count; ++index)
		create_cq(c, {completion_queues.first + static_cast<int>(index), 1});
}

// Mostly on one slot of each kind, so that the others live long enough to do some work.
void scribble(Caller &c)
{
	const Slots kind = c.among({queue_pairs, completion_queues});
	const Slot &slot = c.world.slot(c.one_in(64) ? c.pick(kind) : kind.first);
	for (auto count = c.length(64); count; --count)
		at<volatile std::uint32_t>(slot, 4 * c.among({0U, 16U, 32U, 48U, c.length(2048)})) =
			c.edgy();
}

std::span<const Call> ring_calls()
{
	return calls;
}

} // namespace mrc::callers
