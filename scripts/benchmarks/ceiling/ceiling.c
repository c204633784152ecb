// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The most that any software MRC could move on this processor: a loop that does only the work
 * which no protocol can avoid. It lends pages to a veth, takes a CRC of each at both ends, and
 * copies each once. Loading the module runs the loop; its parameters then hold the result.
 */

#include <linux/crc32.h>
#include <linux/etherdevice.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#define CEILING_PAYLOAD		SZ_4K
#define CEILING_PACKETS		(SZ_1M / CEILING_PAYLOAD)
/* Packets sent before the receiver has its turn. */
#define CEILING_BURST		64

static char *device = "";
module_param(device, charp, 0444);
MODULE_PARM_DESC(device, "A veth whose MTU has room for a train");

static unsigned int train = 1;
module_param(train, uint, 0444);
MODULE_PARM_DESC(train, "Packets that share a buffer");

static unsigned long duration_ns = NSEC_PER_SEC;
module_param(duration_ns, ulong, 0444);
MODULE_PARM_DESC(duration_ns, "How long to run, and then how long it ran");

static unsigned long placed_bytes;
module_param(placed_bytes, ulong, 0444);
MODULE_PARM_DESC(placed_bytes, "Result: the payload that arrived with a good CRC");

/* As long as the headers and the iCRC of a write. A buffer has one for each of its fragments. */
struct ceiling_label {
	u32 index;
	u8 padding[28];
	u32 crc;
};

static void *source, *target;
static struct page *source_pages[CEILING_PACKETS];

static u32 ceiling_crc(const struct ceiling_label *label, const void *payload)
{
	u32 crc = crc32_le(~0, label, offsetof(struct ceiling_label, crc));

	return crc32_le(crc, payload, CEILING_PAYLOAD);
}

static int ceiling_receive(struct sk_buff *skb, struct net_device *dev, struct packet_type *type,
			   struct net_device *orig_dev)
{
	const struct skb_shared_info *info = skb_shinfo(skb);
	const struct ceiling_label *labels = (void *)skb->data;
	unsigned int count = skb_headlen(skb) / sizeof(*labels);

	for (unsigned int i = 0; i < count && i < info->nr_frags; i++) {
		const void *payload = skb_frag_address(&info->frags[i]);

		if (skb_frag_size(&info->frags[i]) != CEILING_PAYLOAD ||
		    ceiling_crc(&labels[i], payload) != labels[i].crc)
			break;
		memcpy(target + labels[i].index % CEILING_PACKETS * CEILING_PAYLOAD, payload,
		       CEILING_PAYLOAD);
		placed_bytes += CEILING_PAYLOAD;
	}
	consume_skb(skb);
	return NET_RX_SUCCESS;
}

static struct packet_type ceiling_type = {
	.type = htons(ETH_P_802_EX1),
	.func = ceiling_receive,
};

static int ceiling_send(struct net_device *dev, u32 first)
{
	struct ceiling_label *labels;
	struct sk_buff *skb;

	skb = alloc_skb(LL_RESERVED_SPACE(dev) + train * sizeof(*labels), GFP_ATOMIC);
	if (!skb)
		return -ENOMEM;

	skb_reserve(skb, LL_RESERVED_SPACE(dev));
	skb_reset_network_header(skb);
	labels = skb_put_zero(skb, train * sizeof(*labels));
	for (unsigned int i = 0; i < train; i++) {
		struct page *page = source_pages[(first + i) % CEILING_PACKETS];

		labels[i].index = first + i;
		labels[i].crc = ceiling_crc(&labels[i], page_address(page));
		get_page(page);
		skb_add_rx_frag(skb, i, page, 0, CEILING_PAYLOAD, CEILING_PAYLOAD);
	}
	skb->dev = dev;
	skb->protocol = ceiling_type.type;
	eth_header(skb, dev, ETH_P_802_EX1, dev->broadcast, NULL, skb->len);
	return dev_queue_xmit(skb) == NET_XMIT_SUCCESS ? 0 : -ENOBUFS;
}

static int ceiling_run(struct net_device *dev)
{
	u64 start_ns = ktime_get_ns(), elapsed_ns;
	u32 next = 0;
	int err = 0;

	do {
		local_bh_disable();
		for (unsigned int sent = 0; sent < CEILING_BURST && !err; sent += train) {
			err = ceiling_send(dev, next);
			next += train;
		}
		local_bh_enable();
		cond_resched();
		elapsed_ns = ktime_get_ns() - start_ns;
	} while (!err && elapsed_ns < duration_ns);

	duration_ns = elapsed_ns;
	return err;
}

static int __init ceiling_init(void)
{
	struct net_device *dev;
	int err = -ENOMEM;

	BUILD_BUG_ON(PAGE_SIZE != CEILING_PAYLOAD);
	if (!train || train > MAX_SKB_FRAGS)
		return -EINVAL;

	dev = dev_get_by_name(&init_net, device);
	if (!dev)
		return -ENODEV;

	source = vmalloc(SZ_1M);
	target = vzalloc(SZ_1M);
	if (source && target) {
		get_random_bytes(source, SZ_1M);
		for (unsigned int i = 0; i < CEILING_PACKETS; i++)
			source_pages[i] = vmalloc_to_page(source + i * CEILING_PAYLOAD);
		dev_add_pack(&ceiling_type);
		err = ceiling_run(dev);
		dev_remove_pack(&ceiling_type);
	}
	vfree(target);
	vfree(source);
	dev_put(dev);
	return err;
}

static void __exit ceiling_exit(void)
{
}

module_init(ceiling_init);
module_exit(ceiling_exit);
MODULE_DESCRIPTION("A loop with no protocol, to compare MRC with");
MODULE_LICENSE("Dual BSD/GPL");
