/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR BSD-2-Clause */
/* The "mrc" generic netlink family. Its specification is netlink/mrc.yaml in
 * the manual. Devices themselves come and go by rtnetlink, as link kind "mrc".
 *
 * Each kind of object has its own attributes, at the top level of a message,
 * and the first of them is always the mrc device's ifindex. Requests need it;
 * a dump without it covers every device of the namespace. Replies carry the
 * command that was sent, and notifications the attributes of a reply.
 *
 * An "addr" is a struct in6_addr, with IPv4 mapped, and a prefix length counts
 * all 128 bits (10.0.0.0/8 has length 104). Integers are in host order. Strings
 * end in NUL and hold no control characters. Nests need NLA_F_NESTED. "multi"
 * attributes repeat, and "ro" ones appear only in replies.
 *
 * Anyone may read. All else needs CAP_NET_ADMIN over the namespace. A SET
 * creates its object if need be; with EXCLUSIVE, it fails with EEXIST otherwise.
 * One that changes nothing disturbs nothing and is not announced. A message is at
 * most 32 KiB long.
 */
#ifndef _UAPI_LINUX_MRC_NETLINK_H
#define _UAPI_LINUX_MRC_NETLINK_H

#define MRC_FAMILY_NAME		"mrc"
#define MRC_FAMILY_VERSION	1

#define MRC_MCGRP_CONFIG	"config"	/* changes to devices, planes and tables */
#define MRC_MCGRP_PATHS		"paths"		/* MRC_CMD_PATH_NTF */

#define MRC_OWNER_LEN		15		/* without the NUL */
#define MRC_REASON_LEN		127
#define MRC_PLANES_MAX		8
#define MRC_EVS_MAX		256
#define MRC_SPARES_MAX		128
#define MRC_FIELDS_MAX		24
#define MRC_WAYS_MAX		16777216	/* in a template; 65536 under SRv6 */
#define MRC_PROFILES_MAX	4096		/* of each kind, on a device */
#define MRC_ROUTES_MAX		262144
#define MRC_DENIALS_MAX		4096
#define MRC_PROBE_BATCH_MAX	256
#define MRC_PROBES_MAX		4096		/* unreported, on a device */
#define MRC_PROBE_RATE_MAX	250000		/* in a second, on a device */
#define MRC_PROBE_TIMEOUT_MAX	10000000	/* in microseconds */

enum {
	MRC_CMD_DEV_GET = 1,		/* do, dump */
	MRC_CMD_DEV_SET,		/* changes only what it names */
	MRC_CMD_DEV_NTF,

	MRC_CMD_PLANE_GET,		/* do (by INDEX), dump */
	MRC_CMD_PLANE_SET,		/* changes only what it names */
	MRC_CMD_PLANE_DEL,		/* by INDEX */
	MRC_CMD_PLANE_NTF,		/* also for carrier, MTU and rate */
	MRC_CMD_PLANE_DEL_NTF,		/* also when its interface goes */

	MRC_CMD_ROUTE_GET,		/* do (longest match for PREFIX), dump */
	MRC_CMD_ROUTE_SET,		/* replaces the whole route */
	MRC_CMD_ROUTE_DEL,		/* by PREFIX and PREFIX_LEN */
	MRC_CMD_ROUTE_NTF,
	MRC_CMD_ROUTE_DEL_NTF,

	MRC_CMD_EV_PROFILE_GET,		/* do (by ID), dump */
	MRC_CMD_EV_PROFILE_SET,		/* replaces the whole profile */
	MRC_CMD_EV_PROFILE_DEL,		/* EBUSY while a route uses it */
	MRC_CMD_EV_PROFILE_NTF,
	MRC_CMD_EV_PROFILE_DEL_NTF,

	MRC_CMD_CC_PROFILE_GET,		/* as for EV profiles */
	MRC_CMD_CC_PROFILE_SET,
	MRC_CMD_CC_PROFILE_DEL,
	MRC_CMD_CC_PROFILE_NTF,
	MRC_CMD_CC_PROFILE_DEL_NTF,

	MRC_CMD_DENIAL_GET,		/* dump */
	MRC_CMD_DENIAL_SET,		/* the key is OWNER with the conditions */
	MRC_CMD_DENIAL_DEL,		/* by ID, or else by that key */
	MRC_CMD_DENIAL_NTF,
	MRC_CMD_DENIAL_DEL_NTF,

	MRC_CMD_PATH_GET,		/* dump: paths of live peers, or of PEER */
	MRC_CMD_PATH_RESOLVE,		/* dump: the paths that PEER would get */
	MRC_CMD_PATH_NTF,		/* a path was retired or revived */

	MRC_CMD_CONN_GET,		/* dump */
	MRC_CMD_STATS_GET,		/* do, dump */

	MRC_CMD_PROBE,			/* sends a batch, and returns at once */
	MRC_CMD_PROBE_NTF,		/* its outcome, to the sender's socket only */

	__MRC_CMD_MAX,
	MRC_CMD_MAX = (__MRC_CMD_MAX - 1)
};

/* A device. TRIMMED and TRIMMED_LAST_HOP must differ from the four DSCPs that
 * are sent. Encapsulated packets are taken if their inner destination is the
 * device's, and their outer one is that or lies in the locator.
 */
enum {
	MRC_A_DEV_IFINDEX = 1,		/* u32 */
	MRC_A_DEV_IFNAME,		/* string, ro */
	MRC_A_DEV_UDP_PORT,		/* u16, 4971 by default */
	MRC_A_DEV_DSCP_DATA,		/* u8, 10: may be trimmed */
	MRC_A_DEV_DSCP_RETX,		/* u8, 12 */
	MRC_A_DEV_DSCP_NO_TRIM,		/* u8, 0 */
	MRC_A_DEV_DSCP_CONTROL,		/* u8, 48 */
	MRC_A_DEV_DSCP_TRIMMED,		/* u8, 49 */
	MRC_A_DEV_DSCP_TRIMMED_LAST_HOP, /* u8, 50 */
	MRC_A_DEV_LOCATOR,		/* addr; with the next, ::/0 by default */
	MRC_A_DEV_LOCATOR_LEN,		/* u8 */
	MRC_A_DEV_ADDRESS,		/* addr, multi, ro: set by rtnetlink; the first 64 */
	MRC_A_DEV_PLANES,		/* u32, ro: a bit for each plane */
	MRC_A_DEV_USABLE_PLANES,	/* u32, ro: enabled, not denied, with carrier */
	MRC_A_DEV_SEG6,			/* flag, ro: MRC_ENCAP_SEG6 is available */
	MRC_A_DEV_PKEY,			/* u16, 0xffff: a full member's, from 0x8001 */

	__MRC_A_DEV_MAX,
	MRC_A_DEV_MAX = (__MRC_A_DEV_MAX - 1)
};

/* A plane. A new one needs LINK; without INDEX, a SET means the plane that has
 * LINK, or else the lowest free index. The LINK of a plane cannot change.
 * Setting an interface's master by rtnetlink adds or deletes a plane too.
 */
enum {
	MRC_A_PLANE_IFINDEX = 1,	/* u32 */
	MRC_A_PLANE_INDEX,		/* u8, from 0 */
	MRC_A_PLANE_LINK,		/* u32: the ifindex of its interface */
	MRC_A_PLANE_LINK_NAME,		/* string, ro */
	MRC_A_PLANE_GATEWAY,		/* addr; :: sets on-link, absent in replies */
	MRC_A_PLANE_RATE_MBPS,		/* u32; 0, the default, follows the link */
	MRC_A_PLANE_ENABLED,		/* u8, 1; with 0 it is drained: only receives */
	MRC_A_PLANE_CARRIER,		/* u8, ro: up, with carrier */
	MRC_A_PLANE_RESOLVED,		/* u8, ro: its gateway's MAC address is known */
	MRC_A_PLANE_MTU,		/* u32, ro */
	MRC_A_PLANE_EFFECTIVE_RATE_MBPS, /* u32, ro */
	MRC_A_PLANE_PAD,
	MRC_A_PLANE_TX_PACKETS,		/* u64, ro: the mrc device's traffic only */
	MRC_A_PLANE_TX_BYTES,		/* u64, ro: from the outer IP header on */
	MRC_A_PLANE_RX_PACKETS,		/* u64, ro */
	MRC_A_PLANE_RX_BYTES,		/* u64, ro */
	MRC_A_PLANE_TX_DROPPED,		/* u64, ro */
	MRC_A_PLANE_EXCLUSIVE,		/* flag */

	__MRC_A_PLANE_MAX,
	MRC_A_PLANE_MAX = (__MRC_A_PLANE_MAX - 1)
};

/* A route gives the peers in a prefix their profiles. Others get profiles 0. A
 * peer is on the fabric if a route or the IP routing table leads to it through
 * the device. Ordinary IP traffic goes by the IP routing table alone.
 */
enum {
	MRC_A_ROUTE_IFINDEX = 1,	/* u32 */
	MRC_A_ROUTE_PREFIX,		/* addr */
	MRC_A_ROUTE_PREFIX_LEN,		/* u8 */
	MRC_A_ROUTE_EV_PROFILE,		/* u32, 0 */
	MRC_A_ROUTE_CC_PROFILE,		/* u32, 0 */
	MRC_A_ROUTE_LEAF,		/* u32, 0: for MRC_FIELD_SOURCE_LEAF */
	MRC_A_ROUTE_OWNER,		/* string: who made it; optional */
	MRC_A_ROUTE_EXCLUSIVE,		/* flag */

	__MRC_A_ROUTE_MAX,
	MRC_A_ROUTE_MAX = (__MRC_A_ROUTE_MAX - 1)
};

enum mrc_ev_type {
	MRC_EV_TYPE_ECMP,		/* switches hash the EV */
	MRC_EV_TYPE_STRUCTURED,		/* switches read fields of the EV; IPv6 only */
	MRC_EV_TYPE_SRV6,		/* switches follow uSIDs; IPv6 only */
};

enum mrc_encap {
	MRC_ENCAP_NONE,
	MRC_ENCAP_SEG6,			/* with an SRH */
	MRC_ENCAP_SEG6_REDUCED,		/* with none, unless there is a SEGMENT */
};

/* An EV profile. Profile 0 always exists: it starts as ECMP, and deleting it
 * makes it so again.
 *
 * Paths come from the list of ENTRY attributes if there is one. If not, ECMP
 * draws EVs at random, and the other types write each FIELD into a template:
 * the 32 bits of ENTROPY, or the 256 of SID and SEGMENT. Fields other than
 * uplinks also apply to the entries of a list.
 *
 * From leaf 5 over 256 spines, with uSIDs of role:3 plane:3 index:10 and peers
 * at fd00:0:LEAF:PORT::1, SID is 5f00:0:2005:4000:2000:6000:: and the fields are
 *
 *	plane	at offsets 35, 51, 67 and 83, width 3
 *	uplink	at 54, width 10, count 256
 *	leaf	at 70, width 10
 *	peer	at 86, width 10, peer offset 54
 *
 * Peers under the same leaf need a second, shorter profile.
 */
enum {
	MRC_A_EV_PROFILE_IFINDEX = 1,	/* u32 */
	MRC_A_EV_PROFILE_ID,		/* u32 */
	MRC_A_EV_PROFILE_OWNER,		/* string, optional */
	MRC_A_EV_PROFILE_TYPE,		/* u8, enum mrc_ev_type; ECMP */
	MRC_A_EV_PROFILE_ENCAP,		/* u8, enum mrc_encap; SEG6 under SRv6 */
	MRC_A_EV_PROFILE_EVS,		/* u16: in use to a peer; 128 for ECMP, or 256 */
	MRC_A_EV_PROFILE_SPARES,	/* u16: at most, and by default, EVS / 2 */
	MRC_A_EV_PROFILE_MIN_ACTIVE,	/* u16, 1: paths that are never retired */
	MRC_A_EV_PROFILE_ENTROPY,	/* u32: flow label[15:0], then source port */
	MRC_A_EV_PROFILE_SID,		/* addr: the outer destination */
	MRC_A_EV_PROFILE_SEGMENT,	/* addr: continues SID in the SRH; optional */
	MRC_A_EV_PROFILE_BLOCK_LEN,	/* u8, 32: bits before the uSIDs; 16 to 112 by 16 */
	MRC_A_EV_PROFILE_FIELD,		/* nest MRC_A_FIELD_*, multi */
	MRC_A_EV_PROFILE_ENTRY,		/* nest MRC_A_ENTRY_*, multi; at most 384 */
	MRC_A_EV_PROFILE_EXCLUSIVE,	/* flag */

	__MRC_A_EV_PROFILE_MAX,
	MRC_A_EV_PROFILE_MAX = (__MRC_A_EV_PROFILE_MAX - 1)
};

enum mrc_field_source {
	MRC_FIELD_SOURCE_PLANE,		/* the plane's index */
	MRC_FIELD_SOURCE_UPLINK,	/* each of 0 to COUNT - 1; several multiply */
	MRC_FIELD_SOURCE_LEAF,		/* the route's LEAF */
	MRC_FIELD_SOURCE_PEER,		/* WIDTH bits of the peer's address */
};

/* A field replaces bits of a template with BASE plus the value of its source.
 * Fields do not overlap. Where a value does not fit, there is no path.
 */
enum {
	MRC_A_FIELD_SOURCE = 1,		/* u8, enum mrc_field_source */
	MRC_A_FIELD_OFFSET,		/* u8: in bits, from the most significant */
	MRC_A_FIELD_WIDTH,		/* u8: 1 to 32 */
	MRC_A_FIELD_BASE,		/* u32, 0 */
	MRC_A_FIELD_COUNT,		/* u32: for an uplink, which needs it */
	MRC_A_FIELD_PEER_OFFSET,	/* u8: for a peer field, which needs it */

	__MRC_A_FIELD_MAX,
	MRC_A_FIELD_MAX = (__MRC_A_FIELD_MAX - 1)
};

enum {
	MRC_A_ENTRY_PLANE = 1,		/* u8 */
	MRC_A_ENTRY_ENTROPY,		/* u32; optional under SRv6 */
	MRC_A_ENTRY_SID,		/* addr: under SRv6 */
	MRC_A_ENTRY_SEGMENT,		/* addr, optional */

	__MRC_A_ENTRY_MAX,
	MRC_A_ENTRY_MAX = (__MRC_A_ENTRY_MAX - 1)
};

/* A congestion profile, for NSCC. Profile 0 always exists. A setting that is
 * absent or 0 follows from the planes' rates and the measured round trip, and is
 * absent from replies. Times reach 1 s and sizes 256 MiB.
 */
enum {
	MRC_A_CC_PROFILE_IFINDEX = 1,	/* u32 */
	MRC_A_CC_PROFILE_ID,		/* u32 */
	MRC_A_CC_PROFILE_OWNER,		/* string, optional */
	MRC_A_CC_PROFILE_BASE_RTT_NS,	/* u32 */
	MRC_A_CC_PROFILE_TARGET_DELAY_NS, /* u32 */
	MRC_A_CC_PROFILE_QA_THRESHOLD_NS, /* u32 */
	MRC_A_CC_PROFILE_ADJUST_PERIOD_NS, /* u32 */
	MRC_A_CC_PROFILE_ADJUST_BYTES,	/* u32 */
	MRC_A_CC_PROFILE_MAX_CWND,	/* u32, bytes */
	MRC_A_CC_PROFILE_FI,		/* u32, bytes */
	MRC_A_CC_PROFILE_ETA,		/* u32, bytes */
	MRC_A_CC_PROFILE_FI_SCALE,	/* u32, thousandths, up to 64000 */
	MRC_A_CC_PROFILE_GAMMA,		/* u32, thousandths, up to 1000 */
	MRC_A_CC_PROFILE_MAX_MD_JUMP,	/* u32, thousandths, up to 1000 */
	MRC_A_CC_PROFILE_QA_GATE,	/* u8, up to 8 */
	MRC_A_CC_PROFILE_DISABLE_QA,	/* flag */
	MRC_A_CC_PROFILE_EXCLUSIVE,	/* flag */

	__MRC_A_CC_PROFILE_MAX,
	MRC_A_CC_PROFILE_MAX = (__MRC_A_CC_PROFILE_MAX - 1)
};

/* A denial forbids the paths that meet all of its conditions, PLANE to PEER_LEN,
 * to everything but probes. It needs at least one. Owners do not touch each
 * other's denials: a path is allowed again when the last that covers it goes.
 *
 *	a plane		PLANE
 *	a switch	USID
 *	a link		USID and NEXT_USID, which match side by side in either order
 *	a port SID	SID and SID_MASK, where a uSID's meaning depends on its place
 *	a path		SID, or PLANE and ENTROPY, perhaps with PEER or EV_PROFILE
 */
enum {
	MRC_A_DENIAL_IFINDEX = 1,	/* u32 */
	MRC_A_DENIAL_ID,		/* u32: chosen by the kernel */
	MRC_A_DENIAL_OWNER,		/* string, optional */
	MRC_A_DENIAL_REASON,		/* string, optional */
	MRC_A_DENIAL_PLANE,		/* u8 */
	MRC_A_DENIAL_USID,		/* u16, not 0 */
	MRC_A_DENIAL_NEXT_USID,		/* u16, not 0 */
	MRC_A_DENIAL_SID,		/* addr */
	MRC_A_DENIAL_SID_MASK,		/* addr, all ones */
	MRC_A_DENIAL_ENTROPY,		/* u32 */
	MRC_A_DENIAL_ENTROPY_MASK,	/* u32, all ones */
	MRC_A_DENIAL_EV_PROFILE,	/* u32 */
	MRC_A_DENIAL_PEER,		/* addr */
	MRC_A_DENIAL_PEER_LEN,		/* u8, 128 */
	MRC_A_DENIAL_EXCLUSIVE,		/* flag */

	__MRC_A_DENIAL_MAX,
	MRC_A_DENIAL_MAX = (__MRC_A_DENIAL_MAX - 1)
};

enum mrc_ev_state {
	MRC_EV_STATE_GOOD,
	MRC_EV_STATE_SKIP,
	MRC_EV_STATE_ASSUMED_BAD,
	MRC_EV_STATE_DENIED,
};

/* A path to a peer. MRC_CMD_PATH_RESOLVE needs IFINDEX and PEER, may name an
 * EV_PROFILE, and reports nothing after STATE, which is GOOD or DENIED.
 */
enum {
	MRC_A_PATH_IFINDEX = 1,		/* u32 */
	MRC_A_PATH_PEER,		/* addr */
	MRC_A_PATH_LOCAL,		/* addr */
	MRC_A_PATH_EV_PROFILE,		/* u32: the one in effect */
	MRC_A_PATH_PLANE,		/* u8 */
	MRC_A_PATH_ENTROPY,		/* u32 */
	MRC_A_PATH_VARIANTS,		/* u16: EVs, from ENTROPY up, that take this path */
	MRC_A_PATH_ENCAP,		/* u8, enum mrc_encap */
	MRC_A_PATH_SID,			/* addr, under SRv6 */
	MRC_A_PATH_SEGMENT,		/* addr, if any */
	MRC_A_PATH_STATE,		/* u8, enum mrc_ev_state */
	MRC_A_PATH_SPARE,		/* flag */
	MRC_A_PATH_PAD,
	MRC_A_PATH_RTT_NS,		/* u64 */
	MRC_A_PATH_PACKETS,		/* u64 */
	MRC_A_PATH_LOSSES,		/* u64 */

	__MRC_A_PATH_MAX,
	MRC_A_PATH_MAX = (__MRC_A_PATH_MAX - 1)
};

enum mrc_conn_type {
	MRC_CONN_TYPE_STREAM = 1,
	MRC_CONN_TYPE_RDM,
};

enum mrc_conn_state {
	MRC_CONN_STATE_IDLE,
	MRC_CONN_STATE_CONNECTING,
	MRC_CONN_STATE_READY,
	MRC_CONN_STATE_FAILED,
};

/* A queue pair. Only its owner and administrators are told the two QPNs. */
enum {
	MRC_A_CONN_IFINDEX = 1,		/* u32; 0 before it has a device */
	MRC_A_CONN_TYPE,		/* u8, enum mrc_conn_type */
	MRC_A_CONN_STATE,		/* u8, enum mrc_conn_state */
	MRC_A_CONN_ERROR,		/* u32: a positive errno, once failed */
	MRC_A_CONN_LOCAL,		/* addr */
	MRC_A_CONN_LOCAL_PORT,		/* u16 */
	MRC_A_CONN_LOCAL_QPN,		/* u32 */
	MRC_A_CONN_PEER,		/* addr */
	MRC_A_CONN_PEER_PORT,		/* u16 */
	MRC_A_CONN_PEER_QPN,		/* u32 */
	MRC_A_CONN_UID,			/* u32 */
	MRC_A_CONN_PAD,
	MRC_A_CONN_INODE,		/* u64: its socket's, as under /proc/PID/fd */
	MRC_A_CONN_PMTU,		/* u32 */
	MRC_A_CONN_SRTT_NS,		/* u64 */
	MRC_A_CONN_BASE_RTT_NS,		/* u64 */
	MRC_A_CONN_CWND,		/* u32, bytes */
	MRC_A_CONN_INFLIGHT,		/* u32, bytes */
	MRC_A_CONN_WINDOW,		/* u32, packets */
	MRC_A_CONN_TX_BYTES,		/* u64 */
	MRC_A_CONN_RX_BYTES,		/* u64 */
	MRC_A_CONN_RETRANSMITS,		/* u64 */
	MRC_A_CONN_PLANE_PACKETS,	/* u64[8]: writes sent on each plane */

	__MRC_A_CONN_MAX,
	MRC_A_CONN_MAX = (__MRC_A_CONN_MAX - 1)
};

/* A device's counters. Names are permanent; their order and number are not. */
enum {
	MRC_A_STATS_IFINDEX = 1,	/* u32 */
	MRC_A_STATS_COUNTER,		/* nest MRC_A_COUNTER_*, multi */

	__MRC_A_STATS_MAX,
	MRC_A_STATS_MAX = (__MRC_A_STATS_MAX - 1)
};

enum {
	MRC_A_COUNTER_NAME = 1,		/* string */
	MRC_A_COUNTER_PAD,
	MRC_A_COUNTER_VALUE,		/* u64 */

	__MRC_A_COUNTER_MAX,
	MRC_A_COUNTER_MAX = (__MRC_A_COUNTER_MAX - 1)
};

/* A batch of probes. It is taken whole or not at all: EBUSY means too many are
 * unreported, and EAGAIN too high a rate. When all have been answered, or else
 * at the timeout, the socket that sent it gets one MRC_CMD_PROBE_NTF with
 * sequence number 0, the COOKIE, and a RESULT for each PROBE, in order. That can
 * happen before the request's own acknowledgment. Probes ignore denials and
 * drains.
 */
enum {
	MRC_A_BATCH_IFINDEX = 1,	/* u32 */
	MRC_A_BATCH_PAD,
	MRC_A_BATCH_COOKIE,		/* u64, 0 */
	MRC_A_BATCH_TIMEOUT_US,		/* u32, 1000000 */
	MRC_A_BATCH_PROBE,		/* nest MRC_A_PROBE_*, multi */
	MRC_A_BATCH_RESULT,		/* nest MRC_A_RESULT_*, multi, ro */

	__MRC_A_BATCH_MAX,
	MRC_A_BATCH_MAX = (__MRC_A_BATCH_MAX - 1)
};

/* One probe. With a PEER it is a standard endpoint request, which any MRC host
 * answers by a path of its own choice. With none it is addressed to ourselves,
 * needs a SID that leads back here, and is matched when it returns.
 */
enum {
	MRC_A_PROBE_PLANE = 1,		/* u8 */
	MRC_A_PROBE_PEER,		/* addr, optional */
	MRC_A_PROBE_LOCAL,		/* addr; one of the device's by default */
	MRC_A_PROBE_ENTROPY,		/* u32, 0xc000 */
	MRC_A_PROBE_SID,		/* addr; with none it is not encapsulated */
	MRC_A_PROBE_SEGMENT,		/* addr, optional */
	MRC_A_PROBE_ENCAP,		/* u8, enum mrc_encap; SEG6_REDUCED with a SID */
	MRC_A_PROBE_SIZE,		/* u16: pads the outer IP packet to this, less 0 to 3 */
	MRC_A_PROBE_DSCP,		/* u8; the device's control class by default */
	MRC_A_PROBE_PORT_STATUS,	/* u32: makes it a port status update with this mask */

	__MRC_A_PROBE_MAX,
	MRC_A_PROBE_MAX = (__MRC_A_PROBE_MAX - 1)
};

/* ERROR is 0, ETIMEDOUT, or why the probe never left: ENODEV (no such plane),
 * ENETDOWN (no carrier), EMSGSIZE (over the plane's MTU) or ENOBUFS.
 */
enum {
	MRC_A_RESULT_ERROR = 1,		/* u32: a positive errno */
	MRC_A_RESULT_PLANE,		/* u8: where the answer came in */
	MRC_A_RESULT_PAD,
	MRC_A_RESULT_RTT_NS,		/* u64: the peer's service time included */

	__MRC_A_RESULT_MAX,
	MRC_A_RESULT_MAX = (__MRC_A_RESULT_MAX - 1)
};

#endif /* _UAPI_LINUX_MRC_NETLINK_H */
