// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Next hops, kept in the kernel's own neighbour tables.
 *
 * Three things are added to what the kernel does by itself:
 *
 * - Each plane answers for the fabric addresses, which are not its own.
 * - Where planes share a switch, every port of a peer hears a question and
 *   answers it. The answers name their planes, and each of our planes keeps the
 *   one from its counterpart, so that no two converge on one port.
 * - We ask again within microseconds rather than after a second, and without
 *   waiting for the plane to have an address, so a link is used when it returns.
 */

#include <linux/etherdevice.h>
#include <net/addrconf.h>
#include <net/arp.h>
#include <net/ndisc.h>
#include <net/route.h>

#include "fabric/address.h"
#include "fabric/discovery.h"
#include "fabric/resolve.h"

#define MRC_SOLICIT_GAP_MIN_NS	(50 * NSEC_PER_USEC)
#define MRC_SOLICIT_GAP_MAX_NS	(250 * NSEC_PER_MSEC)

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

static void mrc_resolve_ask(struct mrc_plane *plane, const struct in6_addr *hop)
{
	struct mrc_discovery question = { .subject = *hop };

	if (mrc_address_select(plane->mdev, hop, &question.asker))
		mrc_discovery_send(plane->link, &question, NULL);
}

/* Whether to repeat a question now. The gap doubles while there is a need. */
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

int mrc_resolve_output(struct mrc_plane *plane, struct sk_buff *skb,
		       const struct in6_addr *remote)
{
	const struct in6_addr *hop = &mrc_plane_config(plane)->gateway;
	struct neighbour *neigh;
	u8 state;
	int err;

	if (ipv6_addr_any(hop))
		hop = remote;
	neigh = mrc_resolve_get(plane->link, hop);
	if (IS_ERR(neigh)) {
		mrc_packet_drop(plane->mdev, skb, MRC_DROP_NO_NEIGHBOUR);
		return -ENOBUFS;
	}

	state = READ_ONCE(neigh->nud_state);
	skb->dev = plane->link;
	/* The cached header has the EtherType of the gateway's IP version. */
	err = neigh_output(neigh, skb, skb->protocol != neigh->tbl->protocol);

	if (unlikely(!(state & NUD_VALID)) &&
	    (state != NUD_INCOMPLETE || mrc_resolve_may_repeat(plane)))
		mrc_resolve_ask(plane, hop);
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

static bool mrc_resolve_knows(const struct mrc_plane *plane, const struct in6_addr *hop)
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

bool mrc_resolve_is_stranger(const struct mrc_plane *plane, const struct in6_addr *remote)
{
	return ipv6_addr_any(&mrc_plane_config(plane)->gateway) &&
	       !mrc_resolve_knows(plane, remote);
}

bool mrc_resolve_has_gateway(const struct mrc_plane *plane)
{
	const struct in6_addr *gateway = &mrc_plane_config(plane)->gateway;

	return !ipv6_addr_any(gateway) && mrc_resolve_knows(plane, gateway);
}

/* Answers @question, or with no asker, tells everyone. */
static void mrc_resolve_answer(struct mrc_plane *plane, const struct mrc_discovery *question,
			       const u8 *to)
{
	struct mrc_discovery answer = *question;

	answer.answer = true;
	answer.plane = plane->index;
	answer.planes = mrc_plane_mask(plane->mdev) | BIT(plane->index);
	mrc_discovery_send(plane->link, &answer, to);
}

static bool mrc_resolve_announce(const struct in6_addr *address, void *plane)
{
	struct mrc_discovery unasked = { .subject = *address };

	mrc_resolve_answer(plane, &unasked, NULL);
	return false;
}

static void mrc_resolve_gateway(struct mrc_plane *plane, const struct in6_addr *gateway)
{
	struct neighbour *neigh = mrc_resolve_get(plane->link, gateway);

	if (!IS_ERR(neigh) && neigh_event_send(neigh, NULL))
		mrc_resolve_ask(plane, gateway);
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
	if (ipv6_addr_any(gateway))
		mrc_address_walk(plane->mdev, mrc_resolve_announce, plane);
	else
		mrc_resolve_gateway(plane, gateway);
	local_bh_enable();
	rcu_read_unlock();
}

static bool mrc_resolve_is_counterpart(const struct mrc_plane *plane,
				       const struct mrc_discovery *answer)
{
	if (answer->planes & BIT(plane->index))
		return answer->plane == plane->index;
	return answer->plane == mrc_plane_pick(answer->planes, plane->index);
}

/* Any port of the peer will do until the counterpart is heard, which on crossed
 * cables is never.
 */
static void mrc_resolve_learn(struct mrc_plane *plane, const struct mrc_discovery *answer)
{
	struct neighbour *neigh = mrc_resolve_find(plane->link, &answer->subject);
	bool counterpart = mrc_resolve_is_counterpart(plane, answer);
	bool solicited = !ipv6_addr_any(&answer->asker);
	bool checking;

	if (!neigh)
		return;

	checking = READ_ONCE(neigh->nud_state) == NUD_PROBE;
	if (!neigh_update(neigh, answer->mac, solicited ? NUD_REACHABLE : NUD_STALE,
			  counterpart ? NEIGH_UPDATE_F_OVERRIDE : 0, 0) &&
	    checking && solicited && !counterpart)
		mrc_resolve_ask(plane, &answer->subject);
}

/* The kernel would update the asker's entry from a question meant for a third
 * host, and so point all our planes at the port that asked.
 */
static bool mrc_resolve_is_overheard(struct mrc_plane *plane, const struct mrc_discovery *question)
{
	return ipv6_addr_v4mapped(&question->asker) &&
	       mrc_address_is_peer(plane->mdev, &question->asker) &&
	       inet_addr_type(dev_net(plane->link), question->subject.s6_addr32[3]) != RTN_LOCAL;
}

static rx_handler_result_t mrc_resolve_receive(struct mrc_plane *plane, struct sk_buff *skb,
					       const struct mrc_discovery *message)
{
	bool ours = mrc_address_is_local(plane->mdev, &message->subject);
	bool from_us = mrc_address_is_local(plane->mdev, &message->asker);

	if (message->answer) {
		if (!message->planes)
			return RX_HANDLER_PASS;
		mrc_resolve_learn(plane, message);
	} else if (ours) {
		if (!from_us)
			mrc_resolve_answer(plane, message,
					   ipv6_addr_any(&message->asker) ? NULL : message->mac);
	} else if (!mrc_resolve_is_overheard(plane, message)) {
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
