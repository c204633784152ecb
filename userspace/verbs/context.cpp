// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "verbs/context.hpp"

#include "verbs/cq.hpp"
#include "verbs/qp.hpp"

#include <cstdio>
#include <set>

namespace mrc::verbs {
namespace {

Access to_access(unsigned access)
{
	// Programs ask for Read and atomics out of habit. Granting them gives a peer nothing.
	constexpr unsigned known = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
				   IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC |
				   IBV_ACCESS_MW_BIND | IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB |
				   IBV_ACCESS_OPTIONAL_RANGE;

	require(!(access & ~known), EOPNOTSUPP);
	if (!(access & IBV_ACCESS_REMOTE_WRITE))
		return Access::local;
	require(access & IBV_ACCESS_LOCAL_WRITE);
	return Access::remote_write;
}

} // namespace

// A device is listed only if there is a blank context.
Context::Context(ibv_device *opened) : ProviderContext{*blank_context()}
{
	device = opened;
	async_fd = failures.fd();
	num_comp_vectors = 1;

	ops.poll_cq = [](ibv_cq *cq, int count, ibv_wc *wc) {
		int found = -1;
		error_of([&] { found = static_cast<Cq *>(cq)->poll(count, wc); });
		return found;
	};
	ops.req_notify_cq = [](ibv_cq *cq, int /*solicited_only*/) {
		return error_of([&] { static_cast<Cq *>(cq)->arm(); });
	};
	ops.post_send = [](ibv_qp *qp, ibv_send_wr *wr, ibv_send_wr **bad) {
		return static_cast<Qp *>(qp)->post_send(wr, bad);
	};
	ops.post_recv = [](ibv_qp *qp, ibv_recv_wr *wr, ibv_recv_wr **bad) {
		return static_cast<Qp *>(qp)->post_recv(wr, bad);
	};
}

ibv_async_event Context::next_event()
{
	ibv_async_event event{};
	event.element.qp = &failures.next([&](Qp &qp) {
		event.event_type = qp.report_failure();
		return true;
	});
	return event;
}

Mr::Mr(Pd &owner, void *start, std::size_t size, std::uint64_t iova, unsigned access)
	: ibv_mr{}, use_{owner.users}, region_{owner.domain,
					       {static_cast<std::byte *>(start), size},
					       to_access(access),
					       access & IBV_ACCESS_ZERO_BASED ? 0 : iova}
{
	context = owner.context;
	pd = &owner;
	addr = start;
	length = size;
	lkey = rkey = region_.key();
}

int refuse(const char *what) noexcept
{
	static std::mutex mutex;
	static std::set<const char *> said;

	error_of([&] {
		const std::lock_guard lock{mutex};
		if (said.insert(what).second)
			std::fprintf(stderr,
				     "libmrc-verbs: MRC has no %s, only RDMA Write and "
				     "Write-with-Immediate on RC queue pairs\n",
				     what);
	});
	return errno = EOPNOTSUPP;
}

} // namespace mrc::verbs
