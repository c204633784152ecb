/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A token bucket whose whole state is one time: the generic cell rate algorithm. */
#ifndef _MRC_PROTO_RATELIMIT_H
#define _MRC_PROTO_RATELIMIT_H

#include <linux/compiler.h>
#include <linux/types.h>

/* @full_ns: when the bucket will be full again; 0 for a new one */
struct mrc_ratelimit {
	u64 full_ns;
};

/* Takes @count tokens, if there are that many, from a bucket that holds @burst and
 * gains one every @interval_ns. Without a lock, racing callers may share a token.
 */
static inline bool mrc_ratelimit_take(struct mrc_ratelimit *limit, u32 count, u32 burst,
				      u64 interval_ns, u64 now)
{
	u64 full_ns = READ_ONCE(limit->full_ns);

	full_ns = (full_ns > now ? full_ns : now) + count * interval_ns;
	if (full_ns - now > burst * interval_ns)
		return false;

	WRITE_ONCE(limit->full_ns, full_ns);
	return true;
}

/* Takes @count tokens on credit. Returns the time from which the first may be used. */
static inline u64 mrc_ratelimit_reserve(struct mrc_ratelimit *limit, u32 count, u32 burst,
					u64 interval_ns, u64 now)
{
	u64 full_ns = READ_ONCE(limit->full_ns);

	full_ns = full_ns > now ? full_ns : now;
	WRITE_ONCE(limit->full_ns, full_ns + count * interval_ns);
	return full_ns - now > burst * interval_ns ? full_ns - burst * interval_ns : now;
}

#endif /* _MRC_PROTO_RATELIMIT_H */
