// SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/mrc.yaml */
/* YNL-GEN kernel source */

#include <net/netlink.h>
#include <net/genetlink.h>

#include "netlink-gen.h"

#include <uapi/linux/mrc_netlink.h>
#include <compat/genetlink.h>

/* Integer value ranges */
static const struct netlink_range_validation mrc_a_dev_pkey_range = {
	.min	= 32769ULL,
	.max	= 65535ULL,
};

static const struct netlink_range_validation mrc_a_plane_rate_mbps_range = {
	.max	= 100000000ULL,
};

static const struct netlink_range_validation mrc_a_cc_profile_base_rtt_ns_range = {
	.max	= 1000000000ULL,
};

static const struct netlink_range_validation mrc_a_cc_profile_target_delay_ns_range = {
	.max	= 1000000000ULL,
};

static const struct netlink_range_validation mrc_a_cc_profile_qa_threshold_ns_range = {
	.max	= 1000000000ULL,
};

static const struct netlink_range_validation mrc_a_cc_profile_adjust_period_ns_range = {
	.max	= 1000000000ULL,
};

static const struct netlink_range_validation mrc_a_cc_profile_adjust_bytes_range = {
	.max	= 268435456ULL,
};

static const struct netlink_range_validation mrc_a_cc_profile_max_cwnd_range = {
	.max	= 268435456ULL,
};

static const struct netlink_range_validation mrc_a_cc_profile_fi_range = {
	.max	= 268435456ULL,
};

static const struct netlink_range_validation mrc_a_cc_profile_eta_range = {
	.max	= 268435456ULL,
};

static const struct netlink_range_validation mrc_a_cc_profile_fi_scale_range = {
	.max	= 64000ULL,
};

static const struct netlink_range_validation mrc_a_batch_timeout_us_range = {
	.min	= 1ULL,
	.max	= 10000000ULL,
};

/* Common nested types */
const struct nla_policy mrc_batch_probe_nl_policy[MRC_A_PROBE_PORT_STATUS + 1] = {
	[MRC_A_PROBE_PLANE] = NLA_POLICY_MAX(NLA_U8, 7),
	[MRC_A_PROBE_PEER] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PROBE_LOCAL] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PROBE_ENTROPY] = { .type = NLA_U32, },
	[MRC_A_PROBE_SID] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PROBE_SEGMENT] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PROBE_ENCAP] = NLA_POLICY_MAX(NLA_U8, 2),
	[MRC_A_PROBE_SIZE] = { .type = NLA_U16, },
	[MRC_A_PROBE_DSCP] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_PROBE_PORT_STATUS] = { .type = NLA_U32, },
};

const struct nla_policy mrc_entry_nl_policy[MRC_A_ENTRY_SEGMENT + 1] = {
	[MRC_A_ENTRY_PLANE] = NLA_POLICY_MAX(NLA_U8, 7),
	[MRC_A_ENTRY_ENTROPY] = { .type = NLA_U32, },
	[MRC_A_ENTRY_SID] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_ENTRY_SEGMENT] = NLA_POLICY_EXACT_LEN(16),
};

const struct nla_policy mrc_field_nl_policy[MRC_A_FIELD_PEER_OFFSET + 1] = {
	[MRC_A_FIELD_SOURCE] = NLA_POLICY_MAX(NLA_U8, 3),
	[MRC_A_FIELD_OFFSET] = { .type = NLA_U8, },
	[MRC_A_FIELD_WIDTH] = NLA_POLICY_RANGE(NLA_U8, 1, 32),
	[MRC_A_FIELD_BASE] = { .type = NLA_U32, },
	[MRC_A_FIELD_COUNT] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_FIELD_PEER_OFFSET] = NLA_POLICY_MAX(NLA_U8, 127),
};

/* MRC_CMD_DEV_GET - do */
static const struct nla_policy mrc_dev_get_do_nl_policy[MRC_A_DEV_IFINDEX + 1] = {
	[MRC_A_DEV_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* MRC_CMD_DEV_GET - dump */
static const struct nla_policy mrc_dev_get_dump_nl_policy[MRC_A_DEV_IFINDEX + 1] = {
	[MRC_A_DEV_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* MRC_CMD_DEV_SET - do */
static const struct nla_policy mrc_dev_set_nl_policy[MRC_A_DEV_PKEY + 1] = {
	[MRC_A_DEV_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_DEV_UDP_PORT] = NLA_POLICY_MIN(NLA_U16, 1),
	[MRC_A_DEV_DSCP_DATA] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_DSCP_RETX] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_DSCP_NO_TRIM] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_DSCP_CONTROL] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_DSCP_TRIMMED] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_DSCP_TRIMMED_LAST_HOP] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_LOCATOR] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_DEV_LOCATOR_LEN] = NLA_POLICY_MAX(NLA_U8, 128),
	[MRC_A_DEV_PKEY] = NLA_POLICY_FULL_RANGE(NLA_U16, &mrc_a_dev_pkey_range),
};

/* MRC_CMD_PLANE_GET - do */
static const struct nla_policy mrc_plane_get_do_nl_policy[MRC_A_PLANE_INDEX + 1] = {
	[MRC_A_PLANE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_PLANE_INDEX] = NLA_POLICY_MAX(NLA_U8, 7),
};

/* MRC_CMD_PLANE_GET - dump */
static const struct nla_policy mrc_plane_get_dump_nl_policy[MRC_A_PLANE_IFINDEX + 1] = {
	[MRC_A_PLANE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* MRC_CMD_PLANE_SET - do */
static const struct nla_policy mrc_plane_set_nl_policy[MRC_A_PLANE_EXCLUSIVE + 1] = {
	[MRC_A_PLANE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_PLANE_INDEX] = NLA_POLICY_MAX(NLA_U8, 7),
	[MRC_A_PLANE_LINK] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_PLANE_GATEWAY] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PLANE_RATE_MBPS] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_plane_rate_mbps_range),
	[MRC_A_PLANE_ENABLED] = NLA_POLICY_MAX(NLA_U8, 1),
	[MRC_A_PLANE_EXCLUSIVE] = { .type = NLA_FLAG, },
};

/* MRC_CMD_PLANE_DEL - do */
static const struct nla_policy mrc_plane_del_nl_policy[MRC_A_PLANE_INDEX + 1] = {
	[MRC_A_PLANE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_PLANE_INDEX] = NLA_POLICY_MAX(NLA_U8, 7),
};

/* MRC_CMD_ROUTE_GET - do */
static const struct nla_policy mrc_route_get_do_nl_policy[MRC_A_ROUTE_PREFIX + 1] = {
	[MRC_A_ROUTE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_ROUTE_PREFIX] = NLA_POLICY_EXACT_LEN(16),
};

/* MRC_CMD_ROUTE_GET - dump */
static const struct nla_policy mrc_route_get_dump_nl_policy[MRC_A_ROUTE_IFINDEX + 1] = {
	[MRC_A_ROUTE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* MRC_CMD_ROUTE_SET - do */
static const struct nla_policy mrc_route_set_nl_policy[MRC_A_ROUTE_EXCLUSIVE + 1] = {
	[MRC_A_ROUTE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_ROUTE_PREFIX] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_ROUTE_PREFIX_LEN] = NLA_POLICY_MAX(NLA_U8, 128),
	[MRC_A_ROUTE_EV_PROFILE] = { .type = NLA_U32, },
	[MRC_A_ROUTE_CC_PROFILE] = { .type = NLA_U32, },
	[MRC_A_ROUTE_LEAF] = { .type = NLA_U32, },
	[MRC_A_ROUTE_OWNER] = { .type = NLA_NUL_STRING, .len = MRC_OWNER_LEN, },
	[MRC_A_ROUTE_EXCLUSIVE] = { .type = NLA_FLAG, },
};

/* MRC_CMD_ROUTE_DEL - do */
static const struct nla_policy mrc_route_del_nl_policy[MRC_A_ROUTE_PREFIX_LEN + 1] = {
	[MRC_A_ROUTE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_ROUTE_PREFIX] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_ROUTE_PREFIX_LEN] = NLA_POLICY_MAX(NLA_U8, 128),
};

/* MRC_CMD_EV_PROFILE_GET - do */
static const struct nla_policy mrc_ev_profile_get_do_nl_policy[MRC_A_EV_PROFILE_ID + 1] = {
	[MRC_A_EV_PROFILE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_EV_PROFILE_ID] = { .type = NLA_U32, },
};

/* MRC_CMD_EV_PROFILE_GET - dump */
static const struct nla_policy mrc_ev_profile_get_dump_nl_policy[MRC_A_EV_PROFILE_IFINDEX + 1] = {
	[MRC_A_EV_PROFILE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* MRC_CMD_EV_PROFILE_SET - do */
static const struct nla_policy mrc_ev_profile_set_nl_policy[MRC_A_EV_PROFILE_EXCLUSIVE + 1] = {
	[MRC_A_EV_PROFILE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_EV_PROFILE_ID] = { .type = NLA_U32, },
	[MRC_A_EV_PROFILE_OWNER] = { .type = NLA_NUL_STRING, .len = MRC_OWNER_LEN, },
	[MRC_A_EV_PROFILE_TYPE] = NLA_POLICY_MAX(NLA_U8, 2),
	[MRC_A_EV_PROFILE_ENCAP] = NLA_POLICY_MAX(NLA_U8, 2),
	[MRC_A_EV_PROFILE_EVS] = NLA_POLICY_RANGE(NLA_U16, 1, 256),
	[MRC_A_EV_PROFILE_SPARES] = NLA_POLICY_MAX(NLA_U16, 128),
	[MRC_A_EV_PROFILE_MIN_ACTIVE] = NLA_POLICY_MAX(NLA_U16, 256),
	[MRC_A_EV_PROFILE_ENTROPY] = { .type = NLA_U32, },
	[MRC_A_EV_PROFILE_SID] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_EV_PROFILE_SEGMENT] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_EV_PROFILE_BLOCK_LEN] = NLA_POLICY_RANGE(NLA_U8, 16, 112),
	[MRC_A_EV_PROFILE_FIELD] = NLA_POLICY_NESTED(mrc_field_nl_policy),
	[MRC_A_EV_PROFILE_ENTRY] = NLA_POLICY_NESTED(mrc_entry_nl_policy),
	[MRC_A_EV_PROFILE_EXCLUSIVE] = { .type = NLA_FLAG, },
};

/* MRC_CMD_EV_PROFILE_DEL - do */
static const struct nla_policy mrc_ev_profile_del_nl_policy[MRC_A_EV_PROFILE_ID + 1] = {
	[MRC_A_EV_PROFILE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_EV_PROFILE_ID] = { .type = NLA_U32, },
};

/* MRC_CMD_CC_PROFILE_GET - do */
static const struct nla_policy mrc_cc_profile_get_do_nl_policy[MRC_A_CC_PROFILE_ID + 1] = {
	[MRC_A_CC_PROFILE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_CC_PROFILE_ID] = { .type = NLA_U32, },
};

/* MRC_CMD_CC_PROFILE_GET - dump */
static const struct nla_policy mrc_cc_profile_get_dump_nl_policy[MRC_A_CC_PROFILE_IFINDEX + 1] = {
	[MRC_A_CC_PROFILE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* MRC_CMD_CC_PROFILE_SET - do */
static const struct nla_policy mrc_cc_profile_set_nl_policy[MRC_A_CC_PROFILE_EXCLUSIVE + 1] = {
	[MRC_A_CC_PROFILE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_CC_PROFILE_ID] = { .type = NLA_U32, },
	[MRC_A_CC_PROFILE_OWNER] = { .type = NLA_NUL_STRING, .len = MRC_OWNER_LEN, },
	[MRC_A_CC_PROFILE_BASE_RTT_NS] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_cc_profile_base_rtt_ns_range),
	[MRC_A_CC_PROFILE_TARGET_DELAY_NS] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_cc_profile_target_delay_ns_range),
	[MRC_A_CC_PROFILE_QA_THRESHOLD_NS] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_cc_profile_qa_threshold_ns_range),
	[MRC_A_CC_PROFILE_ADJUST_PERIOD_NS] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_cc_profile_adjust_period_ns_range),
	[MRC_A_CC_PROFILE_ADJUST_BYTES] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_cc_profile_adjust_bytes_range),
	[MRC_A_CC_PROFILE_MAX_CWND] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_cc_profile_max_cwnd_range),
	[MRC_A_CC_PROFILE_FI] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_cc_profile_fi_range),
	[MRC_A_CC_PROFILE_ETA] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_cc_profile_eta_range),
	[MRC_A_CC_PROFILE_FI_SCALE] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_cc_profile_fi_scale_range),
	[MRC_A_CC_PROFILE_GAMMA] = NLA_POLICY_MAX(NLA_U32, 1000),
	[MRC_A_CC_PROFILE_MAX_MD_JUMP] = NLA_POLICY_MAX(NLA_U32, 1000),
	[MRC_A_CC_PROFILE_QA_GATE] = NLA_POLICY_MAX(NLA_U8, 8),
	[MRC_A_CC_PROFILE_DISABLE_QA] = { .type = NLA_FLAG, },
	[MRC_A_CC_PROFILE_EXCLUSIVE] = { .type = NLA_FLAG, },
};

/* MRC_CMD_CC_PROFILE_DEL - do */
static const struct nla_policy mrc_cc_profile_del_nl_policy[MRC_A_CC_PROFILE_ID + 1] = {
	[MRC_A_CC_PROFILE_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_CC_PROFILE_ID] = { .type = NLA_U32, },
};

/* MRC_CMD_DENIAL_GET - dump */
static const struct nla_policy mrc_denial_get_nl_policy[MRC_A_DENIAL_IFINDEX + 1] = {
	[MRC_A_DENIAL_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* MRC_CMD_DENIAL_SET - do */
static const struct nla_policy mrc_denial_set_nl_policy[MRC_A_DENIAL_EXCLUSIVE + 1] = {
	[MRC_A_DENIAL_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_DENIAL_OWNER] = { .type = NLA_NUL_STRING, .len = MRC_OWNER_LEN, },
	[MRC_A_DENIAL_REASON] = { .type = NLA_NUL_STRING, .len = MRC_REASON_LEN, },
	[MRC_A_DENIAL_PLANE] = NLA_POLICY_MAX(NLA_U8, 7),
	[MRC_A_DENIAL_USID] = NLA_POLICY_MIN(NLA_U16, 1),
	[MRC_A_DENIAL_NEXT_USID] = NLA_POLICY_MIN(NLA_U16, 1),
	[MRC_A_DENIAL_SID] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_DENIAL_SID_MASK] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_DENIAL_ENTROPY] = { .type = NLA_U32, },
	[MRC_A_DENIAL_ENTROPY_MASK] = { .type = NLA_U32, },
	[MRC_A_DENIAL_EV_PROFILE] = { .type = NLA_U32, },
	[MRC_A_DENIAL_PEER] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_DENIAL_PEER_LEN] = NLA_POLICY_MAX(NLA_U8, 128),
	[MRC_A_DENIAL_EXCLUSIVE] = { .type = NLA_FLAG, },
};

/* MRC_CMD_DENIAL_DEL - do */
static const struct nla_policy mrc_denial_del_nl_policy[MRC_A_DENIAL_PEER_LEN + 1] = {
	[MRC_A_DENIAL_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_DENIAL_ID] = { .type = NLA_U32, },
	[MRC_A_DENIAL_OWNER] = { .type = NLA_NUL_STRING, .len = MRC_OWNER_LEN, },
	[MRC_A_DENIAL_REASON] = { .type = NLA_NUL_STRING, .len = MRC_REASON_LEN, },
	[MRC_A_DENIAL_PLANE] = NLA_POLICY_MAX(NLA_U8, 7),
	[MRC_A_DENIAL_USID] = NLA_POLICY_MIN(NLA_U16, 1),
	[MRC_A_DENIAL_NEXT_USID] = NLA_POLICY_MIN(NLA_U16, 1),
	[MRC_A_DENIAL_SID] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_DENIAL_SID_MASK] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_DENIAL_ENTROPY] = { .type = NLA_U32, },
	[MRC_A_DENIAL_ENTROPY_MASK] = { .type = NLA_U32, },
	[MRC_A_DENIAL_EV_PROFILE] = { .type = NLA_U32, },
	[MRC_A_DENIAL_PEER] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_DENIAL_PEER_LEN] = NLA_POLICY_MAX(NLA_U8, 128),
};

/* MRC_CMD_PATH_GET - dump */
static const struct nla_policy mrc_path_get_nl_policy[MRC_A_PATH_PEER + 1] = {
	[MRC_A_PATH_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_PATH_PEER] = NLA_POLICY_EXACT_LEN(16),
};

/* MRC_CMD_PATH_RESOLVE - dump */
static const struct nla_policy mrc_path_resolve_nl_policy[MRC_A_PATH_EV_PROFILE + 1] = {
	[MRC_A_PATH_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_PATH_PEER] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PATH_EV_PROFILE] = { .type = NLA_U32, },
};

/* MRC_CMD_CONN_GET - dump */
static const struct nla_policy mrc_conn_get_nl_policy[MRC_A_CONN_IFINDEX + 1] = {
	[MRC_A_CONN_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* MRC_CMD_STATS_GET - do */
static const struct nla_policy mrc_stats_get_do_nl_policy[MRC_A_STATS_IFINDEX + 1] = {
	[MRC_A_STATS_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* MRC_CMD_STATS_GET - dump */
static const struct nla_policy mrc_stats_get_dump_nl_policy[MRC_A_STATS_IFINDEX + 1] = {
	[MRC_A_STATS_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* MRC_CMD_PROBE - do */
static const struct nla_policy mrc_probe_nl_policy[MRC_A_BATCH_PROBE + 1] = {
	[MRC_A_BATCH_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_BATCH_COOKIE] = { .type = NLA_U64, },
	[MRC_A_BATCH_TIMEOUT_US] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_batch_timeout_us_range),
	[MRC_A_BATCH_PROBE] = NLA_POLICY_NESTED(mrc_batch_probe_nl_policy),
};

/* MRC_CMD_LISTENER_GET - dump */
static const struct nla_policy mrc_listener_get_nl_policy[MRC_A_CONN_IFINDEX + 1] = {
	[MRC_A_CONN_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* Ops table for mrc */
const struct genl_split_ops mrc_nl_ops[29] = {
	{
		.cmd		= MRC_CMD_DEV_GET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_dev_get_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_dev_get_do_nl_policy,
		.maxattr	= MRC_A_DEV_IFINDEX,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_DEV_GET,
		.dumpit		= mrc_nl_dev_get_dumpit,
		.policy		= mrc_dev_get_dump_nl_policy,
		.maxattr	= MRC_A_DEV_IFINDEX,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_DEV_SET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_dev_set_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_dev_set_nl_policy,
		.maxattr	= MRC_A_DEV_PKEY,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PLANE_GET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_plane_get_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_plane_get_do_nl_policy,
		.maxattr	= MRC_A_PLANE_INDEX,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PLANE_GET,
		.dumpit		= mrc_nl_plane_get_dumpit,
		.policy		= mrc_plane_get_dump_nl_policy,
		.maxattr	= MRC_A_PLANE_IFINDEX,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PLANE_SET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_plane_set_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_plane_set_nl_policy,
		.maxattr	= MRC_A_PLANE_EXCLUSIVE,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PLANE_DEL,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_plane_del_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_plane_del_nl_policy,
		.maxattr	= MRC_A_PLANE_INDEX,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_ROUTE_GET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_route_get_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_route_get_do_nl_policy,
		.maxattr	= MRC_A_ROUTE_PREFIX,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_ROUTE_GET,
		.dumpit		= mrc_nl_route_get_dumpit,
		.policy		= mrc_route_get_dump_nl_policy,
		.maxattr	= MRC_A_ROUTE_IFINDEX,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_ROUTE_SET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_route_set_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_route_set_nl_policy,
		.maxattr	= MRC_A_ROUTE_EXCLUSIVE,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_ROUTE_DEL,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_route_del_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_route_del_nl_policy,
		.maxattr	= MRC_A_ROUTE_PREFIX_LEN,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_EV_PROFILE_GET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_ev_profile_get_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_ev_profile_get_do_nl_policy,
		.maxattr	= MRC_A_EV_PROFILE_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_EV_PROFILE_GET,
		.start		= mrc_nl_ev_profile_get_start,
		.dumpit		= mrc_nl_ev_profile_get_dumpit,
		.policy		= mrc_ev_profile_get_dump_nl_policy,
		.maxattr	= MRC_A_EV_PROFILE_IFINDEX,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_EV_PROFILE_SET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_ev_profile_set_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_ev_profile_set_nl_policy,
		.maxattr	= MRC_A_EV_PROFILE_EXCLUSIVE,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_EV_PROFILE_DEL,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_ev_profile_del_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_ev_profile_del_nl_policy,
		.maxattr	= MRC_A_EV_PROFILE_ID,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_CC_PROFILE_GET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_cc_profile_get_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_cc_profile_get_do_nl_policy,
		.maxattr	= MRC_A_CC_PROFILE_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_CC_PROFILE_GET,
		.dumpit		= mrc_nl_cc_profile_get_dumpit,
		.policy		= mrc_cc_profile_get_dump_nl_policy,
		.maxattr	= MRC_A_CC_PROFILE_IFINDEX,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_CC_PROFILE_SET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_cc_profile_set_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_cc_profile_set_nl_policy,
		.maxattr	= MRC_A_CC_PROFILE_EXCLUSIVE,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_CC_PROFILE_DEL,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_cc_profile_del_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_cc_profile_del_nl_policy,
		.maxattr	= MRC_A_CC_PROFILE_ID,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_DENIAL_GET,
		.dumpit		= mrc_nl_denial_get_dumpit,
		.policy		= mrc_denial_get_nl_policy,
		.maxattr	= MRC_A_DENIAL_IFINDEX,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_DENIAL_SET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_denial_set_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_denial_set_nl_policy,
		.maxattr	= MRC_A_DENIAL_EXCLUSIVE,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_DENIAL_DEL,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_denial_del_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_denial_del_nl_policy,
		.maxattr	= MRC_A_DENIAL_PEER_LEN,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PATH_GET,
		.dumpit		= mrc_nl_path_get_dumpit,
		.policy		= mrc_path_get_nl_policy,
		.maxattr	= MRC_A_PATH_PEER,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PATH_RESOLVE,
		.dumpit		= mrc_nl_path_resolve_dumpit,
		.policy		= mrc_path_resolve_nl_policy,
		.maxattr	= MRC_A_PATH_EV_PROFILE,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_CONN_GET,
		.start		= mrc_nl_conn_get_start,
		.dumpit		= mrc_nl_conn_get_dumpit,
		.policy		= mrc_conn_get_nl_policy,
		.maxattr	= MRC_A_CONN_IFINDEX,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_STATS_GET,
		.pre_doit	= mrc_nl_pre_doit,
		.doit		= mrc_nl_stats_get_doit,
		.post_doit	= mrc_nl_post_doit,
		.policy		= mrc_stats_get_do_nl_policy,
		.maxattr	= MRC_A_STATS_IFINDEX,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_STATS_GET,
		.start		= mrc_nl_stats_get_start,
		.dumpit		= mrc_nl_stats_get_dumpit,
		.policy		= mrc_stats_get_dump_nl_policy,
		.maxattr	= MRC_A_STATS_IFINDEX,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PROBE,
		.doit		= mrc_nl_probe_doit,
		.policy		= mrc_probe_nl_policy,
		.maxattr	= MRC_A_BATCH_PROBE,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_LISTENER_GET,
		.dumpit		= mrc_nl_listener_get_dumpit,
		.policy		= mrc_listener_get_nl_policy,
		.maxattr	= MRC_A_CONN_IFINDEX,
		.flags		= GENL_CMD_CAP_DUMP,
	},
};

static const struct genl_multicast_group mrc_nl_mcgrps[] = {
	[MRC_NLGRP_CONFIG] = { "config", },
	[MRC_NLGRP_PATHS] = { "paths", },
};
