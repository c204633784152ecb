// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Completion queues and their channels.

#include "libmrc/objects.hpp"

using namespace mrc::api;

int mrc_create_comp_channel(mrc_context *mrc_ctx, mrc_comp_channel **channel)
{
	return error_of([&] {
		require(mrc_ctx && channel);
		auto made = std::make_unique<mrc_comp_channel>();
		made->verbs.reset(created(ibv_create_comp_channel(mrc_ctx->verbs.get())));
		*channel = mrc_ctx->adopt(std::move(made));
	});
}

int mrc_destroy_comp_channel(mrc_comp_channel *channel)
{
	return error_of([&] { destroy(channel); });
}

int mrc_get_comp_channel_fd(mrc_comp_channel *channel, int *fd)
{
	return status_of([&] {
		require(channel && fd);
		*fd = channel->verbs->fd;
	});
}

mrc_cq *mrc_create_cq(mrc_context *mrc_ctx, int cqe, void *cq_context, mrc_comp_channel *channel,
		      int comp_vector)
{
	return pointer_of([&] {
		require(mrc_ctx);
		auto cq = std::make_unique<mrc_cq>();
		cq->user_context = cq_context;
		cq->channel = hold(mrc_ctx, channel);
		cq->verbs.reset(created(ibv_create_cq(mrc_ctx->verbs.get(), cqe, cq.get(),
						      channel ? channel->verbs.get() : nullptr,
						      comp_vector)));
		return mrc_ctx->adopt(std::move(cq));
	});
}

int mrc_destroy_cq(mrc_cq *cq)
{
	return error_of([&] { destroy(cq); });
}

int mrc_poll_cq(mrc_cq *cq, int num_entries, ibv_wc *wc)
{
	if (cq && cq->verbs)
		return ibv_poll_cq(cq->verbs.get(), num_entries, wc);
	errno = EINVAL;
	return -1;
}

int mrc_req_notify_cq(mrc_cq *cq, int solicited_only)
{
	return cq && cq->verbs ? ibv_req_notify_cq(cq->verbs.get(), solicited_only)
			       : errno = EINVAL;
}

int mrc_get_cq_event(mrc_comp_channel *channel, mrc_cq **cq, void **cq_context)
{
	return status_of([&] {
		require(channel && cq && cq_context);
		ibv_cq *inner = nullptr;
		void *outer = nullptr;
		mrc::check(ibv_get_cq_event(channel->verbs.get(), &inner, &outer), "get an event");
		*cq = static_cast<mrc_cq *>(outer);
		*cq_context = (*cq)->user_context;
	});
}

void mrc_ack_cq_events(mrc_cq *cq, unsigned int nevents)
{
	if (cq && cq->verbs)
		ibv_ack_cq_events(cq->verbs.get(), nevents);
}
