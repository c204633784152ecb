/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fabric's tracepoints. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM mrc

#if !defined(_MRC_FABRIC_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _MRC_FABRIC_TRACE_H

#include <linux/netdevice.h>
#include <linux/tracepoint.h>

TRACE_EVENT(mrc_drop,
	    TP_PROTO(const struct net_device *dev, const struct sk_buff *skb, const char *reason),
	    TP_ARGS(dev, skb, reason),
	    TP_STRUCT__entry(__array(char, dev, IFNAMSIZ)
			     __array(char, reason, 32)
			     __field(const void *, skbaddr)
			     __field(unsigned int, len)),
	    TP_fast_assign(strscpy_pad(__entry->dev, dev->name, sizeof(__entry->dev));
			   strscpy_pad(__entry->reason, reason, sizeof(__entry->reason));
			   __entry->skbaddr = skb;
			   __entry->len = skb->len;),
	    TP_printk("dev=%s reason=%s len=%u skbaddr=%p",
		      __entry->dev, __entry->reason, __entry->len, __entry->skbaddr));

#endif /* _MRC_FABRIC_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH fabric
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
