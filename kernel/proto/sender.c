// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Counts the bytes in flight to one peer, and keeps its paths and its window in step. */

#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "proto/sender.h"

/* @size more nominal bytes are in flight on @plane. */
void mrc_sender_charge(struct mrc_sender *sender, u8 plane, u32 size, u64 now)
{
	mrc_nscc_on_send(&sender->cc, size, now);
	sender->paths.planes[plane].inflight += size;
	mrc_path_set_touch(&sender->paths, now);
}

/* A copy of @packet, of @size nominal bytes, is sent on @path. */
void mrc_sender_add(struct mrc_sender *sender, struct mrc_packet *packet, u16 path, u32 size,
		    u64 now)
{
	struct mrc_path_set *set = &sender->paths;

	packet->sent_ns = now;
	packet->path = path;
	packet->size = size;
	packet->plane = set->paths[path].plane;
	packet->tries = min(packet->tries + 1, 31);
	packet->loss = MRC_LOSS_NONE;
	mrc_sender_charge(sender, packet->plane, size, now);
}

/* Something that processor @lane sent at @sent_ns has left this host. */
static void mrc_sender_left(struct mrc_sender *sender, u8 lane, u64 sent_ns)
{
	sender->lane_ns[lane] = max(sender->lane_ns[lane], sent_ns);
}

/* The latest copy of @packet has arrived. @rtt_ns may be 0. */
void mrc_sender_delivered(struct mrc_sender *sender, const struct mrc_packet *packet, u64 rtt_ns)
{
	mrc_sender_left(sender, packet->lane, packet->sent_ns);
	mrc_path_set_delivered(&sender->paths, packet->path, packet->size, packet->sent_ns, rtt_ns);
}

/* So have @count more of its train, first copies all, which are in flight no longer. */
void mrc_sender_delivered_more(struct mrc_sender *sender, const struct mrc_packet *packet,
			       u32 count)
{
	mrc_sender_left(sender, packet->lane, packet->sent_ns + count);
	mrc_path_set_delivered_more(&sender->paths, packet->path, packet->sent_ns + count, count);
	sender->cc.inflight -= count * packet->size;
	sender->paths.planes[packet->plane].inflight -= count * packet->size;
}

/* So has a probe that followed the writes through their queues. */
void mrc_sender_followed(struct mrc_sender *sender, u16 path, u8 lane, u64 sent_ns, u64 rtt_ns)
{
	mrc_sender_left(sender, lane, sent_ns);
	mrc_path_set_followed(&sender->paths, path, sent_ns, rtt_ns);
}

/* @packet no longer counts as in flight, if it did. */
void mrc_sender_remove(struct mrc_sender *sender, const struct mrc_packet *packet)
{
	if (packet->loss)
		return;

	sender->cc.inflight -= packet->size;
	sender->paths.planes[packet->plane].inflight -= packet->size;
}

/* Acts on the responder's verdict on @path. Returns whether the path will miss a turn. */
bool mrc_sender_mark(struct mrc_sender *sender, u16 path, enum mrc_mark mark, u64 now)
{
	if (path == MRC_PATH_NONE)
		return false;

	if (mark == MRC_MARK_ALWAYS_SKIP)
		mrc_path_set_retire(&sender->paths, path, now);
	return mark == MRC_MARK_SKIP && mrc_path_set_skip(&sender->paths, path);
}

/* How long @packet waited in our own port, if that is a FIFO. */
static u64 mrc_sender_waited_ns(const struct mrc_sender *sender, const struct mrc_packet *packet)
{
	u32 rate_mbps = sender->paths.planes[packet->plane].rate_mbps;

	return rate_mbps ? div_u64(packet->behind * 1024 * 8000ULL, rate_mbps) : 0;
}

/* Whether @packet came back too soon to have waited for even half of what our port held. */
bool mrc_sender_overtook(const struct mrc_sender *sender, const struct mrc_packet *packet,
			 u64 rtt_ns)
{
	return sender->cc.measured && packet->behind &&
	       rtt_ns < sender->cc.base_rtt_ns + mrc_sender_waited_ns(sender, packet) / 2;
}

/* The round trip of a full packet that had not waited in our own port, from that of @packet.
 * Both corrections are estimates, so neither may lower the base round trip.
 */
u64 mrc_sender_fabric_rtt_ns(const struct mrc_sender *sender, const struct mrc_packet *packet,
			     u64 rtt_ns)
{
	u64 full_ns = mrc_path_set_full_rtt_ns(&sender->paths, packet->plane, packet->size, rtt_ns);
	u64 waited_ns = mrc_sender_waited_ns(sender, packet);
	u64 base_ns = sender->cc.measured ? sender->cc.base_rtt_ns : rtt_ns;

	if (rtt_ns <= base_ns)
		return min(full_ns, base_ns);
	return max(rtt_ns - min(waited_ns, rtt_ns), base_ns);
}

/* Call this after any event. Sends the probes that are due, and scales the window to the
 * planes that are usable. Returns when to call again.
 */
u64 mrc_sender_poll(struct mrc_sender *sender, mrc_path_probe_t *probe, u64 now)
{
	struct mrc_path_set *set = &sender->paths;
	struct mrc_nscc *cc = &sender->cc;

	set->base_rtt_ns = cc->base_rtt_ns;
	set->congested = cc->slow_rounds || cc->marked_rounds;
	if (cc->probe_wanted) {
		cc->probe_wanted = false;
		mrc_path_set_check(set, mrc_path_set_pick_reverse(set, 0), 0, now);
	}
	if (set->poll_wanted || now >= sender->poll_ns)
		sender->poll_ns = mrc_path_set_poll(set, probe, now);

	if (set->rate_mbps && set->rate_mbps != cc->rate_mbps)
		mrc_nscc_configure(cc, &cc->profile, set->mtu, set->rate_mbps,
				   hweight8(set->usable));
	return set->poll_wanted ? now : sender->poll_ns;
}
