/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The settings of NSCC congestion control. */
#ifndef _MRC_PROTO_NSCC_PROFILE_H
#define _MRC_PROTO_NSCC_PROFILE_H

#include <linux/types.h>

#define MRC_NSCC_ONE		1000U		/* fractions are in thousandths */
#define MRC_NSCC_TIME_MAX	1000000000U	/* the limit of each time, in ns */
#define MRC_NSCC_BYTES_MAX	0x10000000U	/* the limit of each size */
#define MRC_NSCC_QA_GATE_MAX	8U

/* The defaults that depend on neither the rate nor the round trip. */
#define MRC_NSCC_GAMMA		800U
#define MRC_NSCC_MAX_MD_JUMP	500U
#define MRC_NSCC_QA_GATE	3U

/**
 * struct mrc_nscc_profile - what an operator may set; 0 selects the default
 * @base_rtt_ns: the unloaded round trip; by default it is measured
 * @target_delay_ns: the queueing delay to aim for
 * @qa_threshold_ns: the delay that arms quick adapt
 * @adjust_period_ns: the longest time between window adjustments
 * @adjust_bytes: the most bytes between window adjustments
 * @max_cwnd: the largest window, in bytes
 * @fi: the fair increase, in bytes for each round trip
 * @eta: the additive increase, in bytes for each adjustment period
 * @fi_scale: the gain of fast increase, in thousandths, up to 64 ones
 * @gamma: the gain of multiplicative decrease, in thousandths, up to one
 * @max_md_jump: the least that one decrease leaves, in thousandths, up to one
 * @qa_gate: quick adapt acts below @max_cwnd / 2^@qa_gate
 * @disable_qa: turns quick adapt off
 */
struct mrc_nscc_profile {
	u32 base_rtt_ns;
	u32 target_delay_ns;
	u32 qa_threshold_ns;
	u32 adjust_period_ns;
	u32 adjust_bytes;
	u32 max_cwnd;
	u32 fi;
	u32 eta;
	u32 fi_scale;
	u32 gamma;
	u32 max_md_jump;
	u8 qa_gate;
	bool disable_qa;
};

#endif /* _MRC_PROTO_NSCC_PROFILE_H */
