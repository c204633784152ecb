/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The state of an mrc device and its planes, on which the rest of the fabric is built.
 *
 * All configuration changes under RTNL and is read under RCU. Objects are
 * replaced rather than edited, so a reader never sees half of a change.
 */
#ifndef _MRC_FABRIC_DEV_H
#define _MRC_FABRIC_DEV_H

#include <linux/hashtable.h>
#include <linux/mrc_netlink.h>
#include <linux/netdevice.h>
#include <linux/rhashtable-types.h>
#include <linux/rtnetlink.h>
#include <linux/xarray.h>

#include "fabric/fabric.h"
#include "fabric/stats.h"
#include "proto/backlog.h"
#include "proto/ratelimit.h"

#define MRC_LINK_KIND		"mrc"
#define MRC_CLASS_COUNT		(MRC_CLASS_CONTROL + 1)
#define MRC_PREFIX_LEN_MAX	128
#define MRC_MAPPED_PREFIX_LEN	96

struct mrc_change;
struct mrc_inbox;

enum mrc_profile_kind {
	MRC_PROFILE_EV,
	MRC_PROFILE_CC,
	MRC_PROFILE_KINDS
};

/* The parts of a device's configuration that netlink dumps separately. */
enum mrc_table {
	MRC_TABLE_NONE,
	MRC_TABLE_SETTINGS,
	MRC_TABLE_PLANES,
	MRC_TABLE_ROUTES,
	MRC_TABLE_EV_PROFILES,
	MRC_TABLE_CC_PROFILES,
	MRC_TABLE_DENIALS,
	MRC_TABLE_PATHS,	/* everything from which a peer's paths are made */
	MRC_TABLES
};

/**
 * struct mrc_settings - what an operator sets on a device
 * @rcu: for freeing
 * @locator: the prefix of the SRv6 outer destinations that the device decapsulates
 * @udp_port: the destination port of packets sent and received
 * @pkey: the partition key, with the full-member bit set
 * @locator_len: the length of @locator
 * @dscp: the DSCP of each &enum mrc_class
 * @dscp_trimmed: the DSCP that a switch gives a packet when it trims it
 * @dscp_trimmed_last_hop: the same, from the last switch on the path
 */
struct mrc_settings {
	struct rcu_head rcu;
	struct in6_addr locator;
	__be16 udp_port;
	u16 pkey;
	u8 locator_len;
	u8 dscp[MRC_CLASS_COUNT];
	u8 dscp_trimmed;
	u8 dscp_trimmed_last_hop;
};

/**
 * struct mrc_plane_config - what an operator sets on a plane
 * @rcu: for freeing
 * @gateway: the next hop, or unspecified if peers are on-link
 * @rate_mbps: the plane's rate, or 0 for the link's speed
 * @enabled: the plane may carry traffic
 */
struct mrc_plane_config {
	struct rcu_head rcu;
	struct in6_addr gateway;
	u32 rate_mbps;
	bool enabled;
};

/**
 * struct mrc_plane - one plane of a device
 * @mdev: the device
 * @link: the enslaved interface; no reference is held, as unregistering it deletes the plane
 * @config: the operator's settings
 * @index: the plane's place in &mrc_dev.planes
 * @link_rate_mbps: the speed that ethtool last reported
 * @solicit_at: the earliest time to repeat a neighbour solicitation
 * @solicit_gap_ns: the current interval between repeated solicitations
 * @reply_limit: limits the replies that start an address resolution
 * @reported_at: when an MLD query was last answered, in jiffies
 * @features: the features of @link that the plane turned on
 * @groups: the multicast groups joined on @link
 * @base: the device's counters for @index when the plane was added
 *
 * The fields from @solicit_at to @reported_at only limit rates, so they have no lock.
 */
struct mrc_plane {
	struct mrc_dev *mdev;
	struct net_device *link;
	struct mrc_plane_config __rcu *config;
	u8 index;
	u32 link_rate_mbps;
	ktime_t solicit_at;
	u32 solicit_gap_ns;
	struct mrc_ratelimit reply_limit;
	unsigned long reported_at;
	netdev_features_t features;
	struct list_head groups;
	u64 base[MRC_PLANE_COUNTER_COUNT];
};

/**
 * struct mrc_queue - the writes that one plane's port holds, and who waits to add more
 * @socket: is charged with those writes
 * @old_write_space: the callback that @socket came with
 * @napi: serves @waiters
 * @timer: ends a pause
 * @watch_timer: ends a watch
 * @lock: guards all below; the limit and whether anyone waits are also read without it
 * @waiters: each &struct mrc_waiter, in turn
 * @backlog: the limit
 * @served_ns: when @waiters were last served
 * @watched_ns: since when the port's rate has been watched, or 0
 * @watched_bytes: roughly, what the port has taken since
 * @since_turn: roughly, the bytes added while they waited, since the last one's turn
 * @filled: a waiter found the port full since it was last refilled
 * @paused: the port drops writes, and is left alone until @timer fires
 */
struct mrc_queue {
	struct socket *socket;
	void (*old_write_space)(struct sock *sk);
	struct napi_struct napi;
	struct hrtimer timer;
	struct hrtimer watch_timer;
	spinlock_t lock;	/* bottom halves off; nests inside a peer's lock */
	struct list_head waiters;
	struct mrc_backlog backlog;
	u64 served_ns;
	u64 watched_ns;
	u32 watched_bytes;
	u32 since_turn;
	bool filled;
	bool paused;
};

struct mrc_route_key {
	struct in6_addr prefix;
	u32 len;
};

/**
 * struct mrc_route - the profiles for the peers in one prefix
 * @rcu: for freeing
 * @node: in &mrc_route_table.hash
 * @index: in &mrc_route_table.list
 * @key: the prefix
 * @profiles: the id of the profile of each kind
 * @leaf: the peers' leaf switch, for the leaf field of an EV profile
 * @owner: a label for whoever added the route; padded with zeros
 */
struct mrc_route {
	struct rcu_head rcu;
	struct rhash_head node;
	u32 index;
	struct mrc_route_key key;
	u32 profiles[MRC_PROFILE_KINDS];
	u32 leaf;
	char owner[MRC_OWNER_LEN + 1];
};

/**
 * struct mrc_route_table - routes, by longest prefix
 * @hash: finds a route by prefix and length
 * @list: the same routes, numbered for dumps
 * @lengths: a bit for each prefix length in use
 * @users: how many routes have each length
 */
struct mrc_route_table {
	struct rhashtable hash;
	struct xarray list;
	DECLARE_BITMAP(lengths, MRC_PREFIX_LEN_MAX + 1);
	u32 users[MRC_PREFIX_LEN_MAX + 1];
};

/**
 * struct mrc_denial_table - the rules that forbid paths
 * @list: the denials, in order of id
 * @by_usid: the same denials by their uSID, which is 0 for those without one
 * @count: the length of @list
 * @last_id: the last id assigned
 * @planes: a bit for each plane that is denied as a whole
 */
struct mrc_denial_table {
	struct list_head list;
	DECLARE_HASHTABLE(by_usid, 9);
	u32 count;
	u32 last_id;
	u8 planes;
};

/**
 * struct mrc_prober - the controller's probes in flight
 * @lock: guards this structure and the batches
 * @ids: the pending probes, by id
 * @batches: the batches not yet reported
 * @count: the number of probes in @batches
 * @next_id: where the search for a free id starts
 * @limit: keeps probes to %MRC_PROBE_RATE_MAX a second
 */
struct mrc_prober {
	spinlock_t lock;	/* bottom halves off */
	struct xarray ids;
	struct list_head batches;
	u32 count;
	u32 next_id;
	struct mrc_ratelimit limit;
};

/**
 * struct mrc_dev - the private part of an mrc net_device
 * @dev: the net_device
 * @ops: the calls into the transport
 * @transport: what &mrc_fabric_ops.attach returned
 * @stats: the counters
 * @settings: the operator's settings
 * @planes: the planes, by index
 * @seg6_dst: a dst that points to @dev, because seg6_do_srh_encap() needs one
 * @seed: random, so that hosts choose different paths
 * @dead: the device is being deleted
 * @node: in mrc_dev_list()
 * @generation: counts the changes to each &enum mrc_table, for NLM_F_DUMP_INTR
 * @routes: the routes
 * @profiles: the profiles of each kind, by id
 * @profile_count: the number of profiles of each kind
 * @srv6_profiles: the number of EV profiles that encapsulate, which lowers the MTU
 * @denials: the denials
 * @prober: the controller's probes
 * @change_lock: guards @changes
 * @changes: what the transport is yet to be told
 * @change_work: tells the transport
 * @address_work: updates the planes when the device's addresses change
 * @rate_work: reads the speeds of the planes' links
 * @inboxes: the packets that each processor has received
 * @queues: by plane index; a queue outlives its plane, as that plane's packets may
 */
struct mrc_dev {
	struct net_device *dev;
	const struct mrc_fabric_ops *ops;
	void *transport;
	struct mrc_stats __percpu *stats;
	struct mrc_settings __rcu *settings;
	struct mrc_plane __rcu *planes[MRC_MAX_PLANES];
	struct metadata_dst *seg6_dst;
	u32 seed;
	bool dead;

	struct list_head node;
	u32 generation[MRC_TABLES];
	struct mrc_route_table routes;
	struct xarray profiles[MRC_PROFILE_KINDS];
	u32 profile_count[MRC_PROFILE_KINDS];
	u32 srv6_profiles;
	struct mrc_denial_table denials;
	struct mrc_prober prober;
	spinlock_t change_lock;		/* process context only */
	struct mrc_changes changes;
	struct work_struct change_work;
	struct work_struct address_work;
	struct work_struct rate_work;
	struct mrc_inbox __percpu *inboxes;
	struct mrc_queue queues[MRC_MAX_PLANES];
};

extern const struct device_type mrc_device_type;
extern struct pernet_operations mrc_dev_net_ops;

static inline struct mrc_plane *mrc_plane_get(const struct mrc_dev *mdev, u8 index)
{
	return rcu_dereference_rtnl(mdev->planes[index]);
}

static inline const struct mrc_plane_config *mrc_plane_config(const struct mrc_plane *plane)
{
	return rcu_dereference_rtnl(plane->config);
}

static inline bool mrc_plane_has_carrier(const struct mrc_plane *plane)
{
	return netif_running(plane->link) && netif_carrier_ok(plane->link);
}

static inline void mrc_plane_count(const struct mrc_plane *plane, enum mrc_plane_counter counter,
				   u32 amount)
{
	this_cpu_add(plane->mdev->stats->planes[plane->index][counter], amount);
}

/* Counts an skb of @len bytes as the @count packets that it is on the wire, each of which
 * repeats @header_len of them. The counter of bytes follows that of @packets.
 */
static inline void mrc_plane_count_wire(const struct mrc_plane *plane,
					enum mrc_plane_counter packets, u32 len, u32 count,
					u32 header_len)
{
	mrc_plane_count(plane, packets, count);
	mrc_plane_count(plane, packets + 1, len + (count - 1) * header_len);
}

/* These need RTNL or RCU. */
bool mrc_plane_ipv6_is_off(const struct mrc_plane *plane);
u8 mrc_plane_mask(const struct mrc_dev *mdev);
u32 mrc_plane_min_mtu(const struct mrc_dev *mdev, u8 mask);
u32 mrc_plane_rate_mbps(const struct mrc_plane *plane);

/* The devices of a namespace, linked by &mrc_dev.node. */
struct list_head *mrc_dev_list(const struct net *net);

/* Needs RTNL. Returns 1 if the settings changed, 0 if not, or an error. */
int mrc_dev_set(struct mrc_dev *mdev, const struct mrc_settings *settings,
		struct netlink_ext_ack *extack);

/* Updates the MTU, and has the transport rebuild the paths that @change touches, or all if
 * that is NULL. Needs RTNL.
 */
void mrc_dev_reconfigure(struct mrc_dev *mdev, const struct mrc_change *change);

#endif /* _MRC_FABRIC_DEV_H */
