// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Hints about a queue pair's traffic.

#include "libmrc/objects.hpp"

#include <cstring>

using namespace mrc::api;

namespace {

constexpr int all_members = MRC_QP_HINT_NUM_QPS_PER_PEER | MRC_QP_HINT_NUM_SEND_PEERS |
			    MRC_QP_HINT_NUM_REMOTE_RECV_PEERS | MRC_QP_HINT_VENDOR_CFG;

// Changes nothing if the result would be invalid.
void merge(mrc_qp_hint_attr &to, const mrc_qp_hint_attr &from, int mask)
{
	require(!(mask & ~all_members));

	auto merged = to;
	const auto copy = [&](int flag, int mrc_qp_hint_attr::*member) {
		if (mask & flag)
			require((merged.*member = from.*member) >= 0);
	};
	copy(MRC_QP_HINT_NUM_QPS_PER_PEER, &mrc_qp_hint_attr::num_qps_per_peer);
	copy(MRC_QP_HINT_NUM_SEND_PEERS, &mrc_qp_hint_attr::num_send_peers);
	copy(MRC_QP_HINT_NUM_REMOTE_RECV_PEERS, &mrc_qp_hint_attr::num_remote_recv_peers);
	if (mask & MRC_QP_HINT_VENDOR_CFG)
		std::memcpy(merged.vendor_cfg, from.vendor_cfg, sizeof(merged.vendor_cfg));
	to = merged;
}

} // namespace

mrc_qp_hint *mrc_create_qp_hint(mrc_context *mrc_ctx, mrc_qp_hint_init_attr *init_attr)
{
	return pointer_of([&] {
		require(mrc_ctx && init_attr);
		auto hint = std::make_unique<mrc_qp_hint>();
		merge(hint->attr, init_attr->attr, all_members);
		return mrc_ctx->adopt(std::move(hint));
	});
}

int mrc_destroy_qp_hint(mrc_qp_hint *qp_hint)
{
	return status_of([&] { destroy(qp_hint); });
}

int mrc_query_qp_hint(mrc_qp_hint *qp_hint, mrc_qp_hint_attr *qp_hint_attr, int qp_hint_attr_mask)
{
	return status_of([&] {
		require(qp_hint && qp_hint_attr);
		const std::lock_guard lock{qp_hint->context->mutex};
		merge(*qp_hint_attr, qp_hint->attr, qp_hint_attr_mask);
	});
}

int mrc_modify_qp_hint(mrc_qp_hint *qp_hint, mrc_qp_hint_attr *qp_hint_attr, int qp_hint_attr_mask)
{
	return status_of([&] {
		require(qp_hint && qp_hint_attr);
		const std::lock_guard lock{qp_hint->context->mutex};
		merge(qp_hint->attr, *qp_hint_attr, qp_hint_attr_mask);
	});
}
