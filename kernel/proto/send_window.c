// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The requester's window. Feedback may be reordered, repeated or wrong: nothing
 * moves back, and nothing that was never sent is acknowledged.
 */

#include <linux/bitops.h>
#include <linux/minmax.h>

#include "proto/send_window.h"

/* @words is zeroed, and mrc_psn_map_words() long. */
void mrc_send_window_init(struct mrc_send_window *win, u64 *words, u8 mpr, u32 first_psn,
			  bool dynamic)
{
	mrc_psn_map_init(&win->arrived, words, mpr);
	win->cack = first_psn - 1;
	win->reported = win->cack;
	win->next = first_psn;
	win->capacity = mpr * MRC_MPR_UNIT;
	win->size = win->capacity;
	win->dynamic = dynamic;
}

/* The responder grants a window of @mpr, which is not 0. */
void mrc_send_window_resize(struct mrc_send_window *win, u8 mpr)
{
	win->size = min(mpr * MRC_MPR_UNIT, win->capacity);
}

static void mrc_send_window_mark(struct mrc_send_window *win, u32 psn, mrc_arrived_t *arrived,
				 void *context)
{
	if (!mrc_send_window_awaits(win, psn))
		return;

	mrc_psn_map_set(&win->arrived, psn);
	arrived(context, psn);
}

static void mrc_send_window_advance(struct mrc_send_window *win)
{
	while (mrc_psn_map_test(&win->arrived, win->cack + 1))
		mrc_psn_map_clear(&win->arrived, ++win->cack);
}

/* Takes in a cumulative ACK. Returns false if it is not about this window. */
bool mrc_send_window_ack(struct mrc_send_window *win, u32 cack, mrc_arrived_t *arrived,
			 void *context)
{
	if (!mrc_send_window_knows(win, cack))
		return false;

	while (mrc_psn_before(win->cack, cack))
		if (!mrc_psn_map_test_and_clear(&win->arrived, ++win->cack))
			arrived(context, win->cack);
	mrc_send_window_advance(win);
	return true;
}

/* Takes in a SACK. Returns false if it is not about this window. */
bool mrc_send_window_sack(struct mrc_send_window *win, const struct mrc_sack *sack,
			  mrc_arrived_t *arrived, void *context)
{
	u32 cack = mrc_send_window_expand(win, sack->cack);
	u32 base = cack + sack->sack_offset;
	u64 news = sack->bitmap;

	if (!mrc_send_window_ack(win, cack, arrived, context))
		return false;

	if (mrc_psn_after(cack, win->reported)) {
		win->reported = cack;
		if (win->dynamic && sack->mpr)
			mrc_send_window_resize(win, sack->mpr);
	}

	for (news &= ~mrc_psn_map_read(&win->arrived, base); news; news &= news - 1)
		mrc_send_window_mark(win, base + __ffs64(news), arrived, context);
	if (!sack->probe)
		mrc_send_window_mark(win, cack + sack->ack_offset, arrived, context);

	mrc_send_window_advance(win);
	return true;
}
