// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Works out NSCC's constants from the profile, the rate and the base round trip. */

#include "proto/nscc_window.h"

/* The constants are given for 100 Gb/s at 12 us, and scale from there. */
#define NSCC_REFERENCE_BDP	150000
#define NSCC_REFERENCE_RTT_NS	12000
#define NSCC_MIN_RTT_NS		2000
#define NSCC_MIN_PACKETS	32	/* in the largest window */
#define NSCC_FIRST_PACKETS	16

/* A standing queue may hold the most of: some target delays; the windows of a few senders
 * with a short round trip; and the time by which hosts' own delays vary.
 */
#define NSCC_STANDING_TARGETS	4
#define NSCC_STANDING_PACKETS	(4 * NSCC_MIN_PACKETS)
#define NSCC_STANDING_MIN_NS	100000ULL

static u32 mrc_nscc_setting(u32 configured, u64 fallback, u32 limit)
{
	return configured ?: min_t(u64, fallback, limit);
}

static u64 mrc_nscc_bdp(const struct mrc_nscc *cc, u64 rtt_ns)
{
	return clamp_t(u64, div_u64(rtt_ns * cc->rate_mbps, 8000),
		       NSCC_MIN_PACKETS * cc->mtu * 2 / 3, MRC_NSCC_BYTES_MAX);
}

void mrc_nscc_derive(struct mrc_nscc *cc)
{
	const u32 bytes = MRC_NSCC_BYTES_MAX, ns = MRC_NSCC_TIME_MAX;
	const struct mrc_nscc_profile *set = &cc->profile;
	struct mrc_nscc_profile *use = &cc->use;
	u64 rtt, bdp, most, scaled_mtu;

	rtt = set->base_rtt_ns ?: mrc_nscc_unloaded_ns(cc);
	bdp = mrc_nscc_bdp(cc, rtt);
	most = mrc_nscc_bdp(cc, set->base_rtt_ns ?: max_t(u64, rtt, cc->sizing_rtt_ns)) * 3 / 2;
	scaled_mtu = div_u64(bdp * cc->mtu, NSCC_REFERENCE_BDP);

	use->base_rtt_ns = rtt;
	use->target_delay_ns = mrc_nscc_setting(set->target_delay_ns,
						cc->trimming ? rtt * 3 / 4 : rtt, ns);
	use->qa_threshold_ns = mrc_nscc_setting(set->qa_threshold_ns,
						cc->trimming ? ns : 4ULL * use->target_delay_ns,
						ns);
	use->adjust_period_ns = mrc_nscc_setting(set->adjust_period_ns, rtt, ns);
	use->adjust_bytes = mrc_nscc_setting(set->adjust_bytes, 8 * cc->mtu, bytes);
	use->max_cwnd = mrc_nscc_setting(set->max_cwnd, most, bytes);
	use->fi = mrc_nscc_setting(set->fi, NSCC_FAIR_PACKETS * scaled_mtu, bytes);
	use->eta = mrc_nscc_setting(set->eta, div_u64(15 * scaled_mtu, 100), bytes);
	use->fi_scale = mrc_nscc_setting(set->fi_scale,
					 div_u64(bdp * MRC_NSCC_ONE, 4 * NSCC_REFERENCE_BDP),
					 2 * MRC_NSCC_ONE);
	use->gamma = set->gamma ?: MRC_NSCC_GAMMA;
	use->max_md_jump = set->max_md_jump ?: MRC_NSCC_MAX_MD_JUMP;
	use->qa_gate = set->qa_gate ?: MRC_NSCC_QA_GATE;
	use->disable_qa = set->disable_qa;

	cc->standing_delay_ns = max3((u64)NSCC_STANDING_TARGETS * use->target_delay_ns,
				     div_u64(8000ULL * NSCC_STANDING_PACKETS * cc->mtu,
					     cc->rate_mbps ?: 1), NSCC_STANDING_MIN_NS);

	/* This term grows with the square of the round trip, so it needs a cap. */
	cc->proportional = min(div_u64(4 * scaled_mtu * use->target_delay_ns,
				       NSCC_REFERENCE_RTT_NS), bdp / 4);
	mrc_nscc_set_cwnd(cc, cc->cwnd);
}

/* The first window is 16 * planes * (flows + 1) packets, so more than as many TCPs have. */
static void mrc_nscc_open(struct mrc_nscc *cc)
{
	u32 packets = NSCC_FIRST_PACKETS * cc->planes * (max_t(u32, cc->flows, 1) + 1);

	mrc_nscc_set_cwnd(cc, max_t(u64, cc->cwnd, (u64)packets * cc->mtu));
}

/* A queue pair sends its first message. */
void mrc_nscc_on_flow(struct mrc_nscc *cc)
{
	cc->flows = min(cc->flows + 1, 255);
	if (!cc->settled)
		mrc_nscc_open(cc);
}

/* Starts a zeroed @cc, or changes the profile, MTU or rate of a running one. */
void mrc_nscc_configure(struct mrc_nscc *cc, const struct mrc_nscc_profile *profile, u32 mtu,
			u32 rate_mbps, u8 planes)
{
	bool was_open = cc->cwnd >= cc->use.max_cwnd;

	cc->profile = *profile;
	cc->mtu = mtu;
	cc->rate_mbps = rate_mbps;
	cc->planes = planes ?: 1;
	if (!cc->measured)
		cc->base_rtt_ns = profile->base_rtt_ns ?: NSCC_REFERENCE_RTT_NS;

	mrc_nscc_derive(cc);
	if (was_open)
		mrc_nscc_open(cc);
}

void mrc_nscc_rebase(struct mrc_nscc *cc, u64 rtt_ns)
{
	cc->base_rtt_ns = clamp_t(u64, rtt_ns, NSCC_MIN_RTT_NS, MRC_NSCC_TIME_MAX);
	mrc_nscc_derive(cc);
}

/* Any valid round trip of a full packet may lower the base. The first sets it,
 * and opens the window.
 */
void mrc_nscc_observe_rtt(struct mrc_nscc *cc, u64 rtt_ns)
{
	if (!cc->measured) {
		cc->measured = true;
		mrc_nscc_rebase(cc, rtt_ns);
		mrc_nscc_open(cc);
	} else if (rtt_ns < cc->base_rtt_ns && cc->base_rtt_ns > NSCC_MIN_RTT_NS) {
		mrc_nscc_rebase(cc, rtt_ns);
	}
}

void mrc_nscc_on_probe(struct mrc_nscc *cc, u64 rtt_ns)
{
	mrc_jitter_sample(&cc->probes, min_t(u64, rtt_ns, MRC_NSCC_TIME_MAX));
	mrc_standing_observe(&cc->standing, rtt_ns);
	mrc_nscc_observe_rtt(cc, rtt_ns);
}
