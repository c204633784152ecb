// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The calls of libibverbs for what MRC lacks. It would look for a provider, and ours has none.

#include "verbs/context.hpp"
#include "verbs/forward.hpp"

using namespace mrc::verbs;

namespace {

// Libraries probe for these features, so no message is printed.
int unsupported()
{
	return errno = EOPNOTSUPP;
}

std::nullptr_t no_object()
{
	unsupported();
	return nullptr;
}

} // namespace

extern "C" {

ibv_srq *ibv_create_srq(ibv_pd *pd, ibv_srq_init_attr *srq_init_attr)
{
	return is_ours(pd) ? no_object() : REAL(ibv_create_srq)(pd, srq_init_attr);
}

ibv_ah *ibv_create_ah(ibv_pd *pd, ibv_ah_attr *attr)
{
	return is_ours(pd) ? no_object() : REAL(ibv_create_ah)(pd, attr);
}

ibv_ah *ibv_create_ah_from_wc(ibv_pd *pd, ibv_wc *wc, ibv_grh *grh, std::uint8_t port_num)
{
	return is_ours(pd) ? no_object() : REAL(ibv_create_ah_from_wc)(pd, wc, grh, port_num);
}

ibv_mr *ibv_reg_dmabuf_mr(ibv_pd *pd, std::uint64_t offset, std::size_t length, std::uint64_t iova,
			  int fd, int access)
{
	if (is_ours(pd))
		return no_object();
	return REAL(ibv_reg_dmabuf_mr)(pd, offset, length, iova, fd, access);
}

int ibv_rereg_mr(ibv_mr *mr, int flags, ibv_pd *pd, void *addr, std::size_t length, int access)
{
	if (!is_ours(mr))
		return REAL(ibv_rereg_mr)(mr, flags, pd, addr, length, access);
	unsupported();
	return IBV_REREG_MR_ERR_INPUT;
}

ibv_pd *ibv_import_pd(ibv_context *context, std::uint32_t pd_handle)
{
	return device_of(context) ? no_object() : REAL(ibv_import_pd)(context, pd_handle);
}

ibv_mr *ibv_import_mr(ibv_pd *pd, std::uint32_t mr_handle)
{
	return is_ours(pd) ? no_object() : REAL(ibv_import_mr)(pd, mr_handle);
}

ibv_dm *ibv_import_dm(ibv_context *context, std::uint32_t dm_handle)
{
	return device_of(context) ? no_object() : REAL(ibv_import_dm)(context, dm_handle);
}

int ibv_resize_cq(ibv_cq *cq, int cqe)
{
	if (!is_ours(cq))
		return REAL(ibv_resize_cq)(cq, cqe);
	return cqe > 0 && cqe <= cq->cqe ? 0 : unsupported();
}

ibv_qp_ex *ibv_qp_to_qp_ex(ibv_qp *qp)
{
	return is_ours(qp) ? no_object() : REAL(ibv_qp_to_qp_ex)(qp);
}

// Packets are placed as they come, so the last byte of a message says nothing of the others.
int ibv_query_qp_data_in_order(ibv_qp *qp, ibv_wr_opcode op, std::uint32_t flags)
{
	return is_ours(qp) ? 0 : REAL(ibv_query_qp_data_in_order)(qp, op, flags);
}

int ibv_attach_mcast(ibv_qp *qp, const ibv_gid *gid, std::uint16_t lid)
{
	return is_ours(qp) ? unsupported() : REAL(ibv_attach_mcast)(qp, gid, lid);
}

int ibv_detach_mcast(ibv_qp *qp, const ibv_gid *gid, std::uint16_t lid)
{
	return is_ours(qp) ? unsupported() : REAL(ibv_detach_mcast)(qp, gid, lid);
}

int ibv_set_ece(ibv_qp *qp, ibv_ece *ece)
{
	return is_ours(qp) ? unsupported() : REAL(ibv_set_ece)(qp, ece);
}

int ibv_query_ece(ibv_qp *qp, ibv_ece *ece)
{
	return is_ours(qp) ? unsupported() : REAL(ibv_query_ece)(qp, ece);
}
}
