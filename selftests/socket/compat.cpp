// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// libs: mrc_common
//
// Uses both socket types through the system calls of 32-bit x86, from the given local address to
// itself. The gate is open to 64-bit programs, so this needs no second C library.

#include "common/check.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <linux/mrc_rdm.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <type_traits>

using namespace mrc;

namespace {

// With no padding, a structure has the same layout whatever the alignment of its 64-bit members.
template <typename... Structures>
constexpr bool unpadded = (std::has_unique_object_representations_v<Structures> && ...);
static_assert(unpadded<mrc_info, mrc_ring, mrc_region, mrc_cq_setup, mrc_cqe, mrc_rdm_setup,
		       mrc_sqe, mrc_sge, mrc_rqe, mrc_rdm_attr>);

enum class Number {
	read = 3,
	write = 4,
	ioctl = 54,
	socket = 359,
	bind = 361,
	connect = 362,
	listen = 363,
	accept4 = 364,
	getsockopt = 365,
	setsockopt = 366,
};

template <typename Value>
std::uint32_t word(Value value)
{
	if constexpr (std::is_pointer_v<Value>)
		return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(value));
	else
		return static_cast<std::uint32_t>(value);
}

template <typename... Arguments>
int call(Number number, Arguments... arguments)
{
	[[maybe_unused]] const std::array<std::uint32_t, 5> words{word(arguments)...};
	int result = -ENOSYS;
#ifdef __x86_64__
	asm volatile("int $0x80"
		     : "=a"(result)
		     : "a"(word(number)), "b"(words[0]), "c"(words[1]), "d"(words[2]),
		       "S"(words[3]), "D"(words[4])
		     : "memory", "r8", "r9", "r10", "r11");
#endif
	if (result < 0)
		throw_errno(fmt::format("system call {}", word(number)), -result);
	return result;
}

// MAP_32BIT, which only x86 defines.
constexpr int below_4_gib = 0x40;

// An object that a 32-bit pointer can reach.
template <typename Object>
Object *low(const Object &value = {}, int fd = -1, std::size_t size = sizeof(Object))
{
	void *start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
			   MAP_SHARED | below_4_gib | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
	if (start == MAP_FAILED)
		throw_errno("map memory");
	if (fd < 0)
		std::memcpy(start, &value, sizeof(value));
	return static_cast<Object *>(start);
}

void require(bool condition, const char *complaint)
{
	if (!condition)
		throw std::runtime_error{complaint};
}

void await(int fd)
{
	pollfd watched{.fd = fd, .events = POLLIN, .revents = 0};
	require(poll(&watched, 1, 60000) == 1, "nothing arrived");
}

using Text = std::array<char, 16>;
constexpr Text text{"thirty-two bits"};

void use_stream(sockaddr_mrc address, int protocol)
{
	address.smrc_family = protocol ? AF_INET6 : AF_MRC;
	address.smrc_port = htons(static_cast<std::uint16_t>(7000 + protocol));
	const int listener = call(Number::socket, AF_MRC, SOCK_STREAM, protocol);
	const int near = call(Number::socket, AF_MRC, SOCK_STREAM, protocol);
	call(Number::bind, listener, low(address), sizeof(address));
	call(Number::listen, listener, 1);
	call(Number::setsockopt, near, SOL_MRC, MRC_SO_PMTU, low(512), sizeof(int));
	call(Number::connect, near, low(address), sizeof(address));
	const int far = call(Number::accept4, listener);

	call(Number::write, near, low(text), sizeof(text));
	await(far);
	auto *count = low(0);
	call(Number::ioctl, far, SIOCINQ, count);
	require(*count == sizeof(text), "SIOCINQ is wrong");
	call(Number::ioctl, near, SIOCOUTQNSD, count);
	require(*count == 0, "SIOCOUTQNSD is wrong");

	auto *copy = low<Text>();
	call(Number::read, far, copy, sizeof(*copy));
	require(*copy == text, "the stream's data are wrong");
	auto *info = low<mrc_info>();
	call(Number::getsockopt, far, SOL_MRC, MRC_SO_INFO, info, low(sizeof(*info)));
	require(info->pmtu == 512 && info->rx_bytes == sizeof(text), "MRC_SO_INFO is wrong");
}

// The queue pair is connected to itself.
void use_queue_pair(const sockaddr_mrc &address)
{
	const int qp = call(Number::socket, AF_MRC, SOCK_RDM, 0);
	auto *cq_setup = low<mrc_cq_setup>();
	cq_setup->entries = 1;
	auto *setup = low<mrc_rdm_setup>();
	setup->domain_fd = call(Number::ioctl, qp, MRC_IOC_DOMAIN_CREATE);
	const int cq = call(Number::ioctl, qp, MRC_IOC_CQ_CREATE, cq_setup);
	setup->send_cq_fd = setup->recv_cq_fd = cq;
	setup->max_sge = 1;
	call(Number::ioctl, qp, MRC_IOC_SETUP, setup);

	auto *attributes = low<mrc_rdm_attr>();
	call(Number::ioctl, qp, MRC_IOC_GET_ATTR, attributes);
	std::memcpy(attributes->local.addr, &address.smrc_addr, sizeof(address.smrc_addr));
	attributes->remote = attributes->local;
	attributes->pmtu = 1024;
	call(Number::ioctl, qp, MRC_IOC_SET_ATTR, attributes);

	auto *target = low<Text>();
	auto *region = low<mrc_region>();
	region->addr = word(target);
	region->len = sizeof(*target);
	region->access = MRC_ACCESS_REMOTE_WRITE;
	call(Number::ioctl, setup->domain_fd, MRC_IOC_REGISTER, region);

	auto *rings = low<std::byte>({}, qp, setup->map_len);
	auto *sqe = reinterpret_cast<mrc_sqe *>(rings + setup->sqe_offset);
	sqe->remote_key = region->key;
	sqe->op = MRC_RDM_WRITE;
	sqe->flags = MRC_SEND_SIGNALED | MRC_SEND_INLINE;
	sqe->num_sge = 1;
	*reinterpret_cast<mrc_sge *>(sqe + 1) = {word(low(text)), sizeof(text), 0};
	reinterpret_cast<mrc_rdm_rings *>(rings)->send.tail = 1;
	call(Number::ioctl, qp, MRC_IOC_DOORBELL);

	await(cq);
	call(Number::ioctl, cq, MRC_IOC_CQ_FLUSH);
	require(*target == text, "the region's data are wrong");
	call(Number::ioctl, setup->domain_fd, MRC_IOC_DEREGISTER, low(region->key));
}

} // namespace

int main(int argc, char **argv)
try {
	sockaddr_mrc address{};
	require(argc == 2 && inet_pton(AF_INET6, argv[1], &address.smrc_addr) == 1,
		"usage: selftest-compat IPV6-ADDRESS");
	use_stream(address, MRC_PROTO_NATIVE);
	use_stream(address, MRC_PROTO_INET6);
	use_queue_pair(address);
	return 0;
} catch (const std::exception &error) {
	fmt::print(stderr, "selftest-compat: {}\n", error.what());
	return 1;
}
