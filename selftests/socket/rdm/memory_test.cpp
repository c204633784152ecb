// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Memory regions: who may write to them, what they cost, and how they end.

#include "../../lib/pinned.hpp"
#include "harness.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <set>
#include <thread>

using namespace mrc;
using namespace mrc::test;

namespace {

// Runs `body` in a child process, and returns what it does.
int in_child(const std::function<int()> &body)
{
	const pid_t child = check(fork(), "fork");
	if (!child) {
		int result = 0;
		const int error = thrown_by([&] { result = body(); });
		_exit(error ? error : result);
	}

	int status = 0;
	check(waitpid(child, &status, 0), "wait for a child");
	REQUIRE(WIFEXITED(status));
	return WEXITSTATUS(status);
}

// The same, as a user with no privilege who may lock this many pages.
int as_user(std::size_t pages, const std::function<int()> &body)
{
	return in_child([&] {
		const rlimit limit{pages * page, pages * page};
		check(setrlimit(RLIMIT_MEMLOCK, &limit), "set the limit");
		check(setuid(4971), "change user");
		return body();
	});
}

int register_pages(const Domain &domain, std::size_t pages)
{
	const Memory memory{pages * page};
	mrc_region region{};
	region.addr = reinterpret_cast<std::uintptr_t>(memory.data());
	region.len = memory.size();
	return error_in(ioctl(domain.fd(), MRC_IOC_REGISTER, &region));
}

// Writes are on their way, and most of them have yet to arrive.
struct Transfer : Pair {
	static constexpr unsigned count = 16;

	Transfer() : Pair{mebibyte / 2}
	{
		for (unsigned id = 0; id < count; ++id)
			REQUIRE(client.qp->post(to_server(id),
						client.region->slice(0, mebibyte / 2)));
		client.qp->submit();
		wait_until([&] { return !untouched(server.memory.first(1)); });
	}

	// The first error among the completions, which must come once each.
	unsigned outcome()
	{
		unsigned first = 0;
		for (unsigned id = 0; id < count; ++id) {
			const auto cqe = client.next();
			REQUIRE(cqe.id == id);
			if (!first && cqe.error != ECANCELED)
				first = cqe.error;
		}
		CHECK_FALSE(client.cq.poll());
		return first;
	}
};

} // namespace

TEST_CASE("a write lands at its address in a region with a chosen base")
{
	const std::uint64_t iova = GENERATE(0x123456789abULL, 0 - 2ULL * page);
	Pair pair;
	auto &[client, server] = pair;
	const auto part = server.memory.subspan(100, 2 * page);
	const Region region{server.domain, part, Access::remote_write, iova};

	client.write({.remote_address = iova, .remote_key = region.key()}, 2 * page);
	CHECK(client.next().error == 0);
	CHECK(same(part, client.memory.first(2 * page)));
	CHECK(untouched(server.memory.first(100)));
	CHECK(untouched(server.memory.subspan(100 + 2 * page)));
}

TEST_CASE_METHOD(Pair, "a wrong key or range or right changes no memory")
{
	const auto part = server.memory.subspan(page, page);
	const Domain other;
	const Region foreign{other, part, Access::remote_write, page};
	const Region source{server.domain, part, Access::local, page};
	const Region target{server.domain, part, Access::remote_write, page};
	const auto stale = Region{server.domain, part, Access::remote_write, page}.key();

	const std::array<std::pair<std::uint32_t, std::uint64_t>, 8> attempts{{
		{0, page},
		{stale, page},
		{foreign.key(), page},
		{source.key(), page},
		{target.key(), page - 1},
		{target.key(), 2 * page - 99},
		{target.key(), 0 - 50ULL},
		{target.key(), page + (1ULL << 32)},
	}};
	const auto [key, address] = attempts.at(GENERATE(range(0, 8)));

	client.write({.remote_address = address, .remote_key = key}, 100);
	CHECK(client.next().error == EACCES);
	CHECK(untouched(server.memory));
}

TEST_CASE("queue pairs share a domain and a completion queue")
{
	End client{2 * page};
	End server{2 * page};
	client.memory.fill();
	auto first = connect(client, server, {.tag = 0});
	auto second = connect(client, server, {.tag = 1});

	for (auto *qp : {&first.first, &second.first}) {
		const auto offset = qp->setup().tag * page;
		REQUIRE(qp->post({.remote_address = offset, .remote_key = server.region->key()},
				 client.region->slice(offset, page)));
		qp->submit();
	}
	CHECK(std::set{client.next().tag, client.next().tag}.size() == 2);
	CHECK(same(client.memory, server.memory));

	first.second.shutdown();
	REQUIRE(second.first.post({.remote_key = server.region->key()},
				  client.region->slice(0, 1)));
	second.first.submit();
	CHECK(client.next().error == 0);
}

TEST_CASE("each bit of a key is unpredictable")
{
	const End end{page};
	std::vector<Region> regions;
	std::array<int, 32> ones{};
	for (int count = 0; count < 1000; ++count) {
		const auto key = regions.emplace_back(end.domain, end.memory).key();
		for (unsigned bit = 0; bit < ones.size(); ++bit)
			ones.at(bit) += static_cast<int>(key >> bit & 1);
	}
	for (const int count : ones)
		CHECK(std::abs(count - 500) < 120);
}

TEST_CASE("a bad registration is refused with its reason and pins nothing")
{
	const Domain domain;
	const Memory memory{3 * page};
	const auto refusal = [&](const std::function<void(mrc_region &)> &change) {
		mrc_region region{};
		region.addr = reinterpret_cast<std::uintptr_t>(memory.data());
		region.len = memory.size();
		region.access = MRC_ACCESS_REMOTE_WRITE;
		change(region);
		return error_in(ioctl(domain.fd(), MRC_IOC_REGISTER, &region));
	};

	CHECK(refusal([](auto &region) { region.len = 0; }) == EINVAL);
	CHECK(refusal([](auto &region) { region.access = 2; }) == EINVAL);
	CHECK(refusal([](auto &region) { region.reserved[1] = 1; }) == EINVAL);
	CHECK(refusal([](auto &region) { region.iova = -page; }) == EINVAL);
	CHECK(refusal([](auto &region) { region.len = MRC_RDM_MAX_REGION_LEN + 1; }) == E2BIG);
	CHECK(refusal([](auto &region) { region.addr = -page; }) == EFAULT);
	CHECK(refusal([](auto &region) { region.addr = 0; }) == EFAULT);
	REQUIRE(mprotect(&memory[2 * page], page, PROT_READ) == 0);
	CHECK(refusal([](auto & /*region*/) {}) == EFAULT);

	const std::uint32_t key = 1;
	CHECK(error_in(ioctl(domain.fd(), MRC_IOC_DEREGISTER, &key)) == ENOENT);
	CHECK(pinned_bytes() == 0);
}

TEST_CASE("memory that the kernel has mapped for its own use cannot be a target")
{
	const End end{page};
	const Memory ring{page, MAP_SHARED, end.cq.fd()};
	CHECK(thrown_by([&] { Region{end.domain, ring, Access::remote_write}; }) == EFAULT);
}

TEST_CASE_METHOD(Pair, "a read-only file can be sent and shared memory can be written")
{
	const Fd file{check(open("/proc/self/exe", O_RDONLY), "open this program")};
	const Memory text{4 * page, GENERATE(MAP_PRIVATE, MAP_SHARED), file.get(), PROT_READ};
	const Memory shared{4 * page, MAP_SHARED | MAP_ANONYMOUS};
	const Region source{client.domain, text};
	const Region target{server.domain, shared, Access::remote_write};

	REQUIRE(client.qp->post({.remote_key = target.key()}, source.slice(0, 4 * page)));
	client.qp->submit();
	CHECK(client.next().error == 0);
	CHECK(same(text, shared));
}

TEST_CASE_METHOD(Pair, "a source sends what was stored after its registration")
{
	Memory fresh{4 * mebibyte};
	madvise(fresh.data(), fresh.size(), MADV_HUGEPAGE);
	const Region source{client.domain, fresh};

	// Across a boundary of huge pages, if the kernel has them.
	const auto start = reinterpret_cast<std::uintptr_t>(fresh.data());
	const auto offset = 2 * mebibyte - (start + 8 * page + 1) % (2 * mebibyte);
	const auto part = fresh.subspan(offset, 16 * page);
	std::copy(client.memory.begin(), client.memory.end(), part.begin());

	REQUIRE(client.qp->post(to_server(), source.slice(offset, 16 * page)));
	client.qp->submit();
	CHECK(client.next().error == 0);
	CHECK(same(server.memory, client.memory));
}

TEST_CASE("pinned memory shows in VmPin until it is given back")
{
	{
		const Pair pair{16 * page};
		const auto before = pinned_bytes();
		CHECK(before > 32 * page);
		const Region unaligned{pair.client.domain, pair.client.memory.subspan(page - 1, 2)};
		CHECK(pinned_bytes() == before + 2 * page);
		REQUIRE(register_pages(pair.server.domain, 5) == 0);
	}
	CHECK(pinned_bytes() == 0);
}

TEST_CASE("a user's regions and rings together stay within RLIMIT_MEMLOCK")
{
	CHECK(as_user(16, [] { return register_pages(Domain{}, 17); }) == ENOMEM);
	CHECK(as_user(16, [] { return register_pages(Domain{}, 16); }) == 0);
	CHECK(as_user(16, [] { return CompletionQueue{4096}.fd() < 0; }) == ENOMEM);

	// A domain that outlives the process keeps its regions, and the user goes on paying.
	std::optional<Domain> kept{std::in_place};
	CHECK(as_user(16, [&] { return register_pages(*kept, 10); }) == 0);
	CHECK(as_user(16, [] { return register_pages(Domain{}, 7); }) == ENOMEM);
	kept.reset();
	CHECK(as_user(16, [] { return register_pages(Domain{}, 16); }) == 0);
}

TEST_CASE_METHOD(Transfer, "nothing is written once deregistration has returned")
{
	server.region.reset();
	std::fill(server.memory.begin(), server.memory.end(), std::byte{});

	CHECK(outcome() == EACCES);
	CHECK(untouched(server.memory));
}

TEST_CASE_METHOD(Transfer, "deregistering the source fails the transfer")
{
	client.region.reset();
	client.memory.unmap();
	CHECK(outcome() == EFAULT);
}

TEST_CASE_METHOD(Transfer, "unmapping both buffers in mid-transfer spares what replaces them")
{
	client.memory.unmap();
	server.memory.unmap();
	const Memory replacement{mebibyte};

	CHECK(outcome() == 0);
	CHECK(untouched(replacement));
}

TEST_CASE_METHOD(Transfer, "after a fork the data still reaches the parent")
{
	CHECK(in_child([&] {
		      server.memory.fill(2);
		      return 0;
	      }) == 0);
	CHECK(outcome() == 0);

	client.memory.fill(3);
	client.write(to_server(), mebibyte / 2);
	CHECK(client.next().error == 0);
	CHECK(same(client.memory, server.memory));
}

TEST_CASE("a process that exits in mid-transfer leaves nothing behind")
{
	const Endpoint target{enter("h1"), port};
	const RdmSocket listener;
	listener.bind(target);
	listener.listen();
	enter("h0");

	End server{mebibyte};
	std::jthread acceptor{[&] {
		server.qp.emplace(listener.accept(), server.domain, server.cq, server.cq);
		server.qp->accept();
	}};
	CHECK(as_user(300, [&] {
		      End client{mebibyte};
		      auto &qp = client.qp.emplace(client.domain, client.cq, client.cq);
		      qp.connect(target);
		      while (qp.post({.remote_key = server.region->key()},
				     client.region->slice(0, mebibyte)))
			      qp.submit();
		      _exit(static_cast<int>(client.next().error));
		      return 0;
	      }) == 0);
	acceptor.join();

	wait_until([&] { return server.qp->failed(); });
	CHECK(as_user(300, [] { return register_pages(Domain{}, 300); }) == 0);
}
