// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The verbs device that mrc-run presents.

#include "verbs_harness.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <sys/wait.h>

#include <csignal>

using namespace mrc;
using namespace mrc::test;

namespace {

struct VerbsEnd : Host {
	using Host::Host;

	[[nodiscard]] ibv_qp_init_attr init() const
	{
		return {nullptr, cq.get(), cq.get(), nullptr, {4, 4, 2, 1, 0}, IBV_QPT_RC, 0};
	}

	[[nodiscard]] int move_to(ibv_qp_state state, ibv_qp_attr attr = {},
				  int mask = IBV_QP_STATE) const
	{
		enter(name);
		attr.qp_state = state;
		return ibv_modify_qp(qp.get(), &attr, mask);
	}

	[[nodiscard]] ibv_qp_state state() const
	{
		ibv_qp_attr attr{};
		ibv_qp_init_attr unused{};
		REQUIRE(ibv_query_qp(qp.get(), &attr, IBV_QP_STATE, &unused) == 0);
		return attr.qp_state;
	}

	[[nodiscard]] int post(ibv_send_wr wr) const
	{
		ibv_send_wr *bad = nullptr;
		return ibv_post_send(qp.get(), &wr, &bad);
	}

	[[nodiscard]] ibv_wc next() const
	{
		ibv_wc wc{};
		wait_until([&] { return ibv_poll_cq(cq.get(), 1, &wc) == 1; });
		return wc;
	}

	Owned<ibv_comp_channel, ibv_destroy_comp_channel> channel{
		made(ibv_create_comp_channel(context.get()))};
	Owned<ibv_cq, ibv_destroy_cq> cq{
		made(ibv_create_cq(context.get(), 16, this, channel.get(), 0))};
	ibv_qp_init_attr granted = init();
	Owned<ibv_qp, ibv_destroy_qp> qp{made(ibv_create_qp(pd.get(), &granted))};
};

// The server stays in RTR, as that of ib_write_bw does.
struct VerbsPair {
	VerbsPair()
	{
		client.memory.fill();
		REQUIRE(server.move_to(IBV_QPS_INIT) == 0);
		REQUIRE(server.move_to(IBV_QPS_RTR, client.path_to(client.qp->qp_num), rtr_mask) ==
			0);

		const auto path = server.path_to(server.qp->qp_num);
		REQUIRE(client.move_to(IBV_QPS_INIT) == 0);
		REQUIRE(client.move_to(IBV_QPS_RTR, path, rtr_mask) == 0);
		REQUIRE(client.move_to(IBV_QPS_RTS, path, rts_mask) == 0);
	}

	VerbsEnd client{"h0"};
	VerbsEnd server{"h1"};
	ibv_sge source = client.slice(0, 16 * page);
	ibv_send_wr write = server.write_from(source);
};

// Looks a function up as a library has it, and not as mrc-run replaces it.
template <typename Function>
Function *original(const char *library, const char *name)
{
	void *const handle = dlopen(library, RTLD_NOW);
	if (!handle)
		throw std::runtime_error{dlerror()};
	void *const symbol = dlsym(handle, name);
	if (!symbol)
		throw std::runtime_error{dlerror()};
	return reinterpret_cast<Function *>(symbol);
}

#define ORIGINAL(function) original<decltype(function)>("libibverbs.so.1", #function)

// Calls a vendor's function, without its header, with attributes that are all zero.
template <typename Result>
Result vendor_call(const char *library, const char *name, void *object)
{
	std::array<std::uint64_t, 128> first{};
	std::array<std::uint64_t, 128> second{};

	return original<Result(void *, void *, void *)>(library, name)(object, &first, &second);
}

} // namespace

TEST_CASE("verbs: the device has one active port whose GID is its address", "[rdma-core]")
{
	const Host host{"h1"};
	auto *context = host.context.get();

	ibv_device_attr_ex device{};
	REQUIRE(ibv_query_device_ex(context, nullptr, &device) == 0);
	CHECK(device.orig_attr.max_sge == MRC_RDM_MAX_SGE);
	CHECK(device.orig_attr.node_guid == ibv_get_device_guid(context->device));
	CHECK(device.orig_attr.node_guid != ibv_get_device_guid(Host{"h0"}.context->device));
	enter("h1");

	ibv_port_attr attr{};
	REQUIRE(ibv_query_port(context, 1, &attr) == 0);
	CHECK((attr.state == IBV_PORT_ACTIVE && attr.active_mtu == IBV_MTU_4096));
	CHECK(ibv_query_port(context, 2, &attr) == EINVAL);

	std::array<ibv_gid_entry, 4> table{};
	REQUIRE(ibv_query_gid_table(context, table.data(), table.size(), 0) == 1);
	CHECK(std::ranges::equal(table[0].gid.raw, host.address.bytes()));
	CHECK(table[0].ndev_ifindex == if_nametoindex("mrc0"));
	CHECK(ibv_query_gid_ex(context, 1, 1, table.data(), 0) == ENODATA);

	ibv_gid gid{};
	REQUIRE(ibv_query_gid(context, 1, 0, &gid) == 0);
	CHECK(std::ranges::equal(gid.raw, host.address.bytes()));
	CHECK(ibv_query_gid(context, 1, -1, &gid) == -1);

	__be16 pkey = 0;
	CHECK((ibv_query_pkey(context, 1, 0, &pkey) == 0 && pkey == 0xffff));
	CHECK(ibv_get_pkey_index(context, 1, pkey) == 0);
	CHECK(ibv_get_device_index(context->device) == -1);
}

TEST_CASE_METHOD(VerbsPair, "verbs: a write reaches a responder that is only ready to receive")
{
	REQUIRE(ibv_req_notify_cq(client.cq.get(), 0) == 0);
	REQUIRE(client.post(write) == 0);

	ibv_cq *cq = nullptr;
	void *context = nullptr;
	REQUIRE(ibv_get_cq_event(client.channel.get(), &cq, &context) == 0);
	CHECK((cq == client.cq.get() && context == &client));
	ibv_ack_cq_events(cq, 1);

	const auto wc = client.next();
	CHECK((wc.status == IBV_WC_SUCCESS && wc.qp_num == client.qp->qp_num));
	CHECK(same(client.memory, server.memory));
	CHECK(server.post(client.write_from(source)) == EINVAL);
}

TEST_CASE_METHOD(VerbsPair, "verbs: a region may start at any address")
{
	const int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	auto *pd = server.pd.get();
	const Owned<ibv_mr, ibv_dereg_mr> mr{
		made(ibv_reg_mr_iova(pd, server.memory.data(), 16 * page, 0x5000, access))};

	write.wr.rdma = {0x5000, mr->rkey};
	REQUIRE(client.post(write) == 0);
	CHECK(client.next().status == IBV_WC_SUCCESS);
	CHECK(same(client.memory, server.memory));
	CHECK(refusal(ibv_reg_mr(pd, mr->addr, page, IBV_ACCESS_REMOTE_WRITE)) == EINVAL);
}

TEST_CASE_METHOD(VerbsPair, "verbs: what MRC lacks is refused at once", "[rdma-core]")
{
	for (const auto opcode : {IBV_WR_SEND, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD}) {
		write.opcode = opcode;
		CHECK(client.post(write) == EOPNOTSUPP);
	}
	CHECK(client.state() == IBV_QPS_RTS);

	auto *pd = client.pd.get();
	auto datagram = client.init();
	datagram.qp_type = IBV_QPT_UD;
	ibv_srq_init_attr srq{};
	ibv_ah_attr ah{};
	ibv_ece ece{};
	CHECK(refusal(ibv_create_qp(pd, &datagram)) == EOPNOTSUPP);
	CHECK(refusal(ibv_create_srq(pd, &srq)) == EOPNOTSUPP);
	CHECK(refusal(ibv_create_ah(pd, &ah)) == EOPNOTSUPP);
	CHECK(refusal(ibv_alloc_mw(pd, IBV_MW_TYPE_1)) == EOPNOTSUPP);
	CHECK(refusal(ibv_reg_mr(pd, client.memory.data(), 1, IBV_ACCESS_ON_DEMAND)) == EOPNOTSUPP);
	CHECK(refusal(ibv_qp_to_qp_ex(client.qp.get())) == EOPNOTSUPP);
	CHECK(ibv_query_ece(client.qp.get(), &ece) == EOPNOTSUPP);
	CHECK(ibv_attach_mcast(client.qp.get(), &ah.grh.dgid, 0) == EOPNOTSUPP);
	CHECK(refusal(ibv_import_pd(pd->context, 0)) == EOPNOTSUPP);
	CHECK(refusal(ibv_reg_dmabuf_mr(pd, 0, page, 0, 0, 0)) == EOPNOTSUPP);
	CHECK(ibv_rereg_mr(client.mr.get(), IBV_REREG_MR_CHANGE_PD, pd, nullptr, 0, 0) ==
	      IBV_REREG_MR_ERR_INPUT);
	CHECK(ibv_resize_cq(client.cq.get(), 1000) == EOPNOTSUPP);
	CHECK(ibv_query_qp_data_in_order(client.qp.get(), IBV_WR_RDMA_WRITE, 0) == 0);
	CHECK(client.move_to(IBV_QPS_RESET) == EOPNOTSUPP);
}

TEST_CASE_METHOD(VerbsPair, "verbs: vendors' libraries do the device no harm", "[rdma-core]")
{
	auto *context = client.context.get();

	CHECK(vendor_call<int>("libefa.so.1", "efadv_query_device", context) == EOPNOTSUPP);
	CHECK(refusal(vendor_call<void *>("libefa.so.1", "efadv_create_qp_ex", context)) ==
	      EOPNOTSUPP);
	CHECK(refusal(vendor_call<void *>("libefa.so.1", "efadv_create_cq", context)) ==
	      EOPNOTSUPP);
	CHECK(!vendor_call<bool>("libmlx5.so.1", "mlx5dv_is_supported", context->device));
	CHECK(!vendor_call<void *>("libmlx5.so.1", "mlx5dv_open_device", context->device));
	CHECK(vendor_call<int>("libmlx5.so.1", "mlx5dv_query_device", context) == EOPNOTSUPP);

	// These two write to their own part of any context.
	std::array<std::uintptr_t, 4> allocators{1, 1, 1, 1};
	using SetAttribute = int(ibv_context *, int, void *);
	CHECK(original<SetAttribute>("libmlx4.so.1", "mlx4dv_set_context_attr")(context, 1,
										&allocators) == 0);
	CHECK(original<SetAttribute>("libmana.so.1", "manadv_set_context_attr")(context, 0,
										&allocators) == 0);

	REQUIRE(client.post(write) == 0);
	CHECK(client.next().status == IBV_WC_SUCCESS);
	CHECK(same(client.memory, server.memory));
}

// A function that a later libibverbs adds reaches our objects just as these originals do.
TEST_CASE_METHOD(VerbsPair, "verbs: libibverbs refuses the calls that are not replaced",
		 "[rdma-core]")
{
	auto *context = client.context.get();
	auto *pd = client.pd.get();
	auto *qp = client.qp.get();
	ibv_device_attr device{};
	ibv_qp_attr attr{};
	auto init = client.init();
	ibv_gid gid{};
	__be16 pkey = 0;

	CHECK(refusal(ORIGINAL(ibv_open_device)(context->device)) == EOPNOTSUPP);
	CHECK(ORIGINAL(ibv_get_device_guid)(context->device) == 0);
	CHECK(ORIGINAL(ibv_get_device_index)(context->device) == -1);
	CHECK(ORIGINAL(ibv_query_device)(context, &device) == EOPNOTSUPP);
	CHECK(ORIGINAL(ibv_query_gid)(context, 1, 0, &gid) == -1);
	CHECK(ORIGINAL(ibv_query_pkey)(context, 1, 0, &pkey) == -1);
	CHECK(refusal(ORIGINAL(ibv_alloc_pd)(context)) == EOPNOTSUPP);
	CHECK(refusal(ORIGINAL(ibv_create_cq)(context, 1, nullptr, nullptr, 0)) == EOPNOTSUPP);
	CHECK(refusal(ORIGINAL(ibv_reg_mr_iova2)(pd, &gid, 1, 0, 0)) == EOPNOTSUPP);
	CHECK(refusal(ORIGINAL(ibv_create_qp)(pd, &init)) == EOPNOTSUPP);
	CHECK(ORIGINAL(ibv_query_qp)(qp, &attr, 0, &init) == EOPNOTSUPP);
	CHECK(ORIGINAL(ibv_qp_to_qp_ex)(qp) == nullptr);
	CHECK(ORIGINAL(ibv_resize_cq)(client.cq.get(), 1) == EOPNOTSUPP);
	CHECK(ORIGINAL(ibv_dereg_mr)(client.mr.get()) == EOPNOTSUPP);
	ORIGINAL(ibv_free_device_list)(made(ibv_get_device_list(nullptr)));

	REQUIRE(client.post(write) == 0);
	CHECK(client.next().status == IBV_WC_SUCCESS);
	CHECK(same(client.memory, server.memory));
}

TEST_CASE("verbs: librdmacm is not offered the device", "[rdma-core]")
{
	const Host host{"h0"};
	int count = 0;
	auto **const contexts =
		original<ibv_context **(int *)>("librdmacm.so.1", "rdma_get_devices")(&count);

	CHECK(std::none_of(contexts, contexts + count, [&](const ibv_context *context) {
		return context->device == host.context->device;
	}));
}

TEST_CASE_METHOD(VerbsPair, "verbs: ibv_reg_mr_ex registers memory by its address", "[rdma-core]")
{
	// As rdma-core 65 has struct ibv_mr_init_attr and its mask.
	enum : std::uint64_t { has_iova = 1, has_addr = 2, has_fd = 4, has_dmah = 16 };
	struct {
		std::size_t length;
		int access;
		std::uint64_t comp_mask;
		std::uint64_t iova;
		void *addr;
	} attr{16 * page, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE, has_addr, 0x5000,
	       server.memory.data()};
	auto *const reg_mr_ex = reinterpret_cast<ibv_mr *(*)(ibv_pd *, void *)>(
		dlsym(RTLD_DEFAULT, "ibv_reg_mr_ex"));
	REQUIRE(reg_mr_ex);

	if (GENERATE(false, true)) {
		attr.comp_mask |= has_iova;
		write.wr.rdma.remote_addr = attr.iova;
	}
	const Owned<ibv_mr, ibv_dereg_mr> mr{made(reg_mr_ex(server.pd.get(), &attr))};
	write.wr.rdma.rkey = mr->rkey;
	REQUIRE(client.post(write) == 0);
	CHECK(client.next().status == IBV_WC_SUCCESS);
	CHECK(same(client.memory, server.memory));

	for (const auto mask : {has_fd | has_iova, has_addr | has_dmah}) {
		attr.comp_mask = mask;
		CHECK(refusal(reg_mr_ex(server.pd.get(), &attr)) == EOPNOTSUPP);
	}
}

TEST_CASE("verbs: states follow in order and what is in use cannot be destroyed")
{
	const VerbsEnd end{"h0"};
	auto path = end.path_to(end.qp->qp_num);

	CHECK(end.move_to(IBV_QPS_RTR, path, rtr_mask) == EINVAL);
	REQUIRE(end.move_to(IBV_QPS_INIT) == 0);
	CHECK(end.move_to(IBV_QPS_RTR, path, rtr_mask & ~IBV_QP_RQ_PSN) == EINVAL);
	CHECK(end.move_to(IBV_QPS_RTS, path, rts_mask) == EINVAL);
	path.ah_attr.grh.sgid_index = 1;
	CHECK(end.move_to(IBV_QPS_RTR, path, rtr_mask) == EINVAL);
	CHECK(end.state() == IBV_QPS_INIT);

	CHECK(ibv_dealloc_pd(end.pd.get()) == EBUSY);
	CHECK(ibv_destroy_cq(end.cq.get()) == EBUSY);
	CHECK(ibv_destroy_comp_channel(end.channel.get()) == EBUSY);
}

TEST_CASE_METHOD(VerbsPair, "verbs: a silent peer exceeds the retry count")
{
	ibv_qp_attr attr{};
	attr.timeout = 12;
	attr.retry_cnt = 3;
	REQUIRE(client.move_to(IBV_QPS_RTS, attr, IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT) == 0);
	server.qp.reset();

	const auto start = std::chrono::steady_clock::now();
	REQUIRE(client.post(write) == 0);
	CHECK(client.next().status == IBV_WC_RETRY_EXC_ERR);
	CHECK(std::chrono::steady_clock::now() - start >= 4 * (4096ns * 4096));
	CHECK(client.state() == IBV_QPS_ERR);

	ibv_async_event event{};
	REQUIRE(ibv_get_async_event(client.context.get(), &event) == 0);
	CHECK((event.element.qp == client.qp.get() && event.event_type == IBV_EVENT_QP_FATAL));
	ibv_ack_async_event(&event);
}

TEST_CASE_METHOD(VerbsPair, "verbs: moving to the error state flushes and raises no event")
{
	ibv_recv_wr receive{.wr_id = 5, .next = nullptr, .sg_list = nullptr, .num_sge = 0};
	ibv_recv_wr *bad = nullptr;
	REQUIRE(ibv_post_recv(client.qp.get(), &receive, &bad) == 0);
	REQUIRE(client.move_to(IBV_QPS_ERR) == 0);

	const auto wc = client.next();
	CHECK((wc.wr_id == 5 && wc.status == IBV_WC_WR_FLUSH_ERR));
	REQUIRE(client.post(write) == 0);
	CHECK(client.next().status == IBV_WC_WR_FLUSH_ERR);

	ibv_async_event event{};
	check(fcntl(client.context->async_fd, F_SETFL, O_NONBLOCK), "fcntl");
	CHECK(error_in(ibv_get_async_event(client.context.get(), &event)) == EAGAIN);
}

TEST_CASE("verbs: a thread that waits for an event can be cancelled")
{
	const VerbsEnd end{"h0"};
	ibv_async_event event{};
	ibv_cq *cq = nullptr;
	void *context = nullptr;

	CHECK(cancellable([&] { ibv_get_cq_event(end.channel.get(), &cq, &context); }));
	CHECK(cancellable([&] { ibv_get_async_event(end.context.get(), &event); }));
}

TEST_CASE("verbs: only a signal without SA_RESTART ends the wait for an event")
{
	const VerbsEnd end{"h0"};
	const bool restarts = GENERATE(false, true);
	ibv_recv_wr receive{};
	ibv_recv_wr *bad = nullptr;
	REQUIRE(end.move_to(IBV_QPS_INIT) == 0);
	REQUIRE(ibv_post_recv(end.qp.get(), &receive, &bad) == 0);
	REQUIRE(ibv_req_notify_cq(end.cq.get(), 0) == 0);

	// Catch has handlers of its own, which the child does without.
	const pid_t child = check(fork(), "fork");
	if (child == 0) {
		struct sigaction action {};
		ibv_cq *cq = nullptr;
		void *context = nullptr;

		for (int number = 1; number < NSIG; ++number)
			std::signal(number, SIG_DFL);
		action.sa_handler = [](int) {};
		action.sa_flags = restarts ? SA_RESTART : 0;
		sigaction(SIGALRM, &action, nullptr);
		ualarm(10'000, 10'000);
		_exit(error_in(ibv_get_cq_event(end.channel.get(), &cq, &context)));
	}

	int status = 0;
	sleep(1);
	CHECK(end.move_to(IBV_QPS_ERR) == 0);
	REQUIRE(waitpid(child, &status, 0) == child);
	CHECK(status == W_EXITCODE(restarts ? 0 : EINTR, 0));
}
