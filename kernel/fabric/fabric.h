/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fabric's interface to the transport.
 *
 * An mrc device enslaves up to eight Ethernet interfaces, each on an independent network
 * called a plane. The fabric layer lists the paths to a peer over those planes, and handles
 * what surrounds the base transport header (BTH) and payload: IP, UDP, SRv6 and the
 * invariant CRC (iCRC). A packet's entropy value (EV) is its UDP source port and 16 bits of
 * its flow label, which switches use to choose a path unless SRv6 spells the path out.
 *
 * Addresses are IPv6 throughout, with IPv4 mapped. Unless a function says that
 * it sleeps, it needs rcu_read_lock() and may be called from a softirq.
 */
#ifndef _MRC_FABRIC_FABRIC_H
#define _MRC_FABRIC_FABRIC_H

#include <linux/if_ether.h>
#include <linux/in6.h>
#include <linux/skbuff.h>

#include "proto/limits.h"
#include "proto/nscc_profile.h"

struct mrc_dev;
struct mrc_train;

/* Endpoint requests whose id has this bit are the prober's, not the transport's. */
#define MRC_ENDPOINT_ID_FABRIC	0x8000

/* In place of an ifindex: any device that is not in a VRF. */
#define MRC_IFINDEX_NO_VRF	(-1)

enum mrc_class {
	MRC_CLASS_DATA,		/* ECT; may be trimmed */
	MRC_CLASS_RETX,		/* likewise, for a retransmission */
	MRC_CLASS_NO_TRIM,	/* ECT; for a peer that does not NACK trimmed packets */
	MRC_CLASS_CONTROL,	/* not ECT */
};

enum mrc_trim {
	MRC_TRIM_NONE,
	MRC_TRIM_FABRIC,
	MRC_TRIM_LAST_HOP,
};

/**
 * struct mrc_dest - a pair of addresses, and the profiles to use between them
 * @local: our address
 * @remote: the peer's address
 * @ev_profile: the EV profile to use, or 0 for the route's
 * @cc_profile: the congestion profile to use, or 0 for the route's
 */
struct mrc_dest {
	struct in6_addr local;
	struct in6_addr remote;
	u32 ev_profile;
	u32 cc_profile;
};

/**
 * struct mrc_path - one path through the fabric
 * @sid: under SRv6, the outer destination address
 * @segment: under SRv6, the SRH segment that continues @sid, if any
 * @entropy: the first EV
 * @variants: how many consecutive EVs, from @entropy, take this same path. SRv6 switches
 *	ignore the EV, so a fabric with few paths still gets the configured number of EVs.
 * @plane: the index of the path's plane
 * @encap: an &enum mrc_encap, or %MRC_ENCAP_LOOPBACK; private to the fabric
 * @denied: a denial covers the path, or its plane is disabled
 */
struct mrc_path {
	struct in6_addr sid;
	struct in6_addr segment;
	u32 entropy;
	u16 variants;
	u8 plane;
	u8 encap:7;
	u8 denied:1;
};

/**
 * struct mrc_path_list - the paths to one peer; never changed once built
 * @rcu: for mrc_path_list_free()
 * @cc: the congestion profile
 * @denials: bit (id % 64) is set for each denial that covered a candidate path
 * @ev_profile: the id of the EV profile
 * @cc_profile: and of @cc
 * @rate_mbps: the rate of each plane; never 0 for a plane that has paths
 * @mtu: the most bytes from BTH to pad that every plane can carry
 * @active: how many paths of each plane to use at once; the rest are spares
 * @min_active: how many paths must never be retired
 * @loopback: the peer is this host; there is one path, on plane 0
 * @count: the number of @paths, at most %MRC_MAX_PATHS
 * @paths: sorted by plane; distinct, except that ECMP may hash two EVs to the same links
 */
struct mrc_path_list {
	struct rcu_head rcu;
	struct mrc_nscc_profile cc;
	u64 denials;
	u32 ev_profile;
	u32 cc_profile;
	u32 rate_mbps[MRC_MAX_PLANES];
	u32 mtu;
	u16 active;
	u16 min_active;
	bool loopback;
	u16 count;
	struct mrc_path paths[];
};

/**
 * struct mrc_changes - a batch of changes to a device
 * @list: those that may leave most peers alone; private to the fabric
 * @all: a change may touch any peer: a plane, an address, an MTU or a rate
 * @carrier: the result of mrc_dev_planes() may have changed
 */
struct mrc_changes {
	struct list_head list;
	bool all;
	bool carrier;
};

/**
 * struct mrc_tx - how to send one packet
 * @dest: the addresses
 * @path: the path
 * @mac: the destination MAC address, or NULL to use the neighbour table
 * @entropy: the EV, which is one of @path's variants
 * @udp_len: for a NACK of a trimmed packet, the value of the UDP length field; otherwise 0
 * @class: selects the DSCP and ECN bits
 * @write: the packet counts against the limit of the plane's port
 */
struct mrc_tx {
	const struct mrc_dest *dest;
	const struct mrc_path *path;
	const u8 *mac;
	u32 entropy;
	u16 udp_len;
	enum mrc_class class;
	bool write;
};

/**
 * struct mrc_rx - the lower headers of a received packet
 * @local: the destination address
 * @remote: the source address
 * @entropy: the EV
 * @len: the bytes from BTH to pad, at least a BTH; the skb may hold more
 * @udp_len: the UDP length field
 * @mac: the source MAC address; zeros if this host sent the packet
 * @plane: the plane that the packet arrived on
 * @congested: the inner or outer IP header was marked CE
 * @trim: whether a switch cut off the payload, and with it the iCRC
 */
struct mrc_rx {
	struct in6_addr local;
	struct in6_addr remote;
	u32 entropy;
	u32 len;
	u16 udp_len;
	u8 mac[ETH_ALEN];
	u8 plane;
	bool congested;
	enum mrc_trim trim;
};

/**
 * struct mrc_room - what the planes' ports can take, for one sender at one moment
 * @held: the bytes of writes that each port holds
 * @share: the bytes at which it is full for this sender, whose turn then ends
 * @urgent: the same, for a write that may go ahead of other senders
 * @full: the ports that have reached @share
 * @overfull: and @urgent
 */
struct mrc_room {
	u32 held[MRC_MAX_PLANES];
	u32 share[MRC_MAX_PLANES];
	u32 urgent[MRC_MAX_PLANES];
	u8 full;
	u8 overfull;
};

static inline void mrc_room_take(struct mrc_room *room, u8 plane, u32 bytes)
{
	room->held[plane] += bytes;
	if (room->held[plane] >= room->share[plane])
		room->full |= BIT(plane);
	if (room->held[plane] >= room->urgent[plane])
		room->overfull |= BIT(plane);
}

/* A sender's place in the list of each plane for which it waits. Freed under RCU. */
struct mrc_waiter {
	struct list_head nodes[MRC_MAX_PLANES];
};

/**
 * struct mrc_fabric_ops - the fabric's calls into the transport
 * @attach: a device is being created. Returns the value for mrc_dev_transport(), or
 *	an ERR_PTR(). Sleeps, under RTNL.
 * @detach: the device is being deleted, and no @receive or @steer still runs. The device
 *	is freed an RCU grace period later. Sleeps, under RTNL.
 * @reconfigure: some path lists may be out of date. Sleeps, and must not take RTNL.
 * @receive: consumes a packet that has a good iCRC or was trimmed. The skb is not shared,
 *	its data start at the BTH, and the first mrc_wire_peek_len() bytes, or all
 *	&mrc_rx.len if fewer, are linear. Bottom halves are off.
 * @receive_train: likewise for a whole train, of which &mrc_rx.len and &mrc_rx.udp_len are
 *	the sums. Returns false to leave the skb alone, and @receive its packets one by one.
 * @refused: an ICMP error says that @rx->remote does not take MRC. It quotes @rx->len bytes of
 *	a packet of ours, from the BTH on. Only the addresses and length in @rx are set. Softirq.
 * @steer: picks a healthy path for an ordinary IP flow, or returns false to
 *	leave the choice to the fabric. Bottom halves are off.
 * @turn: the waiter has left the plane's list, and may send on that plane. Softirq.
 */
struct mrc_fabric_ops {
	void *(*attach)(struct mrc_dev *mdev);
	void (*detach)(struct mrc_dev *mdev);
	void (*reconfigure)(struct mrc_dev *mdev, const struct mrc_changes *changes);
	void (*receive)(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_rx *rx);
	bool (*receive_train)(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_rx *rx,
			      const struct mrc_train *train);
	void (*refused)(struct mrc_dev *mdev, const u8 *quote, const struct mrc_rx *rx);
	bool (*steer)(struct mrc_dev *mdev, const struct in6_addr *remote, u32 flow_hash,
		      struct mrc_path *path);
	void (*turn)(struct mrc_waiter *waiter, u8 plane);
};

/* change.c */

/* Whether &mrc_fabric_ops.reconfigure is due or running. */
bool mrc_dev_is_changing(struct mrc_dev *mdev);

/* dev.c */

/* The private part of @dev, or NULL if @dev is not an mrc device. */
struct mrc_dev *mrc_dev_from_netdev(const struct net_device *dev);

/* These need RCU, and return NULL if there is no such mrc device. */
struct mrc_dev *mrc_dev_by_index(struct net *net, int ifindex);
struct mrc_dev *mrc_dev_first(const struct net *net);

struct net_device *mrc_dev_netdev(const struct mrc_dev *mdev);
void *mrc_dev_transport(const struct mrc_dev *mdev);
u16 mrc_dev_pkey(const struct mrc_dev *mdev);

/* Whether a packet with this partition key belongs to the device's partition. */
bool mrc_dev_in_partition(const struct mrc_dev *mdev, u16 pkey);

/* A bit for each plane that is enabled, not denied, and has carrier at this moment. */
u8 mrc_dev_planes(const struct mrc_dev *mdev);

/* address.c */

/* The device that has the fabric address @local, or NULL. */
struct mrc_dev *mrc_dev_by_address(struct net *net, const struct in6_addr *local);

/* route.c */

/* Whether a socket that is bound to @ifindex may use @mdev. @ifindex is the device itself,
 * its VRF, %MRC_IFINDEX_NO_VRF, or 0 for any.
 */
bool mrc_dev_matches(const struct mrc_dev *mdev, int ifindex);

/* The device that leads to @dest->remote, among those that match @ifindex and, if that is
 * set, @dest->local. Fills in @dest->local if it is unspecified.
 * Fails with -ENETUNREACH if the peer is off the fabric, or -EADDRNOTAVAIL.
 */
struct mrc_dev *mrc_dev_route(struct net *net, int ifindex, struct mrc_dest *dest);

/* neigh/resolve.c */

/* Confirms the neighbour entry that plane @index uses for @remote, as dst_confirm() would.
 * Call it when a packet sent on that plane is acknowledged. Bottom halves are off.
 */
void mrc_dev_confirm(struct mrc_dev *mdev, u8 index, const struct in6_addr *remote);

/* offload.c */

/* How many packets of @len bytes, from BTH to iCRC, one skb may carry on @path. That is 1 where
 * more would cost more than they save, unless we @insist.
 */
u32 mrc_offload_packets(struct mrc_dev *mdev, const struct mrc_dest *dest,
			const struct mrc_path *path, u32 len, bool insist);

/* path.c */

/* Lists the paths to @dest. The same configuration gives the same paths in the same order.
 * Sleeps, and needs no lock, but the caller keeps @mdev alive. Fails with -ENOENT if @dest
 * names a profile that does not exist, -ENETUNREACH if there is no path, or -ENOMEM.
 */
struct mrc_path_list *mrc_path_list_build(struct mrc_dev *mdev, const struct mrc_dest *dest);

/* A copy of @list with the paths that have a bit in @keep, or an ERR_PTR(). Sleeps. */
struct mrc_path_list *mrc_path_list_select(const struct mrc_path_list *list,
					   const unsigned long *keep);

/* Whether @changes may have outdated @list, which was built for @dest. */
bool mrc_path_list_is_stale(const struct mrc_path_list *list, struct mrc_dev *mdev,
			    const struct mrc_dest *dest, const struct mrc_changes *changes);

/* Frees @list after an RCU grace period. Any context; its device may be gone. */
void mrc_path_list_free(struct mrc_path_list *list);

/* The id of the EV profile that serves @dest. */
u32 mrc_path_ev_profile(struct mrc_dev *mdev, const struct mrc_dest *dest);

/* Picks by @hash an allowed path to @remote on @plane, without building a path list. */
bool mrc_path_find(struct mrc_dev *mdev, const struct in6_addr *remote, u8 plane, u32 hash,
		   struct mrc_path *path);

/* queue.c: these need bottom halves off. */

/* Reads the room on @planes, for a sender whose turn it is on the planes in @turn. */
void mrc_queue_room(struct mrc_dev *mdev, u8 planes, u8 turn, struct mrc_room *room);

/* Asks for a turn on each of @planes. A waiter keeps any place that it has. */
void mrc_queue_wait(struct mrc_dev *mdev, struct mrc_waiter *waiter, u8 planes);
void mrc_queue_leave(struct mrc_dev *mdev, struct mrc_waiter *waiter);

/* The plane's qdisc or driver has refused a packet. Returns whether the port pauses. */
bool mrc_queue_dropped(struct mrc_dev *mdev, u8 plane);

/* A write of @waiter's has overtaken others in the plane's qdisc. */
void mrc_queue_overtaken(struct mrc_dev *mdev, const struct mrc_waiter *waiter, u8 plane);

/* When any sender last had a turn at any port. */
u64 mrc_queue_served_ns(const struct mrc_dev *mdev);

/* tx.c */

/* How many packets @skb is on the wire. */
static inline u32 mrc_skb_packets(const struct sk_buff *skb)
{
	return skb_is_gso(skb) ? skb_shinfo(skb)->gso_segs ?: 1 : 1;
}

/* An skb with headroom for the lower headers and room to put @len bytes. */
struct sk_buff *mrc_packet_alloc(unsigned int len);

/* Adds the partition key, pad, iCRC and lower headers to @skb, and transmits it. @skb starts
 * at the BTH, has a fragment slot free, and is always consumed. Bottom halves are off. Never
 * calls back into the transport, even for a peer on this host. Returns 0, -EBUSY if the
 * plane's qdisc or driver refused the packet, or another error.
 *
 * A train has its GSO fields set, and each packet but the last has room for its iCRC.
 */
int mrc_packet_send(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_tx *tx);

/* Like mrc_packet_send(), but to the source of @rx, for which no state is kept. Uses the path
 * that @hash picks on @plane, or else on the next usable plane. @skb may be NULL.
 */
void mrc_packet_reply(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_rx *rx, u8 plane,
		      u32 hash);

/* netdev.c */

int mrc_fabric_init(const struct mrc_fabric_ops *ops);
void mrc_fabric_exit(void);

#endif /* _MRC_FABRIC_FABRIC_H */
