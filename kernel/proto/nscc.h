/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* NSCC, the sender-based congestion control of Ultra Ethernet 1.0. */
#ifndef _MRC_PROTO_NSCC_H
#define _MRC_PROTO_NSCC_H

#include "proto/limits.h"
#include "proto/nscc_profile.h"
#include "proto/rtt.h"
#include "proto/standing.h"

#define MRC_NSCC_FLOOR	16	/* the smallest window is mtu / 16 */

/**
 * struct mrc_nscc - one window, over every path to one peer
 * @profile: what the operator set
 * @use: the settings in force, with the defaults worked out
 * @rate_mbps: the rate of the planes in use
 * @planes: their number
 * @flows: how many queue pairs have sent, saturating
 * @mtu: the nominal size of a full packet
 * @proportional: the increase for each round trip when there is no delay
 * @trimming: this fabric has been seen to trim
 * @measured: @base_rtt_ns comes from a sample
 * @settled: the window has met a queue; until then it doubles in each round trip
 * @probe_wanted: a probe in the control class should be sent; the caller clears this
 * @standing_delay_ns: the most delay that a standing queue may add
 * @cwnd: the window, in bytes; one below @mtu is kept by pacing
 * @inflight: the bytes neither acknowledged nor given up for lost
 * @most_inflight: the recent peak of @inflight
 * @saved_cwnd: the window from before the responder's back-pressure, or 0
 * @uncut_cwnd: the window from before a standing queue cut it, or 0
 * @base_rtt_ns: the least round trip
 * @sizing_rtt_ns: the round trip for which the largest window is sized, if that is longer
 * @noise_ns: by how much the round trip may exceed @base_rtt_ns with no queue
 * @writes: the jitter of writes
 * @probes: the jitter of probes in the control class
 * @avg_delay_ns: the mean queueing delay over about one window
 * @increase: the increase not yet applied, in bytes squared
 * @since_adjust: the bytes delivered since @increase was last applied
 * @adjusted_ns: when eta was last added
 * @decreased_ns: when the last multiplicative decrease was
 * @paced_ns: when the last paced packet was due
 * @paced_size: its size
 * @slow_rounds: for how many more rounds to increase slowly, because a queue overflowed
 * @full_rounds: for how many rounds the increase has been slow
 * @marked_rounds: for how many more rounds the last ECN mark counts as recent
 * @doubtful_rounds: counts the rounds whose delay may not have been a queue
 * @fast_bytes: the bytes delivered in a row with no delay
 * @qa: the state of quick adapt
 * @undo: the state from before the latest round of losses
 * @standing: the search for a standing queue
 */
struct mrc_nscc {
	struct mrc_nscc_profile profile;
	struct mrc_nscc_profile use;
	u32 rate_mbps;
	u8 planes;
	u8 flows;
	u32 mtu;
	u32 proportional;
	bool trimming;
	bool measured;
	bool settled;
	bool probe_wanted;
	u64 standing_delay_ns;

	u32 cwnd;
	u32 inflight;
	u32 most_inflight;
	u32 saved_cwnd;
	u32 uncut_cwnd;
	u32 base_rtt_ns;
	u32 sizing_rtt_ns;
	u32 noise_ns;
	struct mrc_jitter writes;
	struct mrc_jitter probes;
	u32 avg_delay_ns;
	u64 increase;
	u64 since_adjust;
	u64 adjusted_ns;
	u64 decreased_ns;
	u64 paced_ns;
	u32 paced_size;
	u32 slow_rounds;
	u32 full_rounds;
	u32 marked_rounds;
	u32 doubtful_rounds;
	u64 fast_bytes;

	struct {
		u64 end_ns;
		u64 achieved;
		u64 ignored;
		u32 to_ignore;
		bool armed;
		bool signalled;
	} qa;

	struct {
		u64 start_ns;
		u32 cwnd;
		u32 slow_rounds;
		u32 losses;
	} undo;

	struct mrc_standing standing;
};

/**
 * struct mrc_nscc_feedback - what one SACK or ACK said
 * @bytes: the nominal size of the packets newly known to have arrived
 * @rtt_ns: the trigger's round trip, or 0 if there is no valid sample
 * @marked: the trigger met congestion
 * @restore: the responder's back-pressure has ended
 * @penalty: the responder's back-pressure, 0 to 127
 */
struct mrc_nscc_feedback {
	u32 bytes;
	u64 rtt_ns;
	bool marked;
	bool restore;
	u8 penalty;
};

void mrc_nscc_configure(struct mrc_nscc *cc, const struct mrc_nscc_profile *profile, u32 mtu,
			u32 rate_mbps, u8 planes);
void mrc_nscc_on_probe(struct mrc_nscc *cc, u64 rtt_ns);
void mrc_nscc_on_flow(struct mrc_nscc *cc);
void mrc_nscc_on_send(struct mrc_nscc *cc, u32 size, u64 now);
u64 mrc_nscc_send_ns(const struct mrc_nscc *cc, u64 now);
void mrc_nscc_on_ack(struct mrc_nscc *cc, const struct mrc_nscc_feedback *ack, u64 now);
void mrc_nscc_on_trim(struct mrc_nscc *cc, u32 size, bool last_hop, u64 sent_ns, u64 now);
void mrc_nscc_on_loss(struct mrc_nscc *cc, u32 size, u64 sent_ns, u64 now);
void mrc_nscc_on_late(struct mrc_nscc *cc);

#endif /* _MRC_PROTO_NSCC_H */
