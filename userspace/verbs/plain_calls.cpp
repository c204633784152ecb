// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The calls that libibverbs can answer for our objects too. They are here for the programs that
// open this library in its place, such as NCCL and MSCCL++, and look each call up by name.

#include "verbs/forward.hpp"

extern "C" {

const char *ibv_get_device_name(ibv_device *device)
{
	return REAL(ibv_get_device_name)(device);
}

int ibv_fork_init()
{
	return REAL(ibv_fork_init)();
}

void ibv_ack_async_event(ibv_async_event *event)
{
	REAL(ibv_ack_async_event)(event);
}

void ibv_ack_cq_events(ibv_cq *cq, unsigned nevents)
{
	REAL(ibv_ack_cq_events)(cq, nevents);
}

const char *ibv_event_type_str(ibv_event_type event)
{
	return REAL(ibv_event_type_str)(event);
}

const char *ibv_wc_status_str(ibv_wc_status status)
{
	return REAL(ibv_wc_status_str)(status);
}

ibv_mr *ibv_reg_dmabuf_mr(ibv_pd *pd, std::uint64_t offset, std::size_t length, std::uint64_t iova,
			  int fd, int access)
{
	return REAL(ibv_reg_dmabuf_mr)(pd, offset, length, iova, fd, access);
}

int ibv_query_ece(ibv_qp *qp, ibv_ece *ece)
{
	return REAL(ibv_query_ece)(qp, ece);
}

int ibv_set_ece(ibv_qp *qp, ibv_ece *ece)
{
	return REAL(ibv_set_ece)(qp, ece);
}
}
