/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The transport's tracepoints. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM mrc

#if !defined(_MRC_TRANSPORT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _MRC_TRANSPORT_TRACE_H

#include <linux/tracepoint.h>

#include "transport/qp.h"

TRACE_DEFINE_ENUM(MRC_LOSS_OVERTAKEN);
TRACE_DEFINE_ENUM(MRC_LOSS_TIMEOUT);
TRACE_DEFINE_ENUM(MRC_LOSS_TRIMMED);
TRACE_DEFINE_ENUM(MRC_LOSS_TRIMMED_LAST);
TRACE_DEFINE_ENUM(MRC_LOSS_REFUSED);
TRACE_DEFINE_ENUM(MRC_LOSS_UNANSWERED);

TRACE_EVENT(mrc_loss,
	    TP_PROTO(const struct mrc_sent *sent, enum mrc_loss why, u64 now),
	    TP_ARGS(sent, why, now),
	    TP_STRUCT__entry(__field(u64, age_ns)
			     __field(u32, qpn)
			     __field(u32, psn)
			     __field(u32, entropy)
			     __field(u8, plane)
			     __field(u8, tries)
			     __field(u8, why)),
	    TP_fast_assign(__entry->age_ns = now - sent->packet.sent_ns;
			   __entry->qpn = sent->qp->local.qpn;
			   __entry->psn = sent->packet.psn & MRC_PSN_MASK;
			   __entry->entropy = sent->packet.entropy;
			   __entry->plane = sent->packet.plane;
			   __entry->tries = sent->packet.tries;
			   __entry->why = why;),
	    TP_printk("qpn=%u psn=%u plane=%u ev=%#x tries=%u age_ns=%llu reason=%s",
		      __entry->qpn, __entry->psn, __entry->plane, __entry->entropy,
		      __entry->tries, __entry->age_ns,
		      __print_symbolic(__entry->why,
				       { MRC_LOSS_OVERTAKEN, "overtaken" },
				       { MRC_LOSS_TIMEOUT, "timeout" },
				       { MRC_LOSS_TRIMMED, "trimmed" },
				       { MRC_LOSS_TRIMMED_LAST, "trimmed" },
				       { MRC_LOSS_REFUSED, "refused" },
				       { MRC_LOSS_UNANSWERED, "unanswered" })));

TRACE_EVENT(mrc_window,
	    TP_PROTO(const struct mrc_peer *peer, const struct mrc_nscc_feedback *ack),
	    TP_ARGS(peer, ack),
	    TP_STRUCT__entry(__field_struct(struct in6_addr, remote)
			     __field(u64, rtt_ns)
			     __field(u32, base_rtt_ns)
			     __field(u32, cwnd)
			     __field(u32, inflight)
			     __field(bool, marked)),
	    TP_fast_assign(__entry->remote = peer->dest.remote;
			   __entry->rtt_ns = ack->rtt_ns;
			   __entry->base_rtt_ns = peer->sender.cc.base_rtt_ns;
			   __entry->cwnd = peer->sender.cc.cwnd;
			   __entry->inflight = peer->sender.cc.inflight;
			   __entry->marked = ack->marked;),
	    TP_printk("peer=%pI6c cwnd=%u inflight=%u rtt_ns=%llu base_rtt_ns=%u marked=%d",
		      &__entry->remote, __entry->cwnd, __entry->inflight, __entry->rtt_ns,
		      __entry->base_rtt_ns, __entry->marked));

TRACE_EVENT(mrc_path_state,
	    TP_PROTO(const struct mrc_peer *peer, u16 index),
	    TP_ARGS(peer, index),
	    TP_STRUCT__entry(__field_struct(struct in6_addr, remote)
			     __field(u32, entropy)
			     __field(u8, plane)
			     __field(u8, flaps)
			     __field(bool, good)),
	    TP_fast_assign(__entry->remote = peer->dest.remote;
			   __entry->entropy = peer->list->paths[index].entropy;
			   __entry->plane = peer->sender.paths.paths[index].plane;
			   __entry->flaps = peer->sender.paths.paths[index].flaps;
			   __entry->good = mrc_path_is_good(&peer->sender.paths.paths[index]);),
	    TP_printk("peer=%pI6c plane=%u ev=%#x flaps=%u %s", &__entry->remote, __entry->plane,
		      __entry->entropy, __entry->flaps, __entry->good ? "revived" : "retired"));

TRACE_EVENT(mrc_qp_state,
	    TP_PROTO(const struct mrc_qp *qp),
	    TP_ARGS(qp),
	    TP_STRUCT__entry(__field_struct(struct in6_addr, remote)
			     __field(u32, qpn)
			     __field(int, error)),
	    TP_fast_assign(__entry->remote = qp->remote.addr;
			   __entry->qpn = qp->local.qpn;
			   __entry->error = qp->error;),
	    TP_printk("qpn=%u peer=%pI6c %s error=%d", __entry->qpn, &__entry->remote,
		      __entry->error ? "ended" : "ready", __entry->error));

#endif /* _MRC_TRANSPORT_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH transport
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
