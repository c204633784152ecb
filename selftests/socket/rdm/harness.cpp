// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "harness.hpp"

#include "common/netns.hpp"

#include <poll.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <thread>

namespace mrc::test {

Address enter(const std::string &host)
{
	enter_netns(host);
	const char *address = std::getenv(("MRC_ADDRESS_" + host).c_str());
	if (!address)
		throw std::runtime_error{"MRC_ADDRESS_" + host + " is not set"};
	return Address::parse(address);
}

int thrown_by(const std::function<void()> &action)
{
	try {
		action();
		return 0;
	} catch (const std::system_error &error) {
		return error.code().value();
	}
}

int error_in(long result)
{
	return result < 0 ? errno : 0;
}

void wait_until(const std::function<bool()> &condition)
{
	const auto deadline = std::chrono::steady_clock::now() + 10s;
	while (!condition()) {
		if (std::chrono::steady_clock::now() > deadline)
			FAIL("the condition never came true");
		std::this_thread::sleep_for(100us);
	}
}

short events_of(int fd, short wanted, std::chrono::milliseconds timeout)
{
	pollfd watched{.fd = fd, .events = wanted, .revents = 0};
	check(poll(&watched, 1, static_cast<int>(timeout.count())), "poll");
	return watched.revents;
}

Memory::Memory(std::size_t size, int flags, int fd, int protection)
{
	void *start = mmap(nullptr, size, protection, flags, fd, 0);
	if (start == MAP_FAILED)
		throw_errno("map memory");
	span::operator=({static_cast<std::byte *>(start), size});
}

void Memory::fill(unsigned seed)
{
	for (auto &byte : *this) {
		seed = seed * 1103515245 + 12345;
		byte = static_cast<std::byte>(seed >> 16 | 1);
	}
}

void Memory::unmap()
{
	if (!empty())
		munmap(data(), size());
	span::operator=({});
}

bool same(std::span<const std::byte> one, std::span<const std::byte> other)
{
	return one.size() == other.size() && !std::memcmp(one.data(), other.data(), one.size());
}

bool untouched(std::span<const std::byte> memory)
{
	return std::all_of(memory.begin(), memory.end(),
			   [](std::byte byte) { return byte == std::byte{}; });
}

End::End(std::size_t size, std::uint32_t cq_entries)
	: cq{cq_entries}, memory{size}, region{std::in_place, domain, memory, Access::remote_write}
{
}

void End::write(const Write &request, std::uint32_t length)
{
	REQUIRE((qp && region && qp->post(request, region->slice(0, length))));
	qp->submit();
}

mrc_cqe End::next()
{
	const auto cqe = cq.wait_for(20s);
	if (!cqe)
		throw std::runtime_error{"no completion came"};
	return *cqe;
}

std::pair<QueuePair, QueuePair> connect(End &client, End &server, const QueueOptions &options,
					const std::function<void(QueuePair &)> &prepare)
{
	const Endpoint target{enter("h1"), port};
	const RdmSocket listener;
	listener.bind(target);
	listener.listen();

	enter("h0");
	QueuePair active{client.domain, client.cq, client.cq, options};
	if (prepare)
		prepare(active);
	auto connected = std::async(std::launch::async, [&] { active.connect(target); });

	REQUIRE(events_of(listener.fd(), POLLIN, 20s) == POLLIN);
	QueuePair passive{listener.accept(), server.domain, server.cq, server.cq, options};
	if (prepare)
		prepare(passive);
	passive.accept();
	connected.get();
	return {std::move(active), std::move(passive)};
}

Pair::Pair(std::size_t size, const QueueOptions &options, std::uint32_t cq_entries)
	: client{size, cq_entries}, server{size, cq_entries}
{
	client.memory.fill();
	std::tie(client.qp, server.qp) = connect(client, server, options);
}

} // namespace mrc::test
