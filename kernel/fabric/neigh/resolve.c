// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Resolves next hops, using the kernel's own neighbour tables.
 *
 * ND's terms cover ARP too. This file adds four things to what the kernel does:
 *
 * - Each plane answers solicitations for the fabric addresses, which are on the mrc device.
 * - Where planes share a switch, every port of a peer receives a solicitation and answers it.
 *   Each advertisement names its plane, and each of our planes keeps the one from its
 *   counterpart, the peer's plane of the same index, so that no two send to the same port.
 * - Solicitations are repeated after microseconds rather than a second, and even if the link
 *   has no address of its own, so that a link is usable as soon as it comes up.
 * - On a link with disable_ipv6 set, it sends the NUD probes and handles the advertisements.
 */

#include <linux/etherdevice.h>
#include <net/addrconf.h>
#include <net/arp.h>
#include <net/ndisc.h>
#include <net/route.h>

#include "fabric/address.h"
#include "fabric/neigh/neigh.h"
#include "fabric/route.h"
#include "proto/plane_mask.h"

#define MRC_SOLICIT_GAP_MIN_NS	(50 * NSEC_PER_USEC)
#define MRC_SOLICIT_GAP_MAX_NS	(250 * NSEC_PER_MSEC)
#define MRC_RESOLVE_WAIT_MS	20
#define MRC_REPLY_RESOLVE_NS	(250 * NSEC_PER_MSEC)
#define MRC_REPLY_RESOLVE_BURST	16

static const struct in6_addr *mrc_resolve_hop(const struct mrc_plane *plane,
					      const struct in6_addr *remote)
{
	const struct in6_addr *gateway = &mrc_plane_config(plane)->gateway;

	return ipv6_addr_any(gateway) ? remote : gateway;
}

static struct neighbour *mrc_resolve_find(struct net_device *link, const struct in6_addr *hop)
{
	if (ipv6_addr_v4mapped(hop))
		return __ipv4_neigh_lookup_noref(link, (__force u32)hop->s6_addr32[3]);
	return __ipv6_neigh_lookup_noref(link, hop);
}

static struct neighbour *mrc_resolve_get(struct net_device *link, const struct in6_addr *hop)
{
	struct neighbour *neigh = mrc_resolve_find(link, hop);

	if (likely(neigh))
		return neigh;
	if (ipv6_addr_v4mapped(hop))
		return __neigh_create(&arp_tbl, &hop->s6_addr32[3], link, false);
	return __neigh_create(&nd_tbl, hop, link, false);
}

static void mrc_resolve_solicit(struct mrc_plane *plane, const struct in6_addr *hop)
{
	struct mrc_discovery solicit = { .target = *hop };

	if (mrc_address_select(plane->mdev, hop, &solicit.solicitor))
		mrc_discovery_send(plane->link, &solicit, NULL);
}

/* Whether to repeat a solicitation now. The interval doubles, and resets after a quiet spell. */
static bool mrc_resolve_may_repeat(struct mrc_plane *plane)
{
	s64 late = ktime_get() - READ_ONCE(plane->solicit_at);
	u32 gap = READ_ONCE(plane->solicit_gap_ns);

	if (late < 0)
		return false;

	gap = late > MRC_SOLICIT_GAP_MAX_NS ? 0 : gap * 2;
	gap = clamp_t(u32, gap, MRC_SOLICIT_GAP_MIN_NS, MRC_SOLICIT_GAP_MAX_NS);
	WRITE_ONCE(plane->solicit_gap_ns, gap);
	WRITE_ONCE(plane->solicit_at, ktime_get() + gap);
	return true;
}

/* Whether to solicit a next hop whose entry was in @state before the last packet. */
static bool mrc_resolve_must_solicit(struct mrc_plane *plane, const struct in6_addr *hop, u8 state)
{
	if (state == NUD_INCOMPLETE)
		return mrc_resolve_may_repeat(plane);
	if (state == NUD_PROBE)
		return !ipv6_addr_v4mapped(hop) && mrc_plane_ipv6_is_off(plane) &&
		       mrc_resolve_may_repeat(plane);
	return !(state & NUD_VALID);
}

/* The neighbour layer queues packets for an unresolved next hop, and seconds later drops
 * them silently. A connection has often timed out by then. So once the advertisement is
 * overdue, further packets are dropped here, where they are counted.
 */
static bool mrc_resolve_is_overdue(const struct neighbour *neigh, u8 state)
{
	return state == NUD_INCOMPLETE &&
	       time_is_before_jiffies(READ_ONCE(neigh->updated) +
				      msecs_to_jiffies(MRC_RESOLVE_WAIT_MS));
}

int mrc_resolve_output(struct mrc_plane *plane, struct sk_buff *skb,
		       const struct in6_addr *remote)
{
	const struct in6_addr *hop = mrc_resolve_hop(plane, remote);
	struct neighbour *neigh = mrc_resolve_get(plane->link, hop);
	int err = -ENOBUFS;
	u8 state;

	if (IS_ERR(neigh)) {
		mrc_packet_drop(plane->mdev, skb, MRC_DROP_NO_NEIGHBOUR);
		return err;
	}

	state = READ_ONCE(neigh->nud_state);
	skb->dev = plane->link;

	/* A packet that waits for one neighbour must not keep the port from the others. */
	if (unlikely(!(state & NUD_VALID)))
		skb_orphan(skb);

	if (unlikely(mrc_resolve_is_overdue(neigh, state)))
		mrc_packet_drop(plane->mdev, skb, MRC_DROP_NO_NEIGHBOUR);
	else	/* The cached header has the EtherType of the gateway's IP version. */
		err = neigh_output(neigh, skb, skb->protocol != neigh->tbl->protocol);

	if (unlikely(mrc_resolve_must_solicit(plane, hop, state)))
		mrc_resolve_solicit(plane, hop);
	if (err == NET_XMIT_DROP)
		return -EBUSY;
	return net_xmit_eval(err) ? -ENOBUFS : 0;
}

int mrc_resolve_output_to(struct mrc_plane *plane, struct sk_buff *skb, const u8 *mac)
{
	int err;

	skb->dev = plane->link;
	if (dev_hard_header(skb, plane->link, ntohs(skb->protocol), mac, NULL, skb->len) < 0) {
		mrc_packet_drop(plane->mdev, skb, MRC_DROP_NO_NEIGHBOUR);
		return -EINVAL;
	}

	err = dev_queue_xmit(skb);
	return net_xmit_eval(err) ? -ENOBUFS : 0;
}

/* Whether another plane sends to the same port of the peer @remote as @neigh does. */
static bool mrc_resolve_is_shared(const struct mrc_plane *plane, const struct neighbour *neigh,
				  const struct in6_addr *remote)
{
	const struct neighbour *theirs;
	const struct mrc_plane *other;
	u8 i;

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		other = mrc_plane_get(plane->mdev, i);
		theirs = other && other != plane ? mrc_resolve_find(other->link, remote) : NULL;
		/* Reading a MAC address while it changes affects only this one confirmation. */
		if (theirs && data_race(ether_addr_equal(theirs->ha, neigh->ha)))
			return true;
	}
	return false;
}

/* If two planes have resolved @remote to the same MAC address, the entry is left to expire:
 * the NUD probe that follows finds the counterpart whose advertisement was lost.
 */
void mrc_dev_confirm(struct mrc_dev *mdev, u8 index, const struct in6_addr *remote)
{
	const struct mrc_plane *plane = mrc_plane_get(mdev, index);
	const struct in6_addr *hop;
	struct neighbour *neigh;

	if (!plane)
		return;

	hop = mrc_resolve_hop(plane, remote);
	neigh = mrc_resolve_find(plane->link, hop);
	if (neigh && (hop != remote || !mrc_resolve_is_shared(plane, neigh, remote)))
		neigh_confirm(neigh);
}

static bool mrc_resolve_is_valid(const struct mrc_plane *plane, const struct in6_addr *hop)
{
	const struct neighbour *neigh;
	bool valid;

	rcu_read_lock();
	local_bh_disable();
	neigh = mrc_resolve_find(plane->link, hop);
	valid = neigh && (READ_ONCE(neigh->nud_state) & NUD_VALID);
	local_bh_enable();
	rcu_read_unlock();
	return valid;
}

/* The source of @rx may be forged. Resolving every such source would fill the
 * neighbour table, which the whole host shares, and turn each packet into several
 * broadcasts. So a reply on the arrival plane goes to the packet's source MAC address,
 * and replies that need resolving on another plane are rate-limited.
 */
bool mrc_resolve_reply(struct mrc_plane *plane, const struct mrc_rx *rx, const u8 **mac)
{
	if (!ipv6_addr_any(&mrc_plane_config(plane)->gateway) ||
	    mrc_resolve_is_valid(plane, &rx->remote))
		return true;

	if (plane->index == rx->plane && is_valid_ether_addr(rx->mac)) {
		*mac = rx->mac;
		return true;
	}
	return mrc_ratelimit_take(&plane->reply_limit, 1, MRC_REPLY_RESOLVE_BURST,
				  MRC_REPLY_RESOLVE_NS, ktime_get_ns());
}

bool mrc_resolve_has_gateway(const struct mrc_plane *plane)
{
	const struct in6_addr *gateway = &mrc_plane_config(plane)->gateway;

	return !ipv6_addr_any(gateway) && mrc_resolve_is_valid(plane, gateway);
}

/* Answers @solicit; if that has no solicitor, the advertisement is unsolicited. */
static void mrc_resolve_advertise(struct mrc_plane *plane, const struct mrc_discovery *solicit,
				  const u8 *to)
{
	struct mrc_discovery message = *solicit;

	message.advert = true;
	message.plane = plane->index;
	message.planes = mrc_plane_mask(plane->mdev) | BIT(plane->index);
	mrc_discovery_send(plane->link, &message, to);
}

static bool mrc_resolve_announce(const struct in6_addr *address, void *plane)
{
	struct mrc_discovery unsolicited = { .target = *address };

	mrc_resolve_advertise(plane, &unsolicited, NULL);
	return false;
}

static void mrc_resolve_gateway(struct mrc_plane *plane, const struct in6_addr *gateway)
{
	struct neighbour *neigh = mrc_resolve_get(plane->link, gateway);

	if (!IS_ERR(neigh) && neigh_event_send(neigh, NULL))
		mrc_resolve_solicit(plane, gateway);
}

void mrc_resolve_link_changed(struct mrc_plane *plane)
{
	const struct in6_addr *gateway = &mrc_plane_config(plane)->gateway;

	if (!mrc_plane_has_carrier(plane) || !netif_running(plane->mdev->dev))
		return;
	WRITE_ONCE(plane->solicit_at, 0);
	WRITE_ONCE(plane->solicit_gap_ns, 0);

	rcu_read_lock();
	local_bh_disable();
	mrc_groups_report(plane);
	if (ipv6_addr_any(gateway))
		mrc_address_walk(plane->mdev, mrc_resolve_announce, plane);
	else
		mrc_resolve_gateway(plane, gateway);
	local_bh_enable();
	rcu_read_unlock();
}

/* If the peer lacks our plane's index, one of its other planes is the counterpart. A host
 * that does not tag its advertisements has no planes, and its Override flag decides.
 */
static bool mrc_resolve_is_counterpart(const struct mrc_plane *plane,
				       const struct mrc_discovery *advert)
{
	if (!advert->planes)
		return advert->override;
	if (advert->planes & BIT(plane->index))
		return advert->plane == plane->index;
	return advert->plane == mrc_plane_pick(advert->planes, plane->index);
}

/* Any port of the peer is accepted until the counterpart advertises, which never happens if
 * the cables are crossed.
 */
static void mrc_resolve_learn(struct mrc_plane *plane, const struct mrc_discovery *advert)
{
	struct neighbour *neigh = mrc_resolve_find(plane->link, &advert->target);
	bool counterpart = mrc_resolve_is_counterpart(plane, advert);
	bool solicited = !ipv6_addr_any(&advert->solicitor);
	bool probing;

	if (!neigh)
		return;

	probing = READ_ONCE(neigh->nud_state) == NUD_PROBE;
	if (!neigh_update(neigh, advert->mac, solicited ? NUD_REACHABLE : NUD_STALE,
			  counterpart ? NEIGH_UPDATE_F_OVERRIDE : 0, 0) &&
	    probing && solicited && advert->planes && !counterpart)
		mrc_resolve_solicit(plane, &advert->target);
}

/* Whether this is a peer's ARP request for another host. The kernel would update the peer's
 * entry from it, and so point all our planes at the one port that sent it.
 */
static bool mrc_resolve_is_third_party(struct mrc_plane *plane, const struct mrc_discovery *solicit)
{
	return ipv6_addr_v4mapped(&solicit->solicitor) &&
	       mrc_route_reaches(plane->mdev, &solicit->solicitor) &&
	       inet_addr_type(dev_net(plane->link), solicit->target.s6_addr32[3]) != RTN_LOCAL;
}

static rx_handler_result_t mrc_resolve_receive(struct mrc_plane *plane, struct sk_buff *skb,
					       const struct mrc_discovery *message)
{
	bool ours = mrc_address_is_local(plane->mdev, &message->target);
	bool from_us = mrc_address_is_local(plane->mdev, &message->solicitor);

	if (message->advert) {
		if (!message->planes &&
		    (ipv6_addr_v4mapped(&message->target) || !mrc_plane_ipv6_is_off(plane)))
			return RX_HANDLER_PASS;
		mrc_resolve_learn(plane, message);
	} else if (ours) {
		const u8 *to = ipv6_addr_any(&message->solicitor) ? NULL : message->mac;

		if (!from_us)
			mrc_resolve_advertise(plane, message, to);
	} else if (!mrc_resolve_is_third_party(plane, message)) {
		return RX_HANDLER_PASS;
	}

	consume_skb(skb);
	return RX_HANDLER_CONSUMED;
}

bool mrc_resolve_is_nd(struct sk_buff *skb)
{
	u8 type;

	return !skb_copy_bits(skb, sizeof(struct ipv6hdr), &type, sizeof(type)) &&
	       type >= NDISC_ROUTER_SOLICITATION && type <= NDISC_REDIRECT;
}

rx_handler_result_t mrc_resolve_receive_nd(struct mrc_plane *plane, struct sk_buff *skb)
{
	struct mrc_discovery message;

	if (!ipv6_mod_enabled() || !mrc_discovery_parse_nd(skb, &message))
		return RX_HANDLER_PASS;
	return mrc_resolve_receive(plane, skb, &message);
}

rx_handler_result_t mrc_resolve_receive_arp(struct mrc_plane *plane, struct sk_buff *skb)
{
	struct mrc_discovery message;

	if (!mrc_discovery_parse_arp(skb, &message))
		return RX_HANDLER_PASS;
	return mrc_resolve_receive(plane, skb, &message);
}
