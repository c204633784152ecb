// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A host's verbs device with registered memory, for the tests of both libraries.

#pragma once

#include "harness.hpp"

#include <infiniband/verbs.h>
#include <pthread.h>

namespace mrc::test {

template <typename Handle, auto Free>
using Owned = std::unique_ptr<Handle, Deleter<Free>>;

template <typename Handle>
Handle *made(Handle *handle)
{
	if (!handle)
		throw_errno("make an object");
	return handle;
}

// The errno of a call that returns null on failure, or 0.
inline int refusal(const void *handle)
{
	return handle ? 0 : errno;
}

// Whether pthread_cancel() ends a thread that is in `wait`, or on its way there.
template <typename Wait>
bool cancellable(Wait wait)
{
	const auto run = [](void *argument) -> void * {
		(*static_cast<Wait *>(argument))();
		return nullptr;
	};
	pthread_t thread{};
	void *result = nullptr;

	return pthread_create(&thread, nullptr, run, &wait) == 0 && pthread_cancel(thread) == 0 &&
	       pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED;
}

inline ibv_context *open_device(const std::string &name)
{
	const Owned<ibv_device *, ibv_free_device_list> list{made(ibv_get_device_list(nullptr))};
	for (auto **device = list.get(); *device; ++device)
		if (ibv_get_device_name(*device) == name)
			return made(ibv_open_device(*device));
	throw std::runtime_error{"no verbs device is called " + name + "; use mrc-run"};
}

// A device belongs to a namespace, so the thread must be in `name` to change a queue pair's state.
struct Host {
	static constexpr std::uint32_t psn = 0xfffffe;

	explicit Host(std::string host) : name{std::move(host)}, address{enter(name)} {}

	[[nodiscard]] ibv_sge slice(std::size_t offset, std::uint32_t length) const
	{
		return {reinterpret_cast<std::uintptr_t>(&memory[offset]), length, mr->lkey};
	}

	// A signalled write to the start of this host's memory.
	[[nodiscard]] ibv_send_wr write_from(ibv_sge &source) const
	{
		ibv_send_wr wr{};
		wr.sg_list = &source;
		wr.num_sge = 1;
		wr.opcode = IBV_WR_RDMA_WRITE;
		wr.send_flags = IBV_SEND_SIGNALED;
		wr.wr.rdma = {slice(0, 0).addr, mr->rkey};
		return wr;
	}

	// What a peer needs for RTR and RTS.
	[[nodiscard]] ibv_qp_attr path_to(std::uint32_t qpn) const
	{
		ibv_qp_attr attr{};
		attr.path_mtu = IBV_MTU_1024;
		attr.dest_qp_num = qpn;
		attr.rq_psn = attr.sq_psn = psn;
		attr.ah_attr.is_global = 1;
		attr.ah_attr.port_num = 1;
		std::ranges::copy(address.bytes(), attr.ah_attr.grh.dgid.raw);
		return attr;
	}

	std::string name;
	Address address;
	Memory memory{16 * page};
	Owned<ibv_context, ibv_close_device> context{open_device("mrc0")};
	Owned<ibv_pd, ibv_dealloc_pd> pd{made(ibv_alloc_pd(context.get()))};
	Owned<ibv_mr, ibv_dereg_mr> mr{made(ibv_reg_mr(
		pd.get(), memory.data(), memory.size(),
		IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_RELAXED_ORDERING))};
};

constexpr int rtr_mask =
	IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
constexpr int rts_mask = IBV_QP_STATE | IBV_QP_SQ_PSN;

} // namespace mrc::test
