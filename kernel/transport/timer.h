/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A timer that is only ever brought forward.
 *
 * Deadlines mostly move later, with every acknowledgment. Rather than re-arm
 * for that, the timer fires early and its handler works out the deadline anew.
 * The lock of the owner guards the timer.
 */
#ifndef _MRC_TRANSPORT_TIMER_H
#define _MRC_TRANSPORT_TIMER_H

#include <linux/hrtimer.h>

#include "proto/limits.h"

struct mrc_timer {
	struct hrtimer hrtimer;
	u64 armed_ns;
};

static inline void mrc_timer_init(struct mrc_timer *timer,
				  enum hrtimer_restart (*function)(struct hrtimer *))
{
	hrtimer_setup(&timer->hrtimer, function, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	timer->armed_ns = MRC_NEVER;
}

static inline void mrc_timer_reduce(struct mrc_timer *timer, u64 deadline_ns)
{
	if (deadline_ns >= timer->armed_ns)
		return;

	timer->armed_ns = deadline_ns;
	hrtimer_start(&timer->hrtimer, ns_to_ktime(deadline_ns), HRTIMER_MODE_ABS_SOFT);
}

/* Rounds up to about a millisecond, so that many timers share one interrupt. */
static inline u64 mrc_timer_coarse(u64 deadline_ns)
{
	return deadline_ns | GENMASK_ULL(19, 0);
}

/* The handler calls this once it has the owner's lock. */
static inline void mrc_timer_fired(struct mrc_timer *timer)
{
	timer->armed_ns = MRC_NEVER;
}

#endif /* _MRC_TRANSPORT_TIMER_H */
