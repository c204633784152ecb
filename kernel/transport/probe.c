// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The probes and port status updates that we send to a peer, and the probes' answers. */

#include <linux/log2.h>
#include <linux/random.h>

#include "fabric/stats.h"
#include "proto/overhead.h"
#include "transport/qp.h"

#define MRC_REPLIES_PER_CHECK	32
#define MRC_REVERSE_AGE		4	/* timeouts, before a reverse path is checked again */

/* Hosts that run this module recognise each other by their EV probes. These have a
 * signature in two fields that the specification leaves to the sender. Any other
 * implementation echoes the timestamp; we answer with the countersignature.
 */
#define MRC_SIGNATURE_VENDOR	0x4c
#define MRC_SIGNATURE		0x4d52
#define MRC_COUNTERSIGNATURE	0xb2ad
#define MRC_EXT_COUNTERSIGNED	\
	(MRC_EXT_EAGER_ACKS | MRC_EXT_FAST_RESENDS | MRC_EXT_LIMITS_QUERY | MRC_EXT_TRAINS | \
	 MRC_EXT_LONE_ACKS)

static const struct mrc_header mrc_ev_probe = {
	.opcode = MRC_OP_ENDPOINT_REQ,
	.dqp = MRC_QPN_ENDPOINT,
	.timestamp = { .value = MRC_SIGNATURE, .present = true, .private_units = true },
	.endpoint = { .op = MRC_ENDPOINT_EV_PROBE, .vendor_info = MRC_SIGNATURE_VENDOR },
};

/* The timestamp of our response to an endpoint request. */
u16 mrc_peer_probe_echo(const struct mrc_header *request)
{
	const struct mrc_timestamp *timestamp = &request->timestamp;

	if (request->endpoint.vendor_info == MRC_SIGNATURE_VENDOR && timestamp->present &&
	    timestamp->private_units && timestamp->value == MRC_SIGNATURE)
		return MRC_COUNTERSIGNATURE;
	return mrc_wire_echo(timestamp, 0);
}

/* @qp has become ready (@change is 1) or failed (-1). Padded probes follow its PMTU. */
void mrc_peer_count_qp(struct mrc_peer *peer, const struct mrc_qp *qp, int change)
{
	struct mrc_peer_probes *probes = &peer->probes;
	unsigned int i;

	probes->qps[ilog2(qp->local.pmtu / MRC_PMTU_MIN)] += change;
	for (i = 0; i < MRC_PMTUS; i++)
		if (probes->qps[i])
			probes->pmtu = MRC_PMTU_MIN << i;

	if (change > 0)
		probes->trimmable = qp->remote.caps & MRC_CAP_TRIM_NACK;
	peer->extensions |= qp->extensions & MRC_EXT_PADDED_PROBES;
}

static u16 mrc_peer_probe_id(struct mrc_peer *peer)
{
	return peer->probes.next_id++ & ~MRC_ENDPOINT_ID_FABRIC;
}

/* Records an EV probe or a reliability probe on @path, and returns its id. */
u16 mrc_peer_probe_start(struct mrc_peer *peer, u16 path, enum mrc_class class)
{
	u16 id = mrc_peer_probe_id(peer);

	peer->probes.slots[id % MRC_PROBE_SLOTS] = (struct mrc_probe_slot){
		.sent_ns = ++peer->now,
		.id = id,
		.path = path,
		.lane = mrc_this_lane(),
		.behind = class != MRC_CLASS_CONTROL,
	};
	return id;
}

/* Queues an EV probe, padded to the length of a write of @pmtu unless that is 0. */
static struct mrc_probe_slot *mrc_peer_queue_probe(struct mrc_peer *peer, u16 path,
						   enum mrc_class class, u32 pmtu)
{
	u32 len = pmtu ? MRC_WRITE_OVERHEAD + pmtu : MRC_HEADER_MAX;
	struct sk_buff *skb = mrc_packet_alloc(len);
	struct mrc_header hdr = mrc_ev_probe;
	struct mrc_probe_slot *slot;
	u32 built;

	mrc_stat_inc(peer->mdev, skb ? MRC_STAT_TX_EV_PROBES : MRC_STAT_TX_NO_MEMORY);
	if (!skb)
		return NULL;

	hdr.psn = mrc_peer_probe_start(peer, path, class);
	slot = &peer->probes.slots[hdr.psn % MRC_PROBE_SLOTS];
	slot->padded = pmtu;
	built = mrc_wire_build(__skb_put_zero(skb, len), &hdr);
	if (!pmtu)
		__skb_trim(skb, built);
	mrc_peer_queue(peer, skb, path, class);
	return slot;
}

/* The specification has EV probes in the control class alone. So to another implementation
 * one that should follow the writes is sent there, and is taken to have followed them.
 */
static void mrc_peer_probe(struct mrc_path_set *set, u16 path, u64 now)
{
	struct mrc_peer *peer = container_of(set, struct mrc_peer, sender.paths);
	bool behind = set->paths[path].probe_kind == MRC_PROBE_BEHIND;
	bool ours = peer->extensions & MRC_EXT_COUNTERSIGNED;
	struct mrc_probe_slot *slot;

	slot = mrc_peer_queue_probe(peer, path,
				    behind && ours ? MRC_CLASS_NO_TRIM : MRC_CLASS_CONTROL, 0);
	if (slot)
		slot->behind = behind;
}

/* A path that is out of use answers small probes, but its fault may be a small MTU or
 * the data's class. So the path is revived only once a probe like a write has crossed it. The
 * specification has no such probe: a peer that has never answered one gets the path back at
 * once, and is tried with a padded probe on some good path.
 */
static void mrc_peer_try_revival(struct mrc_peer *peer, const struct mrc_probe_slot *probe)
{
	struct mrc_path_set *set = &peer->sender.paths;
	enum mrc_class class = MRC_CLASS_NO_TRIM;
	u32 pmtu = peer->probes.pmtu;
	u16 path = probe->path;

	mrc_path_set_charge(set, path, peer->now);
	if (list_empty(&peer->qps))
		pmtu = min(pmtu, mrc_peer_pmtu(peer));

	if (!pmtu || !(peer->extensions & MRC_EXT_PADDED_PROBES)) {
		path = mrc_path_set_pick_flow(set, get_random_u32());
		mrc_path_set_revive(set, probe->path, probe->sent_ns, peer->now);
	} else if (peer->probes.trimmable && peer->extensions & MRC_EXT_COUNTERSIGNED) {
		class = MRC_CLASS_DATA;
	}
	if (pmtu && path != MRC_PATH_NONE)
		mrc_peer_queue_probe(peer, path, class, pmtu);
}

/* Takes in the answer to probe @id. Returns the probe's path, or -ENOENT. */
int mrc_peer_probe_finish(struct mrc_peer *peer, u16 id)
{
	struct mrc_probe_slot *slot = &peer->probes.slots[id % MRC_PROBE_SLOTS];
	struct mrc_sender *sender = &peer->sender;
	struct mrc_probe_slot probe = *slot;
	u64 rtt_ns = peer->now - probe.sent_ns;
	u8 plane;

	if (!probe.sent_ns || probe.id != id)
		return -ENOENT;

	slot->sent_ns = 0;
	if (probe.padded) {
		peer->extensions |= MRC_EXT_PADDED_PROBES;
		mrc_path_set_revive(&sender->paths, probe.path, probe.sent_ns, peer->now);
		return probe.path;
	}

	plane = sender->paths.paths[probe.path].plane;
	if (!probe.behind)
		mrc_nscc_on_probe(&sender->cc,
				  mrc_path_set_full_rtt_ns(&sender->paths, plane, 0, rtt_ns));
	else
		mrc_sender_followed(sender, probe.path, probe.lane, probe.sent_ns, rtt_ns);

	if (mrc_path_set_answered(&sender->paths, probe.path, probe.sent_ns, peer->now))
		mrc_peer_try_revival(peer, &probe);
	return probe.path;
}

/* Takes in the @response to an EV probe. Returns whether the probe was this peer's. */
bool mrc_peer_probe_answered(struct mrc_peer *peer, const struct mrc_header *response)
{
	if (mrc_peer_probe_finish(peer, response->psn) < 0)
		return false;

	if (response->endpoint.timestamp == MRC_COUNTERSIGNATURE)
		WRITE_ONCE(peer->extensions, peer->extensions | MRC_EXT_COUNTERSIGNED);
	else
		WRITE_ONCE(peer->extensions, peer->extensions & ~MRC_EXT_COUNTERSIGNED);
	return true;
}

/* Tells the peer, on every plane that has carrier, which planes those are. */
static void mrc_peer_announce(struct mrc_peer *peer)
{
	const struct mrc_path_set *set = &peer->sender.paths;
	struct mrc_header hdr = {
		.opcode = MRC_OP_ENDPOINT_REQ,
		.dqp = MRC_QPN_ENDPOINT,
		.endpoint = { .op = MRC_ENDPOINT_PORT_STATUS, .port_mask = set->up },
	};
	u8 plane;

	peer->announced = set->up;
	for (plane = 0; plane < MRC_MAX_PLANES; plane++) {
		u16 path = mrc_path_set_pick_any(set, plane, peer->probes.next_id);

		if (path == MRC_PATH_NONE)
			continue;

		hdr.psn = mrc_peer_probe_id(peer);
		mrc_peer_queue_control(peer, &hdr, path, 0);
		mrc_stat_inc(peer->mdev, MRC_STAT_TX_PORT_STATUS);
	}
}

/* Queues the port status updates and probes that are due. Returns when the next is. */
u64 mrc_peer_poll(struct mrc_peer *peer)
{
	if (peer->announced != peer->sender.paths.up)
		mrc_peer_announce(peer);
	mrc_peer_rouse(peer);
	return mrc_peer_relax(peer, mrc_sender_poll(&peer->sender, mrc_peer_probe, peer->now));
}

/* The path for a SACK, NACK or ACK. Nothing acknowledges those, so while they
 * flow, each plane's reverse path is probed in turn.
 */
u16 mrc_peer_reply_path(struct mrc_peer *peer, u8 plane)
{
	struct mrc_peer_probes *probes = &peer->probes;
	struct mrc_path_set *set = &peer->sender.paths;

	mrc_path_set_touch(set, peer->now);
	if (++probes->replies >= MRC_REPLIES_PER_CHECK &&
	    peer->now - probes->reverse_ns >= set->rtt.srtt_ns) {
		u8 next = (probes->reverse_plane + 1) % MRC_MAX_PLANES;
		u16 path = set->planes[next].reverse;

		if (path == MRC_PATH_NONE)
			path = mrc_path_set_pick_any(set, next, probes->next_id);
		mrc_path_set_check(set, path, MRC_REVERSE_AGE * mrc_peer_timeout_ns(peer),
				   peer->now);
		probes->reverse_plane = next;
		probes->reverse_ns = peer->now;
		probes->replies = 0;
	}
	return mrc_path_set_pick_reverse(set, plane);
}
