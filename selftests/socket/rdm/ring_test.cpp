// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Requests, completions, and the rings that carry them.

#include "harness.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <cstring>
#include <random>

using namespace mrc;
using namespace mrc::test;

TEST_CASE("a write gathers its pieces in order wherever they lie")
{
	Pair pair{32 * page, {.max_sge = MRC_RDM_MAX_SGE, .tag = 77}};
	auto &[client, server] = pair;

	// In the first, each piece straddles two pages and all share one packet.
	using Lengths = std::array<std::uint32_t, MRC_RDM_MAX_SGE>;
	const auto lengths = GENERATE(Lengths{2, 2, 2, 2, 2, 2, 2, 2},
				      Lengths{0, 1, 4095, 0, 4097, 8192, 3, 5000});
	std::vector<mrc_sge> pieces;
	std::vector<std::byte> expected;
	for (const auto length : lengths) {
		const auto offset = (22 - 3 * pieces.size()) * page - 1;
		pieces.push_back(client.region->slice(offset, length));
		const auto source = client.memory.subspan(offset, length);
		expected.insert(expected.end(), source.begin(), source.end());
	}

	REQUIRE(server.qp->post_receive(8));
	auto write = pair.to_server(9);
	write.remote_address = 13;
	write.immediate = 0xfeedf00d;
	REQUIRE(client.qp->post(write, pieces));
	client.qp->submit();

	const auto received = server.next();
	CHECK((received.id == 8 && received.tag == 77 && received.op == MRC_RDM_RECV));
	CHECK((received.imm == 0xfeedf00d && received.len == expected.size() && !received.error));
	CHECK(same(server.memory.subspan(13, expected.size()), expected));
	CHECK(untouched(server.memory.first(13)));
	CHECK(untouched(server.memory.subspan(13 + expected.size())));

	const auto sent = client.next();
	CHECK((sent.id == 9 && sent.op == MRC_RDM_WRITE_IMM && !sent.error));
}

TEST_CASE_METHOD(Pair, "an inline write needs no region and its buffer is free at once")
{
	const std::size_t length = GENERATE(1, MRC_RDM_MAX_INLINE);
	const auto original = client.memory.first(length);
	std::vector<std::byte> buffer{original.begin(), original.end()};

	auto write = to_server();
	write.copied = true;
	REQUIRE(client.qp->post(write, unregistered(buffer)));
	client.qp->submit();
	std::fill(buffer.begin(), buffer.end(), std::byte{});

	CHECK(client.next().error == 0);
	CHECK(same(server.memory.first(length), original));
}

TEST_CASE("unsignalled writes free their entries and report nothing")
{
	Pair pair{page, {.send_entries = 3}};
	auto &qp = *pair.client.qp;
	REQUIRE(qp.setup().send_entries == 4);

	auto write = pair.to_server();
	write.signaled = false;
	for (int round = 0; round < 3; ++round) {
		for (int entry = 0; entry < 4; ++entry)
			REQUIRE(qp.post(write, pair.client.region->slice(0, 10)));
		REQUIRE_FALSE(qp.post(write));
		qp.submit();
		wait_until([&] { return qp.send_room() == 4; });
	}
	CHECK_FALSE(pair.client.cq.poll());
}

TEST_CASE("a completion queue that is too small loses nothing")
{
	constexpr unsigned count = 100;
	Pair pair{page, {}, 2};
	auto &[client, server] = pair;

	for (unsigned id = 0; id < count; ++id) {
		REQUIRE(server.qp->post_receive(id));
		REQUIRE(client.qp->post({.id = id, .immediate = id}));
	}
	client.qp->submit();
	REQUIRE(events_of(server.cq.fd(), POLLIN, 20s) == POLLIN);

	for (unsigned id = 0; id < count; ++id)
		REQUIRE(client.next().id == id);
	CHECK(server.qp->receive_room() == 128 - count + 2);
	for (unsigned id = 0; id < count; ++id) {
		const auto cqe = server.cq.poll();
		REQUIRE((cqe && cqe->id == id && cqe->imm == id && !cqe->error));
	}
	CHECK(events_of(server.cq.fd(), POLLIN) == 0);
}

TEST_CASE_METHOD(Pair, "an eventfd is signalled once for each request to be notified")
{
	const Fd event{eventfd(0, EFD_NONBLOCK)};
	CHECK(thrown_by([&] { client.cq.notify(client.cq.fd()); }) == EINVAL);

	client.cq.notify(event.get());
	CHECK(events_of(event.get(), POLLIN) == 0);
	for (int round = 0; round < 2; ++round) {
		client.write(to_server(), 1);
		CHECK(client.next().error == 0);
	}

	eventfd_t count = 0;
	CHECK((eventfd_read(event.get(), &count) == 0 && count == 1));
}

TEST_CASE_METHOD(Pair, "an Immediate with no receive fails both ends")
{
	client.write({.immediate = 1}, 0);
	CHECK(client.next().error == EREMOTEIO);
	REQUIRE(events_of(server.qp->fd(), 0, 20s) & POLLERR);
	CHECK(server.qp->take_error() == ENOBUFS);
}

TEST_CASE("a bad request fails after those before it have succeeded")
{
	struct Entry {
		mrc_sqe sqe;
		std::array<mrc_sge, 2> data;
	};
	using Fault = std::pair<unsigned, void (*)(Entry &)>;
	const auto [error, spoil] =
		GENERATE(Fault{EINVAL, [](Entry &entry) { entry.sqe.op = MRC_RDM_RECV; }},
			 Fault{EINVAL, [](Entry &entry) { entry.sqe.flags = 0x80; }},
			 Fault{EINVAL, [](Entry &entry) { entry.sqe.num_sge = 3; }},
			 Fault{EINVAL, [](Entry &entry) { entry.sqe.reserved[4] = 1; }},
			 Fault{EFAULT, [](Entry &entry) { entry.data[1].key ^= 1; }},
			 Fault{EFAULT, [](Entry &entry) { entry.data[1].addr = 2 * page; }},
			 Fault{EFAULT, [](Entry &entry) { entry.data[1].addr = -1; }},
			 Fault{EFAULT, [](Entry &entry) { entry.sqe.flags = MRC_SEND_INLINE; }},
			 Fault{EMSGSIZE, [](Entry &entry) { entry.data[1].len = -1; }},
			 Fault{EMSGSIZE, [](Entry &entry) {
				       entry.sqe.flags = MRC_SEND_INLINE;
				       entry.data[1].len = MRC_RDM_MAX_INLINE;
			       }});

	Pair pair{2 * page, {.max_sge = 2}};
	auto &[client, server] = pair;
	const std::array data{client.region->slice(0, 8), client.region->slice(8, 8)};
	for (std::uint64_t id = 0; id < 3; ++id) {
		auto write = pair.to_server(id);
		write.remote_address = id * 16;
		REQUIRE(client.qp->post(write, data));
	}
	const Mapping rings{client.qp->fd(), client.qp->setup().map_len};
	spoil(rings.at<Entry>(client.qp->setup().sqe_offset)[1]);
	client.qp->submit();

	CHECK(client.next().error == 0);
	CHECK(client.next().error == error);
	CHECK(client.next().error == ECANCELED);
	CHECK(same(server.memory.first(16), client.memory.first(16)));
	CHECK(untouched(server.memory.subspan(16)));
}

TEST_CASE("nonsense in the rings harms only their owner")
{
	std::mt19937 random{GENERATE(range(1U, 9U))};
	const auto scribble = [&](int fd) {
		const Mapping mapping{fd, page};
		std::generate_n(mapping.at<std::uint32_t>(0), page / 4, std::ref(random));
	};

	Pair pair{mebibyte / 4, {.send_entries = 16, .receive_entries = 16}, 16};
	auto &[client, server] = pair;
	auto write = pair.to_server();
	write.immediate = 1;
	for (int entry = 0; entry < 8; ++entry) {
		REQUIRE(server.qp->post_receive());
		client.write(write, mebibyte / 4);
	}

	for (int round = 0; round < 10; ++round) {
		for (auto *end : {&server, &client}) {
			scribble(end->qp->fd());
			scribble(end->cq.fd());
			end->qp->submit();
			CHECK(ioctl(end->cq.fd(), MRC_IOC_CQ_FLUSH) == 0);
		}
		events_of(-1, 0, 1ms);
	}

	Pair other;
	other.client.write(other.to_server(), 16 * page);
	CHECK(other.client.next().error == 0);
	CHECK(same(other.client.memory, other.server.memory));
}

TEST_CASE("bad sizes and descriptors and reserved bits are refused")
{
	const End end{page};
	const RdmSocket socket;

	for (const mrc_cq_setup &bad :
	     {mrc_cq_setup{0, 0, 0, 0, {}}, mrc_cq_setup{MRC_RDM_MAX_CQ + 1, 0, 0, 0, {}},
	      mrc_cq_setup{1, 1, 0, 0, {}}, mrc_cq_setup{1, 0, 0, 0, {0, 1}}})
		CHECK(error_in(ioctl(socket.fd(), MRC_IOC_CQ_CREATE, &bad)) == EINVAL);

	mrc_rdm_setup good{};
	good.domain_fd = end.domain.fd();
	good.send_cq_fd = good.recv_cq_fd = end.cq.fd();
	const auto refusal = [&](const std::function<void(mrc_rdm_setup &)> &change) {
		auto setup = good;
		change(setup);
		return error_in(ioctl(socket.fd(), MRC_IOC_SETUP, &setup));
	};
	CHECK(refusal([](auto &setup) { setup.flags = 1; }) == EINVAL);
	CHECK(refusal([](auto &setup) { setup.reserved[1] = 1; }) == EINVAL);
	CHECK(refusal([](auto &setup) { setup.send_entries = MRC_RDM_MAX_RING + 1; }) == EINVAL);
	CHECK(refusal([](auto &setup) { setup.recv_entries = MRC_RDM_MAX_RING + 1; }) == EINVAL);
	CHECK(refusal([](auto &setup) { setup.max_sge = MRC_RDM_MAX_SGE + 1; }) == EINVAL);
	CHECK(refusal([](auto &setup) { setup.domain_fd = setup.send_cq_fd; }) == EBADF);
	CHECK(refusal([](auto &setup) { setup.send_cq_fd = -1; }) == EBADF);
	CHECK(refusal([](auto &setup) { setup.recv_cq_fd = setup.domain_fd; }) == EBADF);
	CHECK(error_in(ioctl(socket.fd(), MRC_IOC_SETUP, nullptr)) == EFAULT);
	CHECK(thrown_by([&] { Mapping{socket.fd(), page}; }) == EBADFD);

	CHECK(refusal([](auto &setup) {
		      setup.send_entries = setup.recv_entries = MRC_RDM_MAX_RING;
		      setup.max_sge = MRC_RDM_MAX_SGE;
	      }) == 0);
	CHECK(refusal([](auto & /*setup*/) {}) == EBUSY);
	CHECK(thrown_by([&] { Mapping{socket.fd(), 16 * mebibyte}; }) == EINVAL);
	CHECK(thrown_by([&] { Memory{page, MAP_PRIVATE, socket.fd()}; }) == EINVAL);
	CHECK(error_in(ioctl(socket.fd(), _IO(MRC_IOC_TYPE, 0xff))) == ENOTTY);
	CHECK(error_in(send(socket.fd(), "x", 1, 0)) == EOPNOTSUPP);
	CHECK(CompletionQueue{MRC_RDM_MAX_CQ}.size() == MRC_RDM_MAX_CQ);
}

TEST_CASE("the structures keep their sizes")
{
	STATIC_REQUIRE(sizeof(mrc_ring) == 128);
	STATIC_REQUIRE(sizeof(mrc_region) == 48);
	STATIC_REQUIRE(sizeof(mrc_cq_setup) == 32);
	STATIC_REQUIRE(sizeof(mrc_cqe) == 32);
	STATIC_REQUIRE(sizeof(mrc_rdm_setup) == 64);
	STATIC_REQUIRE(sizeof(mrc_sqe) == 32);
	STATIC_REQUIRE(sizeof(mrc_sge) == 16);
	STATIC_REQUIRE(sizeof(mrc_rqe) == 8);
	STATIC_REQUIRE(sizeof(mrc_rdm_attr) == 96);
}
