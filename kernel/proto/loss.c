// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Decides which packets are lost.
 *
 * Sprayed packets are reordered all the time, so a hole in a SACK proves nothing. As in
 * RACK (RFC 8985), a packet is lost once a packet sent later has arrived and it is
 * itself older than the round trip plus a reordering window. If nothing arrives, nothing
 * is declared lost. The requester then sends a reliability probe, and the answer to that
 * probe counts as the later arrival.
 */

#include <linux/minmax.h>

#include "proto/sender.h"

#define MRC_BUDGET_MIN		8U
#define MRC_STALL_MAX_NS	200000000ULL	/* TCP's shortest timeout */
#define MRC_REORDER_LOSSES	32	/* a true loss takes 1/32 off reorder_ns */

/* Whether a reply with this EV and rtx bit answers the latest copy of @packet. The
 * specification leaves open which half of the EV is the UDP port.
 */
bool mrc_packet_is_echoed(const struct mrc_packet *packet, u32 entropy, bool rtx)
{
	return rtx == (packet->tries > 1) &&
	       (entropy == packet->entropy || (entropy << 16 | entropy >> 16) == packet->entropy ||
		entropy == (packet->entropy & 0xffff));
}

static bool mrc_packet_is_overtaken(const struct mrc_path_set *set, const struct mrc_packet *packet)
{
	return packet->path != MRC_PATH_NONE &&
	       set->paths[packet->path].written_ns > packet->sent_ns;
}

/* Transmit queues follow the processor. Until a later packet from its processor has arrived,
 * a packet may still be queued there.
 */
static bool mrc_packet_left_host(const struct mrc_sender *sender, const struct mrc_packet *packet)
{
	return sender->lane_ns[packet->lane] >= packet->sent_ns;
}

/* One path seldom reorders its own packets. Nor does a deep queue that all of a plane's
 * paths share, and one that only some share shows in the deviation.
 */
static bool mrc_loss_is_likely(const struct mrc_sender *sender, const struct mrc_packet *packet)
{
	const struct mrc_path_set *set = &sender->paths;
	bool deep = set->planes[packet->plane].rtt.srtt_ns > 2 * set->base_rtt_ns;

	return packet->tries == 1 &&
	       (mrc_packet_is_overtaken(set, packet) ||
		(deep && !set->reorder_ns && mrc_packet_left_host(sender, packet)));
}

/* Doubtful losses come out of a budget, which starts small and doubles in each period.
 * Returns whether the budget had room for one more.
 */
static bool mrc_loss_spend_budget(struct mrc_path_set *set, u64 period_ns, u64 now)
{
	if (now >= set->budget_end_ns) {
		bool recent = now - set->budget_end_ns < period_ns;

		set->budget = max(recent ? 2 * set->budget_used : 0, MRC_BUDGET_MIN);
		set->budget_used = 0;
		set->budget_end_ns = now + period_ns;
	}
	if (set->budget_used >= set->budget)
		return false;

	set->budget_used++;
	return true;
}

/* How long a processor stalls has nothing to do with the round trip. So for a packet that may
 * not have left, the period grows with its age.
 */
static bool mrc_loss_may_declare(struct mrc_sender *sender, const struct mrc_packet *packet,
				 u64 now)
{
	struct mrc_path_set *set = &sender->paths;
	u64 period_ns = mrc_path_set_timeout_ns(set);

	if (!mrc_packet_left_host(sender, packet))
		period_ns = max(period_ns, min(now - packet->sent_ns, MRC_STALL_MAX_NS));
	else if (!set->reorders || !mrc_packet_is_overtaken(set, packet))
		return true;

	return mrc_loss_spend_budget(set, period_ns, now);
}

/**
 * mrc_loss_check() - decide whether a packet in flight is lost
 * @sender: its sender
 * @packet: the packet; check those of each plane in the order sent
 * @min_age_ns: a retransmission timeout that must have expired too, or 0
 * @now: the time
 * @next_ns: lowered to the time at which the verdict may change without feedback
 *
 * Return: the verdict. After %MRC_VERDICT_LOST, call mrc_loss_declare().
 */
enum mrc_loss_verdict mrc_loss_check(struct mrc_sender *sender, const struct mrc_packet *packet,
				     u64 min_age_ns, u64 now, u64 *next_ns)
{
	struct mrc_path_set *set = &sender->paths;
	u64 due_ns, sent_ns = packet->sent_ns;

	if (sent_ns >= set->written_ns)
		return MRC_VERDICT_WAIT_ALL;

	if (sent_ns + min_age_ns > now) {
		*next_ns = min(*next_ns, sent_ns + min_age_ns);
		return MRC_VERDICT_WAIT;
	}

	due_ns = sent_ns +
		 mrc_path_set_loss_age_ns(set, packet->plane, mrc_loss_is_likely(sender, packet));
	if (due_ns <= now && !mrc_loss_may_declare(sender, packet, now))
		due_ns = set->budget_end_ns;
	if (due_ns <= now)
		return MRC_VERDICT_LOST;

	*next_ns = min(*next_ns, due_ns);
	return MRC_VERDICT_WAIT_ALL;
}

/* Takes @packet out of flight, and charges its loss to whatever @why blames: the path, the
 * congestion window, or neither. A plane that lags has its own limit, so its losses leave
 * the shared window alone.
 */
void mrc_loss_declare(struct mrc_sender *sender, struct mrc_packet *packet, enum mrc_loss why,
		      u64 now)
{
	struct mrc_path_set *set = &sender->paths;

	mrc_sender_remove(sender, packet);
	packet->loss = why;
	packet->overtaken = mrc_packet_is_overtaken(set, packet);

	switch (why) {
	case MRC_LOSS_UNSENT:
		/* At 1, the first copy would be credited with this one's time and path. */
		packet->tries -= packet->tries != 2;
		break;
	case MRC_LOSS_LOCAL:
	case MRC_LOSS_REFUSED:
		break;
	case MRC_LOSS_UNANSWERED:
		/* The far queue pair may be gone. If a later copy arrives, it was not. */
		packet->timeouts = min(packet->timeouts + (packet->tries > 1), 15);
		packet->unblamed = true;
		if (packet->path != MRC_PATH_NONE)
			mrc_path_set_unanswered(set, packet->path, packet->size, packet->sent_ns,
						now);
		break;
	case MRC_LOSS_TRIMMED:
	case MRC_LOSS_TRIMMED_LAST:
		if (packet->path != MRC_PATH_NONE)
			mrc_path_set_trimmed(set, packet->path, packet->sent_ns);
		if (!set->planes[packet->plane].limit)
			mrc_nscc_on_trim(&sender->cc, packet->size, why == MRC_LOSS_TRIMMED_LAST,
					 packet->sent_ns, now);
		break;
	default:
		packet->timeouts = min(packet->timeouts + (why == MRC_LOSS_TIMEOUT), 15);
		if (packet->path != MRC_PATH_NONE)
			mrc_path_set_lost(set, packet->path, packet->size, packet->sent_ns, now);
		if (!set->planes[packet->plane].limit)
			mrc_nscc_on_loss(&sender->cc, packet->size, packet->sent_ns, now);
	}
}

static bool mrc_loss_was_spurious(const struct mrc_sender *sender, const struct mrc_packet *packet,
				  const struct mrc_header *sack, u64 now)
{
	/* A resend is reported by a single SACK, so a late report means that one was lost. */
	if (packet->loss)
		return packet->loss <= MRC_LOSS_UNANSWERED && (packet->tries == 1 || sack);
	if (packet->tries != 2)
		return false;

	/* The first copy arrived if the SACK says so, or if the resend cannot have yet. */
	return sack ? !sack->rtx : now - packet->sent_ns < sender->cc.base_rtt_ns / 2;
}

/* @packet has arrived, and @sack is the SACK that it triggered, or NULL. Returns whether
 * a copy that was declared lost had only been late. If so the loss budget is emptied,
 * and once in a round trip, reorder_ns = min(2 * reorder_ns + srtt / 2, 8 * srtt).
 */
bool mrc_loss_review(struct mrc_sender *sender, const struct mrc_packet *packet,
		     const struct mrc_header *sack, u64 now)
{
	struct mrc_path_set *set = &sender->paths;
	u64 srtt_ns = set->rtt.srtt_ns;

	if (!mrc_loss_was_spurious(sender, packet, sack, now)) {
		if (packet->unblamed) {
			mrc_path_set_count_loss(set);
			mrc_nscc_on_loss(&sender->cc, packet->size, packet->sent_ns, now);
		}
		if (packet->tries > 1)
			set->reorder_ns -= set->reorder_ns / MRC_REORDER_LOSSES;
		set->reorders &= set->reorder_ns > srtt_ns / 8;
		return false;
	}

	if (!packet->unblamed)
		mrc_nscc_on_late(&sender->cc);
	set->reorders |= packet->overtaken;
	set->budget = 0;
	set->budget_used = 0;
	if (now - set->reorder_changed_ns >= srtt_ns) {
		set->reorder_ns = min(2 * set->reorder_ns + srtt_ns / 2,
				      max(set->reorder_ns, 8 * srtt_ns));
		set->reorder_changed_ns = now;
	}
	return true;
}
