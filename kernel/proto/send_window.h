/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The requester's window: which PSNs may be sent, and which have arrived. */
#ifndef _MRC_PROTO_SEND_WINDOW_H
#define _MRC_PROTO_SEND_WINDOW_H

#include "proto/psn_map.h"
#include "proto/wire.h"

/**
 * struct mrc_send_window - the state of one requester
 * @arrived: beyond @cack, the packets known to have arrived
 * @cack: this PSN and all before it have arrived
 * @reported: the highest cumulative ACK that a SACK has carried
 * @next: the PSN of the next new packet
 * @size: the window that the responder now grants, in packets
 * @capacity: the window that @arrived is sized for, which @size never exceeds
 * @dynamic: Dynamic MPR is on
 */
struct mrc_send_window {
	struct mrc_psn_map arrived;
	u32 cack;
	u32 reported;
	u32 next;
	u32 size;
	u32 capacity;
	bool dynamic;
};

/* Called once for each packet, when its arrival becomes known. */
typedef void mrc_arrived_t(void *context, u32 psn);

static inline u32 mrc_send_window_expand(const struct mrc_send_window *win, u32 wire_psn)
{
	return mrc_psn_expand(wire_psn, win->cack);
}

/* Whether @psn, new or repeated, may be sent. */
static inline bool mrc_send_window_allows(const struct mrc_send_window *win, u32 psn)
{
	return psn - win->cack <= win->size;
}

/* How many new packets may be sent. */
static inline u32 mrc_send_window_room(const struct mrc_send_window *win)
{
	return mrc_send_window_allows(win, win->next) ? win->cack + win->size + 1 - win->next : 0;
}

static inline bool mrc_send_window_is_empty(const struct mrc_send_window *win)
{
	return win->cack + 1 == win->next;
}

/* Whether @psn was sent and is not known to have arrived. */
static inline bool mrc_send_window_awaits(const struct mrc_send_window *win, u32 psn)
{
	return mrc_psn_after(psn, win->cack) && mrc_psn_before(psn, win->next) &&
	       !mrc_psn_map_test(&win->arrived, psn);
}

/* Whether feedback with the cumulative ACK @cack can be about this window. */
static inline bool mrc_send_window_knows(const struct mrc_send_window *win, u32 cack)
{
	return win->next - 1 - cack <= 2 * win->capacity;
}

void mrc_send_window_init(struct mrc_send_window *win, u64 *words, u8 mpr, u32 first_psn,
			  bool dynamic);
void mrc_send_window_resize(struct mrc_send_window *win, u8 mpr);
bool mrc_send_window_ack(struct mrc_send_window *win, u32 cack, mrc_arrived_t *arrived,
			 void *context);
bool mrc_send_window_sack(struct mrc_send_window *win, const struct mrc_sack *sack,
			  mrc_arrived_t *arrived, void *context);

#endif /* _MRC_PROTO_SEND_WINDOW_H */
