// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A qdisc that models one port of a packet-trimming switch, and its cable.
 *
 * When the data queue is full, such a switch cuts a packet down to its headers and
 * forwards those at high priority, so that the receiver learns of the loss at once.
 *
 *   enqueue --+--> priority queue --+
 *             |        ^ trim       +--> rate --> wire: delay, loss --> dequeue
 *             +--> data queue ------+
 *                            ECN mark
 *
 * At 100 Gb/s packets follow each other faster than timers can fire, so the
 * port keeps a transmit clock of its own. Each enqueue and dequeue first works out
 * what the transmitter has sent since the previous one. The order of packets,
 * the depth of the queues and the rate are therefore exact; only the delivery
 * of a packet can be late, and that never delays the next.
 *
 * The qdisc's root lock guards everything. Changes to the settings also hold
 * the RTNL, under which they are dumped.
 */

#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/skbuff.h>
#include <linux/tc_trim.h>
#include <net/dsfield.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/netlink.h>
#include <net/pkt_sched.h>

/* Bounds the packets in flight on a long wire, which the queue limit does not count. */
#define TRIM_MAX_PACKETS	65536
#define TRIM_DSCP_SHIFT		2
#define TRIM_DSCP_MAX		63

/* The TCA_TRIM_* attributes, in their units. */
struct trim_config {
	u64 rate;
	u64 delay_ns;
	u64 trimmable;
	u64 priority;
	u32 loss;
	u32 limit;
	u32 ecn_min;
	u32 ecn_max;
	u16 keep;
	u8 trimmed;
};

static const struct trim_config trim_defaults = {
	.trimmable	= BIT_ULL(10) | BIT_ULL(12),
	.priority	= BIT_ULL(48) | BIT_ULL(49) | BIT_ULL(50),
	.limit		= 256 * 1024,
	.keep		= 92,	/* SRH, IPv6, UDP, BTH, METH and TSETH */
	.trimmed	= 49,
};

struct trim_queue {
	struct sk_buff_head packets;
	u32 bytes;
};

/* The state of one qdisc. */
struct trim_port {
	struct trim_config config;
	u64 byte_time;			/* how long a byte takes to send, in units of 2^-32 ns */
	u64 idle_ns;			/* when the transmitter finishes its current packet */
	u32 idle_fraction;		/* what @idle_ns rounds away, in the unit of @byte_time */
	struct trim_queue priority;	/* control and trimmed packets, served first */
	struct trim_queue data;		/* all other packets */
	/* transmitted packets that have not yet arrived, oldest first */
	struct sk_buff_head wire;
	/* the counters; the backlogs are filled in only for a dump */
	struct tc_trim_xstats stats;
	struct qdisc_watchdog watchdog;	/* runs the qdisc at the next arrival or transmission */
};

struct trim_skb_cb {
	u64 arrival_ns;
};

static struct trim_skb_cb *trim_skb_cb(const struct sk_buff *skb)
{
	qdisc_cb_private_validate(skb, sizeof(struct trim_skb_cb));
	return (struct trim_skb_cb *)qdisc_skb_cb(skb)->data;
}

static bool trim_chance(u32 parts, u32 whole)
{
	return parts && reciprocal_scale(get_random_u32(), whole) < parts;
}

/* Returns BIT_ULL(DSCP) for an IP packet, and 0 for any other. */
static u64 trim_classify(struct sk_buff *skb)
{
	if (skb->protocol == htons(ETH_P_IPV6) &&
	    pskb_network_may_pull(skb, sizeof(struct ipv6hdr)))
		return BIT_ULL(ipv6_get_dsfield(ipv6_hdr(skb)) >> TRIM_DSCP_SHIFT);

	if (skb->protocol == htons(ETH_P_IP) &&
	    pskb_network_may_pull(skb, sizeof(struct iphdr)) && ip_hdr(skb)->ihl >= 5)
		return BIT_ULL(ipv4_get_dsfield(ip_hdr(skb)) >> TRIM_DSCP_SHIFT);

	return 0;
}

/* Trims an IP packet. Only the outermost header gets the new length and DSCP. */
static bool trim_cut(const struct trim_config *config, struct sk_buff *skb)
{
	bool ipv6 = skb->protocol == htons(ETH_P_IPV6);
	unsigned int header = ipv6 ? sizeof(struct ipv6hdr) : ip_hdrlen(skb);
	unsigned int start = skb_network_offset(skb) + header;
	u8 dsfield = config->trimmed << TRIM_DSCP_SHIFT;
	unsigned int whole = skb->len;

	if (skb_is_gso(skb) || pskb_trim(skb, start + config->keep) ||
	    skb_ensure_writable(skb, start))
		return false;

	if (ipv6) {
		ipv6_change_dsfield(ipv6_hdr(skb), INET_ECN_MASK, dsfield);
		ipv6_hdr(skb)->payload_len = htons(skb->len - start);
	} else {
		ipv4_change_dsfield(ip_hdr(skb), INET_ECN_MASK, dsfield);
		ip_hdr(skb)->tot_len = htons(skb->len - start + header);
		ip_send_check(ip_hdr(skb));
	}

	/* A checksum that was still to be filled in may lie in the part cut off. */
	skb->ip_summed = CHECKSUM_NONE;
	qdisc_skb_cb(skb)->pkt_len -= min(whole - skb->len, qdisc_pkt_len(skb));
	return true;
}

/* Marks at dequeue, so that the mark reflects the queue's current depth. */
static void trim_mark(struct trim_port *port, struct sk_buff *skb)
{
	const struct trim_config *config = &port->config;
	u32 depth = port->data.bytes;

	if (!config->ecn_max || depth <= config->ecn_min)
		return;

	if (trim_chance(depth - config->ecn_min, config->ecn_max - config->ecn_min) &&
	    INET_ECN_set_ce(skb))
		port->stats.marked++;
}

static struct trim_queue *trim_next_queue(struct trim_port *port)
{
	if (!skb_queue_empty(&port->priority.packets))
		return &port->priority;

	return skb_queue_empty(&port->data.packets) ? NULL : &port->data;
}

static void trim_transmit(struct trim_port *port, struct trim_queue *queue)
{
	struct sk_buff *skb = __skb_dequeue(&queue->packets);
	u32 len = qdisc_pkt_len(skb);
	u64 fraction;

	queue->bytes -= len;
	if (queue == &port->data)
		trim_mark(port, skb);

	fraction = (u64)lower_32_bits(port->byte_time) * len + port->idle_fraction;
	port->idle_ns += (u64)upper_32_bits(port->byte_time) * len + upper_32_bits(fraction);
	port->idle_fraction = lower_32_bits(fraction);

	/* A NIC frees a packet when it is sent, not when it reaches the far end. */
	skb_orphan(skb);
	trim_skb_cb(skb)->arrival_ns = port->idle_ns + port->config.delay_ns;
	__skb_queue_tail(&port->wire, skb);
}

/* Transmits each packet whose start time is at or before @now. This runs before
 * every enqueue, so no packet is transmitted earlier than it was queued.
 */
static void trim_advance(struct trim_port *port, u64 now)
{
	while (port->idle_ns <= now) {
		struct trim_queue *queue = trim_next_queue(port);

		if (!queue) {
			port->idle_ns = now;
			return;
		}
		trim_transmit(port, queue);
	}
}

static bool trim_has_room(const struct trim_port *port, const struct trim_queue *queue,
			  const struct sk_buff *skb)
{
	return !queue->bytes || (u64)queue->bytes + qdisc_pkt_len(skb) <= port->config.limit;
}

/* Returns the queue that takes the packet, trimmed if need be, or NULL. */
static struct trim_queue *trim_admit(struct trim_port *port, struct sk_buff *skb)
{
	u64 dscp = trim_classify(skb);

	if (!(dscp & port->config.priority)) {
		if (trim_has_room(port, &port->data, skb))
			return &port->data;

		if (!(dscp & port->config.trimmable) || !trim_cut(&port->config, skb)) {
			port->stats.data_drops++;
			return NULL;
		}
		port->stats.trimmed++;
	}

	if (trim_has_room(port, &port->priority, skb))
		return &port->priority;

	port->stats.priority_drops++;
	return NULL;
}

static int trim_enqueue(struct sk_buff *skb, struct Qdisc *sch, struct sk_buff **to_free)
{
	struct trim_port *port = qdisc_priv(sch);
	struct trim_queue *queue;

	if (unlikely(sch->q.qlen >= TRIM_MAX_PACKETS))
		return qdisc_drop(skb, sch, to_free);

	/* A bridge leaves a packet charged to its sender, which no real switch could slow so. */
	if (skb->skb_iif)
		skb_orphan(skb);

	trim_advance(port, ktime_get_ns());

	queue = trim_admit(port, skb);
	if (!queue)
		return qdisc_drop(skb, sch, to_free);

	__skb_queue_tail(&queue->packets, skb);
	queue->bytes += qdisc_pkt_len(skb);
	port->stats.data_peak = max(port->stats.data_peak, port->data.bytes);
	qdisc_qstats_backlog_inc(sch, skb);
	sch->q.qlen++;
	return NET_XMIT_SUCCESS;
}

static void trim_schedule(struct trim_port *port)
{
	struct trim_queue *queue = trim_next_queue(port);
	struct sk_buff *skb = skb_peek(&port->wire);
	u64 when = skb ? trim_skb_cb(skb)->arrival_ns : U64_MAX;

	/* The transmitter needs a timer of its own only if no packet on the wire will
	 * wake the qdisc, or if a local socket is waiting for the next packet to be freed.
	 */
	if (queue && (!skb || __skb_peek(&queue->packets)->destructor))
		when = min(when, port->idle_ns);

	if (when != U64_MAX)
		qdisc_watchdog_schedule_ns(&port->watchdog, when);
}

static struct sk_buff *trim_dequeue(struct Qdisc *sch)
{
	struct trim_port *port = qdisc_priv(sch);
	struct sk_buff *skb;
	u64 now;

	if (!sch->q.qlen)
		return NULL;

	now = ktime_get_ns();
	trim_advance(port, now);

	while ((skb = skb_peek(&port->wire)) && trim_skb_cb(skb)->arrival_ns <= now) {
		__skb_unlink(skb, &port->wire);
		qdisc_qstats_backlog_dec(sch, skb);
		sch->q.qlen--;

		if (!trim_chance(port->config.loss, TC_TRIM_LOSS_ALL)) {
			qdisc_bstats_update(sch, skb);
			return skb;
		}

		port->stats.lost++;
		qdisc_qstats_drop(sch);
		kfree_skb(skb);
	}

	trim_schedule(port);
	return NULL;
}

static void trim_reset(struct Qdisc *sch)
{
	struct trim_port *port = qdisc_priv(sch);

	qdisc_watchdog_cancel(&port->watchdog);
	__skb_queue_purge(&port->priority.packets);
	__skb_queue_purge(&port->data.packets);
	__skb_queue_purge(&port->wire);
	port->priority.bytes = 0;
	port->data.bytes = 0;
	port->idle_ns = 0;
}

static const struct nla_policy trim_policy[TCA_TRIM_MAX + 1] = {
	[TCA_TRIM_RATE]		= { .type = NLA_U64 },
	[TCA_TRIM_DELAY]	= { .type = NLA_U64 },
	[TCA_TRIM_LOSS]		= { .type = NLA_U32 },
	[TCA_TRIM_LIMIT]	= NLA_POLICY_MIN(NLA_U32, 1),
	[TCA_TRIM_ECN_MIN]	= { .type = NLA_U32 },
	[TCA_TRIM_ECN_MAX]	= { .type = NLA_U32 },
	[TCA_TRIM_TRIMMABLE]	= { .type = NLA_U64 },
	[TCA_TRIM_PRIORITY]	= { .type = NLA_U64 },
	[TCA_TRIM_TRIMMED]	= NLA_POLICY_MAX(NLA_U8, TRIM_DSCP_MAX),
	[TCA_TRIM_KEEP]		= NLA_POLICY_MAX(NLA_U16, 16384),
};

static int trim_parse(struct trim_config *config, const struct nlattr *opt,
		      struct netlink_ext_ack *extack)
{
	struct nlattr *tb[TCA_TRIM_MAX + 1];
	int err;

	err = nla_parse_nested(tb, TCA_TRIM_MAX, opt, trim_policy, extack);
	if (err)
		return err;

	if (tb[TCA_TRIM_RATE])
		config->rate = nla_get_u64(tb[TCA_TRIM_RATE]);
	if (tb[TCA_TRIM_DELAY])
		config->delay_ns = nla_get_u64(tb[TCA_TRIM_DELAY]);
	if (tb[TCA_TRIM_LOSS])
		config->loss = nla_get_u32(tb[TCA_TRIM_LOSS]);
	if (tb[TCA_TRIM_LIMIT])
		config->limit = nla_get_u32(tb[TCA_TRIM_LIMIT]);
	if (tb[TCA_TRIM_ECN_MIN])
		config->ecn_min = nla_get_u32(tb[TCA_TRIM_ECN_MIN]);
	if (tb[TCA_TRIM_ECN_MAX])
		config->ecn_max = nla_get_u32(tb[TCA_TRIM_ECN_MAX]);
	if (tb[TCA_TRIM_TRIMMABLE])
		config->trimmable = nla_get_u64(tb[TCA_TRIM_TRIMMABLE]);
	if (tb[TCA_TRIM_PRIORITY])
		config->priority = nla_get_u64(tb[TCA_TRIM_PRIORITY]);
	if (tb[TCA_TRIM_TRIMMED])
		config->trimmed = nla_get_u8(tb[TCA_TRIM_TRIMMED]);
	if (tb[TCA_TRIM_KEEP])
		config->keep = nla_get_u16(tb[TCA_TRIM_KEEP]);
	return 0;
}

static int trim_validate(const struct trim_config *config, struct netlink_ext_ack *extack)
{
	if (config->delay_ns > TC_TRIM_MAX_DELAY_NS)
		NL_SET_ERR_MSG_MOD(extack, "the delay is longer than 60 seconds");
	else if (config->loss > TC_TRIM_LOSS_ALL)
		NL_SET_ERR_MSG_MOD(extack, "the loss is above 100%");
	else if (config->ecn_min > config->ecn_max)
		NL_SET_ERR_MSG_MOD(extack, "the first ECN threshold is above the second");
	else if (config->trimmable & config->priority)
		NL_SET_ERR_MSG_MOD(extack, "a DSCP cannot be both trimmable and priority");
	else
		return 0;

	return -EINVAL;
}

static int trim_change(struct Qdisc *sch, struct nlattr *opt, struct netlink_ext_ack *extack)
{
	struct trim_port *port = qdisc_priv(sch);
	struct trim_config config = port->config;
	int err;

	err = trim_parse(&config, opt, extack);
	if (err)
		return err;
	err = trim_validate(&config, extack);
	if (err)
		return err;

	sch_tree_lock(sch);
	trim_advance(port, ktime_get_ns());
	port->config = config;
	port->byte_time = config.rate ? div64_u64((u64)NSEC_PER_SEC << 32, config.rate) : 0;
	sch_tree_unlock(sch);
	return 0;
}

static int trim_init(struct Qdisc *sch, struct nlattr *opt, struct netlink_ext_ack *extack)
{
	struct trim_port *port = qdisc_priv(sch);

	port->config = trim_defaults;
	__skb_queue_head_init(&port->priority.packets);
	__skb_queue_head_init(&port->data.packets);
	__skb_queue_head_init(&port->wire);
	qdisc_watchdog_init(&port->watchdog, sch);

	/* A parent's backlog would miss the packets that are trimmed or lost in here. */
	if (sch->parent != TC_H_ROOT) {
		NL_SET_ERR_MSG_MOD(extack, "trim is a whole port, so it must be the root qdisc");
		return -EOPNOTSUPP;
	}

	return opt ? trim_change(sch, opt, extack) : 0;
}

static void trim_destroy(struct Qdisc *sch)
{
	struct trim_port *port = qdisc_priv(sch);

	qdisc_watchdog_cancel(&port->watchdog);
}

static int trim_dump(struct Qdisc *sch, struct sk_buff *skb)
{
	const struct trim_port *port = qdisc_priv(sch);
	const struct trim_config *config = &port->config;
	struct nlattr *opt = nla_nest_start(skb, TCA_OPTIONS);

	if (!opt)
		return -EMSGSIZE;

	if (nla_put_u64_64bit(skb, TCA_TRIM_RATE, config->rate, TCA_TRIM_PAD) ||
	    nla_put_u64_64bit(skb, TCA_TRIM_DELAY, config->delay_ns, TCA_TRIM_PAD) ||
	    nla_put_u32(skb, TCA_TRIM_LOSS, config->loss) ||
	    nla_put_u32(skb, TCA_TRIM_LIMIT, config->limit) ||
	    nla_put_u32(skb, TCA_TRIM_ECN_MIN, config->ecn_min) ||
	    nla_put_u32(skb, TCA_TRIM_ECN_MAX, config->ecn_max) ||
	    nla_put_u64_64bit(skb, TCA_TRIM_TRIMMABLE, config->trimmable, TCA_TRIM_PAD) ||
	    nla_put_u64_64bit(skb, TCA_TRIM_PRIORITY, config->priority, TCA_TRIM_PAD) ||
	    nla_put_u8(skb, TCA_TRIM_TRIMMED, config->trimmed) ||
	    nla_put_u16(skb, TCA_TRIM_KEEP, config->keep)) {
		nla_nest_cancel(skb, opt);
		return -EMSGSIZE;
	}

	return nla_nest_end(skb, opt);
}

static int trim_dump_stats(struct Qdisc *sch, struct gnet_dump *dump)
{
	const struct trim_port *port = qdisc_priv(sch);
	struct tc_trim_xstats stats;

	sch_tree_lock(sch);
	stats = port->stats;
	stats.data_backlog = port->data.bytes;
	stats.priority_backlog = port->priority.bytes;
	stats.on_wire = skb_queue_len(&port->wire);
	sch_tree_unlock(sch);

	return gnet_stats_copy_app(dump, &stats, sizeof(stats));
}

static struct Qdisc_ops trim_qdisc_ops __read_mostly = {
	.id		= "trim",
	.priv_size	= sizeof(struct trim_port),
	.enqueue	= trim_enqueue,
	.dequeue	= trim_dequeue,
	.peek		= qdisc_peek_dequeued,
	.init		= trim_init,
	.reset		= trim_reset,
	.destroy	= trim_destroy,
	.change		= trim_change,
	.dump		= trim_dump,
	.dump_stats	= trim_dump_stats,
	.owner		= THIS_MODULE,
};

static int __init trim_module_init(void)
{
	return register_qdisc(&trim_qdisc_ops);
}

static void __exit trim_module_exit(void)
{
	unregister_qdisc(&trim_qdisc_ops);
}

module_init(trim_module_init);
module_exit(trim_module_exit);

MODULE_ALIAS("net-sch-trim");
MODULE_DESCRIPTION("A packet-trimming switch port, for labs");
MODULE_LICENSE("Dual BSD/GPL");
