/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A device's counters, and the reasons for which it drops a packet. */
#ifndef _MRC_FABRIC_STATS_H
#define _MRC_FABRIC_STATS_H

#include <linux/skbuff.h>

struct mrc_dev;

/* The strings are ABI: netlink reports each counter under its name. */
#define MRC_COUNTERS(X)						\
	X(TX_WRITES,		"tx-writes")			\
	X(TX_WRITE_BYTES,	"tx-write-bytes")		\
	X(RX_WRITES,		"rx-writes")			\
	X(RX_WRITE_BYTES,	"rx-write-bytes")		\
	X(RX_OUT_OF_ORDER,	"rx-out-of-order")		\
	X(RX_DUPLICATES,	"rx-duplicates")		\
	X(RX_CONGESTED,		"rx-congested")			\
	X(RX_TRIMMED,		"rx-trimmed")			\
	X(RETRANSMITS,		"retransmits")			\
	X(LOST_FAST,		"lost-fast")			\
	X(LOST_TIMEOUT,		"lost-timeout")			\
	X(LOST_SPURIOUS,	"lost-spurious")		\
	X(TX_SACKS,		"tx-sacks")			\
	X(RX_SACKS,		"rx-sacks")			\
	X(TX_NACKS,		"tx-nacks")			\
	X(RX_NACKS,		"rx-nacks")			\
	X(TX_ACKS,		"tx-acks")			\
	X(RX_ACKS,		"rx-acks")			\
	X(TX_NAKS,		"tx-naks")			\
	X(RX_NAKS,		"rx-naks")			\
	X(TX_RELIABILITY_PROBES, "tx-reliability-probes")	\
	X(RX_RELIABILITY_PROBES, "rx-reliability-probes")	\
	X(TX_EV_PROBES,		"tx-ev-probes")			\
	X(RX_EV_PROBES,		"rx-ev-probes")			\
	X(TX_PORT_STATUS,	"tx-port-status")		\
	X(RX_PORT_STATUS,	"rx-port-status")		\
	X(TX_HANDSHAKES,	"tx-handshakes")		\
	X(RX_HANDSHAKES,	"rx-handshakes")		\
	X(RX_BACK_PRESSURE,	"rx-back-pressure")		\
	X(PATHS_SKIPPED,	"paths-skipped")		\
	X(PATHS_RETIRED,	"paths-retired")		\
	X(PATHS_REVIVED,	"paths-revived")		\
	X(PLANES_RETIRED,	"planes-retired")		\
	X(QPS_CONNECTED,	"qps-connected")		\
	X(QPS_FAILED,		"qps-failed")			\
	X(TX_NO_MEMORY,		"tx-no-memory")

/* Each reason has a counter too, named "drop-" and the string. */
#define MRC_DROP_REASONS(X)					\
	X(BAD_ICRC,		"bad-icrc")			\
	X(BAD_HEADER,		"bad-header")			\
	X(BAD_PKEY,		"bad-pkey")			\
	X(NO_QP,		"no-qp")			\
	X(WRONG_PEER,		"wrong-peer")			\
	X(QP_NOT_READY,		"qp-not-ready")			\
	X(OUT_OF_WINDOW,	"out-of-window")		\
	X(STALE_FEEDBACK,	"stale-feedback")		\
	X(INVALID_REQUEST,	"invalid-request")		\
	X(ACCESS_DENIED,	"access-denied")		\
	X(NO_BUFFER,		"no-buffer")			\
	X(BAD_HANDSHAKE,	"bad-handshake")		\
	X(HANDSHAKE_BACKLOG,	"handshake-backlog")

#define MRC_COUNTER_ENUM(id, name)	MRC_STAT_##id,
#define MRC_DROP_ENUM(id, name)		MRC_DROP_##id,

enum mrc_counter { MRC_COUNTERS(MRC_COUNTER_ENUM) MRC_COUNTER_COUNT };
enum mrc_drop_reason { MRC_DROP_REASONS(MRC_DROP_ENUM) MRC_DROP_REASON_COUNT };

void mrc_stat_add(struct mrc_dev *mdev, enum mrc_counter counter, u32 amount);

static inline void mrc_stat_inc(struct mrc_dev *mdev, enum mrc_counter counter)
{
	mrc_stat_add(mdev, counter, 1);
}

/* Counts, traces and frees a packet. */
void mrc_packet_drop(struct mrc_dev *mdev, struct sk_buff *skb, enum mrc_drop_reason reason);

#endif /* _MRC_FABRIC_STATS_H */
