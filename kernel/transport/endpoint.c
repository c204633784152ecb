// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Receives the endpoint operations on queue pair 2: EV probes and port status updates. */

#include <net/ipv6.h>

#include "fabric/stats.h"
#include "transport/peer_table.h"

#define MRC_STATUS_INTERVAL_NS	(10 * NSEC_PER_MSEC)
#define MRC_STATUS_BURST	4096	/* 512 changes, each announced on eight planes */

/* Updates may be lost or reordered, so one is only a hint: a plane reported down is
 * retired, and only probes revive it.
 */
static void mrc_endpoint_port_status(struct mrc_peer *peer, u32 port_mask)
{
	u8 plane;

	for (plane = 0; plane < MRC_MAX_PLANES; plane++) {
		if (port_mask & BIT(plane))
			mrc_path_set_reprobe(&peer->sender.paths, plane);
		else
			mrc_path_set_retire_plane(&peer->sender.paths, plane, peer->now);
	}
}

/* An update can retire planes and set off hundreds of probes, and forging one takes only
 * the peer's address.
 */
static bool mrc_endpoint_allow_status(struct mrc_dev *mdev, const struct in6_addr *remote)
{
	struct mrc_peer *peer = mrc_peer_first(mdev, remote);

	return !peer || mrc_ratelimit_take(&peer->status_limit, 1, MRC_STATUS_BURST,
					   MRC_STATUS_INTERVAL_NS, ktime_get_ns());
}

static void mrc_endpoint_request(struct mrc_dev *mdev, const struct mrc_header *request,
				 const struct mrc_rx *rx)
{
	bool status = request->endpoint.op == MRC_ENDPOINT_PORT_STATUS;
	struct mrc_header hdr = {
		.opcode = MRC_OP_ENDPOINT_RESP,
		.dqp = MRC_QPN_ENDPOINT,
		.psn = request->psn & U16_MAX,
		.endpoint = {
			.op = request->endpoint.op,
			.timestamp = mrc_peer_probe_echo(request),
		},
	};
	struct mrc_peer *peer;
	bool answered = false;

	mrc_stat_inc(mdev, status ? MRC_STAT_RX_PORT_STATUS : MRC_STAT_RX_EV_PROBES);

	for (peer = mrc_peer_first(mdev, &rx->remote); peer; peer = mrc_peer_next(peer)) {
		spin_lock(&peer->lock);
		mrc_peer_refresh(peer);
		if (peer->mdev && status)
			mrc_endpoint_port_status(peer, request->endpoint.port_mask);

		if (peer->mdev && !answered && ipv6_addr_equal(&peer->dest.local, &rx->local)) {
			u16 path = mrc_path_set_pick_reverse(&peer->sender.paths, rx->plane);

			answered = path != MRC_PATH_NONE;
			mrc_peer_queue_control(peer, &hdr, path, 0);
		}
		spin_unlock(&peer->lock);

		if (status)
			mrc_peer_xmit(peer);
		else
			mrc_peer_xmit_control(peer);
	}

	if (!answered)
		mrc_packet_reply(mdev, mrc_control_packet(&hdr), rx, rx->plane, hdr.psn);
}

/* Returns whether some peer between the two addresses had sent the probe. */
static bool mrc_endpoint_probe_response(struct mrc_dev *mdev, const struct mrc_header *hdr,
					const struct mrc_rx *rx)
{
	struct mrc_peer *peer;

	for (peer = mrc_peer_first(mdev, &rx->remote); peer; peer = mrc_peer_next(peer)) {
		bool known;

		if (!ipv6_addr_equal(&peer->dest.local, &rx->local))
			continue;

		spin_lock(&peer->lock);
		mrc_peer_refresh(peer);
		known = peer->mdev && mrc_peer_probe_answered(peer, hdr);
		spin_unlock(&peer->lock);

		if (known) {
			mrc_peer_xmit(peer);
			return true;
		}
	}
	return false;
}

/* Consumes @skb. */
void mrc_endpoint_receive(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_header *hdr,
			  const struct mrc_rx *rx)
{
	bool status = hdr->endpoint.op == MRC_ENDPOINT_PORT_STATUS;
	bool request = hdr->opcode == MRC_OP_ENDPOINT_REQ;

	if (hdr->endpoint.op > MRC_ENDPOINT_EV_PROBE) {
		mrc_packet_drop(mdev, skb, MRC_DROP_BAD_HEADER);
	} else if (request && status && !mrc_endpoint_allow_status(mdev, &rx->remote)) {
		mrc_packet_drop(mdev, skb, MRC_DROP_RATE_LIMITED);
	} else if (request) {
		mrc_endpoint_request(mdev, hdr, rx);
		consume_skb(skb);
	} else if (status || mrc_endpoint_probe_response(mdev, hdr, rx)) {
		mrc_stat_inc(mdev, MRC_STAT_RX_PROBE_ANSWERS);
		consume_skb(skb);
	} else {
		mrc_packet_drop(mdev, skb, MRC_DROP_STALE_FEEDBACK);
	}
}
