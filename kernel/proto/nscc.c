// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* NSCC's response to each acknowledgment, trim and loss. sender.c subtracts a packet from
 * the bytes in flight before its arrival or loss is reported here.
 */

#include "proto/nscc_window.h"

#define NSCC_OVERFLOW_CUT	4	/* an overflow costs cwnd / 4 */
#define NSCC_MARKED_ROUNDS	4	/* for which an ECN mark shows that the queue has ECN */
#define NSCC_SLOW_DAMPING	8
#define NSCC_SLOW_PACKETS	12
#define NSCC_SETTLING_LOSS	16	/* losing 1/16 of a window ends the doubling */

static void mrc_nscc_average(struct mrc_nscc *cc, u32 delay_ns, u32 bytes)
{
	u64 weight = min(bytes, cc->cwnd);

	cc->avg_delay_ns = div_u64(weight * delay_ns + (cc->cwnd - weight) * cc->avg_delay_ns,
				   cc->cwnd);
}

static u64 mrc_nscc_period_ns(const struct mrc_nscc *cc)
{
	return (u64)mrc_nscc_unloaded_ns(cc) + cc->use.target_delay_ns;
}

/* Sets the window to what the last period delivered. Returns whether it acted.
 *
 * Delay counts only in a period with an ECN mark or a loss. Delay alone comes from a
 * processor that is slower than its links, and a small window would make that
 * processor alternate between sending and waiting.
 */
static bool mrc_nscc_quick_adapt(struct mrc_nscc *cc, bool marked, u32 delay_ns, u64 now)
{
	bool acted = marked && cc->qa.ignored < cc->qa.to_ignore;

	if (cc->use.disable_qa)
		return false;

	cc->qa.signalled |= marked;
	if (!acted && now >= cc->qa.end_ns) {
		/* After an idle spell the period says nothing about the network. */
		bool recent = now - cc->qa.end_ns <= mrc_nscc_period_ns(cc) + delay_ns;
		bool queued = cc->qa.signalled && delay_ns > cc->use.qa_threshold_ns;
		u32 gate = cc->use.max_cwnd >> cc->use.qa_gate;

		/* A small window delivers too few packets in a period to measure. */
		acted = recent && (cc->qa.armed || queued) && cc->qa.achieved < gate &&
			cc->cwnd > 2 * gate;
		if (acted) {
			mrc_nscc_lower(cc, cc->qa.achieved);
			cc->qa.to_ignore = cc->inflight;
			cc->qa.ignored = 0;
			cc->decreased_ns = now;
		}
		cc->qa.armed = false;
		cc->qa.signalled = false;
		cc->qa.achieved = 0;
		cc->qa.end_ns = now + mrc_nscc_period_ns(cc);
	}

	if (acted) {
		cc->increase = 0;
		cc->since_adjust = 0;
	}
	return acted;
}

static void mrc_nscc_back_pressure(struct mrc_nscc *cc, const struct mrc_nscc_feedback *ack)
{
	if (ack->penalty) {
		cc->saved_cwnd = cc->saved_cwnd ?: cc->cwnd;
		mrc_nscc_lower(cc, (s64)min(cc->cwnd, cc->inflight + ack->bytes) -
				   (s64)((u64)ack->penalty * ack->bytes / 128));
	} else if (ack->restore && cc->saved_cwnd) {
		mrc_nscc_set_cwnd(cc, cc->saved_cwnd);
		cc->saved_cwnd = 0;
	}
}

static bool mrc_nscc_is_slow(const struct mrc_nscc *cc, u32 delay_ns)
{
	return cc->slow_rounds && delay_ns >= cc->use.target_delay_ns / 4;
}

/* The increase for each round trip after an overflow: fi / 8 * clamp(packets, 3.5, 12) / 12.
 * Every packet added to a full queue costs one, so many small windows must add less than a
 * few large ones. The increase does not vanish, as it is what evens out the shares.
 */
static u64 mrc_nscc_slow_increase(const struct mrc_nscc *cc)
{
	u32 most = NSCC_SLOW_PACKETS * cc->mtu;

	return div_u64((u64)cc->use.fi * clamp(cc->cwnd, 7 * cc->mtu / 2, most),
		       NSCC_SLOW_DAMPING * most);
}

/* fi grows with the bdp, and relies on ECN to take back what many senders add. Without marks,
 * a sender adds what it sends in one target delay, so that all together add one such delay.
 */
static u64 mrc_nscc_fair_increase(const struct mrc_nscc *cc, u32 delay_ns)
{
	u64 share = div_u64((u64)cc->cwnd * cc->use.target_delay_ns,
			    mrc_nscc_unloaded_ns(cc) + delay_ns);

	if (cc->marked_rounds)
		return cc->use.fi;
	return min_t(u64, cc->use.fi, max_t(u64, share, NSCC_FAIR_PACKETS * cc->mtu));
}

static void mrc_nscc_increase(struct mrc_nscc *cc, u32 bytes, u32 delay_ns)
{
	u32 target = cc->use.target_delay_ns;

	cc->settled |= delay_ns >= target / 2;
	if (!cc->settled) {
		mrc_nscc_set_cwnd(cc, (s64)cc->cwnd + bytes);
		return;
	}
	if (mrc_nscc_is_slow(cc, delay_ns)) {
		cc->increase += mrc_nscc_slow_increase(cc) * bytes;
		return;
	}
	if (delay_ns >= target) {
		cc->increase += mrc_nscc_fair_increase(cc, delay_ns) * bytes;
		return;
	}

	cc->fast_bytes = delay_ns <= cc->use.base_rtt_ns / 12 ? cc->fast_bytes + bytes : 0;
	if (cc->fast_bytes > cc->cwnd) {
		u64 step = div_u64((u64)cc->use.fi_scale * bytes, MRC_NSCC_ONE);

		/* Fast increase then lasts for as long as there is no delay. */
		cc->fast_bytes += step;
		mrc_nscc_set_cwnd(cc, cc->cwnd + step);
		return;
	}

	cc->increase += div_u64((u64)cc->proportional * (target - delay_ns), target) * bytes;
}

/* Only a packet sent since the last decrease shows whether that was enough. */
static void mrc_nscc_decrease(struct mrc_nscc *cc, u32 rtt_ns, u64 now)
{
	u32 avg = cc->avg_delay_ns, target = cc->use.target_delay_ns;

	cc->fast_bytes = 0;
	if (avg <= target || now - cc->decreased_ns <= rtt_ns)
		return;

	mrc_nscc_lower(cc, div_u64((u64)cc->cwnd * mrc_nscc_keep(cc, avg, target), MRC_NSCC_ONE));
	cc->decreased_ns = now;
}

static void mrc_nscc_adjust(struct mrc_nscc *cc, bool held_back, u64 now)
{
	bool period = now - cc->adjusted_ns >= cc->use.adjust_period_ns;
	u64 step;

	if (!period && cc->since_adjust <= cc->use.adjust_bytes)
		return;

	step = div_u64(cc->increase, cc->cwnd);
	if (period) {
		step += held_back ? 0 : cc->use.eta;
		cc->adjusted_ns = now;
	}

	/* At most double per round trip: a processor may be far slower than its links. */
	mrc_nscc_set_cwnd(cc, cc->cwnd + min(step, cc->since_adjust));
	cc->increase = 0;
	cc->since_adjust = 0;
}

void mrc_nscc_on_ack(struct mrc_nscc *cc, const struct mrc_nscc_feedback *ack, u64 now)
{
	u32 rtt_ns = min_t(u64, ack->rtt_ns, MRC_NSCC_TIME_MAX);
	u32 delay_ns, round_ns;
	bool held_back;

	cc->qa.ignored += ack->bytes;
	cc->qa.achieved += ack->bytes;
	cc->since_adjust += ack->bytes;
	mrc_nscc_back_pressure(cc, ack);
	if (!rtt_ns)
		return;

	mrc_nscc_observe_rtt(cc, rtt_ns);
	mrc_jitter_sample(&cc->writes, rtt_ns);
	round_ns = mrc_standing_round(&cc->standing, rtt_ns, now);
	if (round_ns)
		mrc_nscc_end_round(cc, round_ns, ack->bytes);

	delay_ns = rtt_ns - min(rtt_ns, mrc_nscc_unloaded_ns(cc));
	mrc_nscc_average(cc, delay_ns, ack->bytes);
	cc->settled |= ack->marked;
	if (ack->marked)
		cc->marked_rounds = NSCC_MARKED_ROUNDS;

	if (mrc_nscc_quick_adapt(cc, ack->marked, delay_ns, now))
		return;

	held_back = ack->penalty || !mrc_nscc_is_used(cc) || cc->standing.used ||
		    rtt_ns > mrc_nscc_limit_ns(cc);
	if (ack->marked && delay_ns >= cc->use.target_delay_ns)
		mrc_nscc_decrease(cc, rtt_ns, now);
	else if (!ack->marked && !held_back)
		mrc_nscc_increase(cc, ack->bytes, delay_ns);

	mrc_nscc_adjust(cc, held_back || mrc_nscc_is_slow(cc, delay_ns), now);
}

/* The last switch sets no ECN marks, so in an incast every increase of a window
 * overflows that switch's queue. Each sender therefore cuts its window by a fraction,
 * which evens out the shares, and increases slowly for a while. Reacting to delay
 * instead would be unfair, as the senders' estimates of the base round trip differ.
 */
static void mrc_nscc_overflow(struct mrc_nscc *cc, u32 size, u64 sent_ns, u64 now)
{
	u32 cut = cc->cwnd / NSCC_OVERFLOW_CUT;

	cc->settled = true;
	if (!cc->marked_rounds)
		cc->slow_rounds = NSCC_SLOW_ROUNDS;
	if (sent_ns < cc->decreased_ns) {
		mrc_nscc_lower(cc, cc->cwnd - min(cut, size));
		return;
	}

	mrc_nscc_set_cwnd(cc, cc->cwnd - cut);
	cc->decreased_ns = now;
	mrc_nscc_scatter(cc, size, now);
}

void mrc_nscc_on_trim(struct mrc_nscc *cc, u32 size, bool last_hop, u64 sent_ns, u64 now)
{
	cc->undo.losses = 0;
	if (last_hop)
		cc->marked_rounds = 0;
	if (!cc->trimming) {
		cc->trimming = true;
		mrc_nscc_derive(cc);
	}

	mrc_nscc_average(cc, cc->use.base_rtt_ns, size);
	cc->qa.ignored += size;
	cc->qa.armed = true;
	if (!mrc_nscc_quick_adapt(cc, true, 0, now))
		mrc_nscc_overflow(cc, size, sent_ns, now);
}

/* While the delay is well below the target, a loss is a fault and not congestion. */
void mrc_nscc_on_loss(struct mrc_nscc *cc, u32 size, u64 sent_ns, u64 now)
{
	cc->qa.ignored += size;
	cc->qa.signalled = true;
	if (sent_ns > cc->undo.start_ns) {
		cc->undo.start_ns = now;
		cc->undo.cwnd = cc->cwnd;
		cc->undo.slow_rounds = cc->slow_rounds;
		cc->undo.losses = 0;
	}
	cc->undo.losses++;
	cc->settled |= cc->undo.losses > cc->undo.cwnd / cc->mtu / NSCC_SETTLING_LOSS;

	if (cc->avg_delay_ns > cc->use.target_delay_ns / 4 * 3)
		mrc_nscc_overflow(cc, size, sent_ns, now);
	else
		mrc_nscc_lower(cc, (s64)cc->cwnd - size);
}

/* A packet that was taken for lost was only late. If all of its round were, they cost nothing. */
void mrc_nscc_on_late(struct mrc_nscc *cc)
{
	if (!cc->undo.losses || --cc->undo.losses)
		return;

	mrc_nscc_set_cwnd(cc, max(cc->cwnd, cc->undo.cwnd));
	cc->slow_rounds = min(cc->slow_rounds, cc->undo.slow_rounds);
}
