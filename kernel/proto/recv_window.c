// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The responder's window.
 *
 * A requester takes an unreported PSN for lost, so the very next SACK reports every
 * arrival: a packet that does not fit in one bitmap with those still unreported
 * draws a SACK of its own. Each bitmap reaches as far back as it can, and so
 * repeats earlier SACKs in case they were lost.
 */

#include <linux/minmax.h>
#include <linux/string.h>

#include "proto/recv_window.h"
#include "proto/train.h"

#define MRC_SACK_SPAN		63	/* from a bitmap's first PSN to its last */

/* @words is zeroed, and mrc_recv_window_words() long. */
void mrc_recv_window_init(struct mrc_recv_window *win, u64 *words, u8 mpr, u32 first_psn)
{
	u32 each = mrc_psn_map_words(mpr);

	memset(win, 0, sizeof(*win));
	mrc_psn_map_init(&win->reserved, words, mpr);
	mrc_psn_map_init(&win->placed, words + each, mpr);
	mrc_psn_map_init(&win->ends, words + 2 * each, mpr);
	mrc_psn_map_init(&win->ack_points, words + 3 * each, mpr);
	win->size = mpr * MRC_MPR_UNIT;
	win->cack = first_psn - 1;
	win->highest = win->cack;
	win->requested = win->cack;
}

enum mrc_arrival mrc_recv_window_classify(const struct mrc_recv_window *win, u32 psn)
{
	if (!mrc_psn_after(psn, win->cack))
		return MRC_ARRIVAL_DUPLICATE;
	if (psn - win->cack > win->size)
		return MRC_ARRIVAL_OUTSIDE;
	if (!mrc_psn_map_test(&win->reserved, psn))
		return MRC_ARRIVAL_NEW;
	if (mrc_psn_map_test(&win->placed, psn))
		return MRC_ARRIVAL_DUPLICATE;
	return MRC_ARRIVAL_IN_PROGRESS;
}

/* After %MRC_ARRIVAL_NEW, the packet must be committed or abandoned. */
enum mrc_arrival mrc_recv_window_reserve(struct mrc_recv_window *win, u32 psn)
{
	enum mrc_arrival arrival = mrc_recv_window_classify(win, psn);

	if (arrival == MRC_ARRIVAL_NEW)
		mrc_psn_map_set(&win->reserved, psn);
	return arrival;
}

/* Reserves @count packets from @psn on, or none unless all are new. */
bool mrc_recv_window_reserve_all(struct mrc_recv_window *win, u32 psn, u32 count)
{
	u32 i;

	for (i = 0; i < count; i++)
		if (mrc_recv_window_classify(win, psn + i) != MRC_ARRIVAL_NEW)
			return false;
	for (i = 0; i < count; i++)
		mrc_psn_map_set(&win->reserved, psn + i);
	return true;
}

void mrc_recv_window_abandon(struct mrc_recv_window *win, u32 psn)
{
	mrc_psn_map_clear(&win->reserved, psn);
}

/* A copy of @psn, which is not outside the window, came with ar. */
void mrc_recv_window_request_ack(struct mrc_recv_window *win, u32 psn)
{
	if (!mrc_psn_after(psn, win->cack))
		return;

	mrc_psn_map_set(&win->ack_points, psn);
	if (mrc_psn_after(psn, win->requested))
		win->requested = psn;
}

static void mrc_recv_window_advance(struct mrc_recv_window *win)
{
	while (mrc_psn_map_test(&win->placed, win->cack + 1)) {
		u32 psn = ++win->cack;

		win->ack_owed |= mrc_psn_map_test_and_clear(&win->ack_points, psn);
		mrc_psn_map_clear(&win->placed, psn);
		mrc_psn_map_clear(&win->reserved, psn);
		win->out_of_order--;
	}

	if (mrc_psn_before(win->requested, win->cack))
		win->requested = win->cack;
	if (win->fresh && !mrc_psn_after(win->fresh_high, win->cack))
		win->fresh = false;
	if (win->fresh && !mrc_psn_after(win->fresh_low, win->cack))
		win->fresh_low = win->cack + 1;
}

/* Adds the PSNs from @low to @high to what the next bitmap must cover. Returns false if the
 * bitmap is too short.
 */
static bool mrc_recv_window_defer(struct mrc_recv_window *win, u32 low, u32 high)
{
	if (!mrc_psn_after(high, win->cack))
		return true;

	if (win->fresh && mrc_psn_before(win->fresh_low, low))
		low = win->fresh_low;
	if (win->fresh && mrc_psn_after(win->fresh_high, high))
		high = win->fresh_high;
	if (high - low > MRC_SACK_SPAN)
		return false;

	win->fresh = true;
	win->fresh_low = low;
	win->fresh_high = high;
	return true;
}

/**
 * mrc_recv_window_commit() - record that a reserved packet is placed
 * @win: the window
 * @psn: the packet's PSN
 * @hdr: its headers
 * @nominal_size: its size, as congestion control counts it
 *
 * If the cumulative ACK moves, call mrc_recv_window_take_messages() before the
 * next commit.
 *
 * Return: how soon a SACK is due, with @psn as its trigger.
 */
enum mrc_sack_need mrc_recv_window_commit(struct mrc_recv_window *win, u32 psn,
					  const struct mrc_header *hdr, u32 nominal_size)
{
	bool awaited;

	mrc_psn_map_set(&win->placed, psn);
	if (mrc_op_ends_message(hdr->opcode)) {
		mrc_psn_map_set(&win->ends, psn);
		mrc_psn_map_set(&win->ack_points, psn);
	}
	if (mrc_psn_after(psn, win->highest))
		win->highest = psn;
	if (hdr->ack_request)
		mrc_recv_window_request_ack(win, psn);
	win->out_of_order++;
	win->total_bytes += nominal_size;
	win->trigger_bytes += max(hdr->write.len, MRC_TRIGGER_MIN);

	/* Nothing may follow a packet with ar, so late packets before it draw SACKs too. */
	awaited = !mrc_psn_after(psn, win->requested);

	mrc_recv_window_advance(win);
	if (!mrc_recv_window_defer(win, psn, psn) || hdr->rtx ||
	    win->trigger_bytes >= MRC_SACK_BATCH)
		return MRC_SACK_NOW;
	return awaited || win->trigger_bytes >= MRC_SACK_THRESHOLD ? MRC_SACK_SOON : MRC_SACK_NONE;
}

/* Commits @count reserved packets from @psn on, if no SACK is due before that of the packet after
 * them, which the caller commits next. Each has @len bytes of payload, and none has ar or ends a
 * message. Returns false, and does nothing, if one bitmap cannot report them.
 */
bool mrc_recv_window_commit_quietly(struct mrc_recv_window *win, u32 psn, u32 count, u32 len)
{
	bool in_order = psn == win->cack + 1;
	u32 i;

	if (!in_order && !mrc_recv_window_defer(win, psn, psn + count))
		return false;

	for (i = 0; i < count; i++)
		mrc_psn_map_set(&win->placed, psn + i);
	win->out_of_order += count;
	win->total_bytes += count * mrc_wire_nominal_size(MRC_TRAIN_HEADER_LEN + len);
	win->trigger_bytes += count * max(len, MRC_TRIGGER_MIN);
	return true;
}

/* Counts, and forgets, the messages that end in the PSNs (@after, @last]. The
 * cumulative ACK has reached @last, but may be beyond the last that succeeded.
 */
u32 mrc_recv_window_take_messages(struct mrc_recv_window *win, u32 after, u32 last)
{
	u32 count = 0;

	while (after != last)
		count += mrc_psn_map_test_and_clear(&win->ends, ++after);
	return count;
}

/* Fills in what a SACK says about the window; the caller describes the trigger.
 * With @sack->probe set, the bitmap shows the oldest holes.
 */
void mrc_recv_window_report(struct mrc_recv_window *win, struct mrc_sack *sack)
{
	u32 base = win->highest - MRC_SACK_SPAN;

	if (win->fresh && mrc_psn_before(win->fresh_low, base))
		base = win->fresh_low;
	if ((sack->probe && !win->fresh) || mrc_psn_before(base, win->cack))
		base = win->cack;

	sack->cack = win->cack & MRC_PSN_MASK;
	sack->sack_offset = base - win->cack;
	sack->bitmap = mrc_psn_map_read(&win->placed, base) | (base == win->cack);
	sack->ooo_count = win->out_of_order;
	sack->rcvd_bytes = (win->total_bytes + 255) >> 8;

	win->fresh = false;
	win->trigger_bytes = 0;
}
