/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR BSD-2-Clause */
/* AF_MRC sockets: addresses, and the options of both socket types. See mrc(7). */
#ifndef _UAPI_LINUX_MRC_H
#define _UAPI_LINUX_MRC_H

#include <linux/socket.h>
#include <linux/types.h>

#ifdef __KERNEL__
#include <linux/in6.h>
#else
#include <netinet/in.h>
#endif

#define AF_MRC		13
#define PF_MRC		AF_MRC
#define SOL_MRC		313

/* The third argument of socket(). The last two select the fallback mode of
 * SOCK_STREAM, which takes the addresses of AF_INET or AF_INET6 and uses TCP
 * where MRC does not reach.
 */
#define MRC_PROTO_NATIVE	0
#define MRC_PROTO_INET		1
#define MRC_PROTO_INET6		2

/* The third argument of socket() for AF_INET and AF_INET6: a TCP socket in the
 * fallback mode. SO_PROTOCOL then gives IPPROTO_TCP.
 */
#define IPPROTO_MRC		259

/**
 * struct sockaddr_mrc - an address, laid out as &struct sockaddr_in6
 * @smrc_family: %AF_MRC
 * @smrc_port: the port; each socket type has its own port space
 * @smrc_flags: must be 0
 * @smrc_addr: a fabric address, IPv4-mapped for IPv4
 * @smrc_ifindex: the mrc device, or 0 for any
 */
struct sockaddr_mrc {
	__kernel_sa_family_t smrc_family;
	__be16 smrc_port;
	__u32 smrc_flags;
	struct in6_addr smrc_addr;
	__u32 smrc_ifindex;
};

/* Options of level SOL_MRC. Each is a __u32 unless it names a structure. Those
 * marked (*) are fixed once the socket connects. Accepted sockets inherit all.
 * A PSN is a packet sequence number, and an EV profile a set of paths.
 */
#define MRC_SO_TIMEOUT		1	/* ms to wait for a silent peer */
#define MRC_SO_PMTU		2	/* (*) payload size, 256 ... 4096; 0 follows the MTU */
#define MRC_SO_MPR		3	/* (*) receive window in units of 128 packets, 1-255 */
#define MRC_SO_MAX_WIMM		4	/* (*) Immediates that the peer may have in flight */
#define MRC_SO_FEATURES		5	/* (*) MRC_FEATURE_* */
#define MRC_SO_FIRST_PSN	6	/* (*) 24 bits, or MRC_PSN_RANDOM */
#define MRC_SO_EV_PROFILE	7	/* (*) EV profile; 0 for the route's */
#define MRC_SO_CC_PROFILE	8	/* (*) congestion profile; 0 for the route's */
#define MRC_SO_BACK_PRESSURE	9	/* 1: slow the peer when short of memory */
#define MRC_SO_INFO		10	/* struct mrc_info; read only */
#define MRC_SO_STRICT		11	/* fallback mode; 1: TCP only over loopback */
#define MRC_SO_REUSEPORT	12	/* streams; as SO_REUSEPORT, which Linux 6.1 refuses */
#define MRC_SO_FALLBACK		13	/* fallback mode; MRC_FALLBACK_*; read only */
/* 64 to 127 belong to SOCK_RDM. */

#define MRC_FEATURE_TRIM_NACK		0x1
#define MRC_FEATURE_DYNAMIC_MPR		0x2
#define MRC_FEATURE_SERVICE_TIME	0x4

#define MRC_PSN_RANDOM	0xffffffffU

/* Why a connection is on TCP. */
#define MRC_FALLBACK_NONE		0	/* it is not */
#define MRC_FALLBACK_LOOPBACK		1	/* the peer is a loopback address */
#define MRC_FALLBACK_NO_ROUTE		2	/* no mrc device leads to the peer */
#define MRC_FALLBACK_NO_LISTENER	3	/* the peer has MRC, but not on that port */
#define MRC_FALLBACK_ICMP		4	/* an ICMP error refused the handshake */
#define MRC_FALLBACK_SILENT		5	/* the peer answered TCP, but not MRC */
#define MRC_FALLBACK_REMEMBERED		6	/* the last attempt ended in one of those two */
#define MRC_FALLBACK_TIMEOUT		7	/* the handshake timed out */
#define MRC_FALLBACK_ERROR		8	/* this host could not start the handshake */
#define MRC_FALLBACK_TCP_CLIENT		9	/* the client connected by TCP */

#define MRC_INFO_IDLE		0
#define MRC_INFO_CONNECTING	1
#define MRC_INFO_READY		2
#define MRC_INFO_FAILED		3
#define MRC_INFO_TCP		4	/* fell back to TCP; all other fields are 0 */

#define MRC_INFO_PLANES		8

/**
 * struct mrc_info_end - one end of a connection
 * @qpn: queue pair number
 * @first_psn: the first PSN that this end sent
 * @max_wimm: how many Writes with Immediate may be in flight to this end
 * @mpr: maximum PSN range: the receive window, in units of 128 packets
 * @features: MRC_FEATURE_* bits
 */
struct mrc_info_end {
	__u32 qpn;
	__u32 first_psn;
	__u16 max_wimm;
	__u8 mpr;
	__u8 features;
};

/**
 * struct mrc_info - the state of a connection; later versions may append fields
 * @state: an MRC_INFO_* state
 * @error: the errno with which the connection failed, or 0
 * @ifindex: the mrc device
 * @pmtu: the largest payload of a packet
 * @local: our end
 * @remote: the peer's end
 * @cwnd: the congestion window, in bytes, shared by all connections to the peer
 * @inflight: the bytes in flight, counted against @cwnd
 * @window: the PSN window that the peer now grants, in packets
 * @reserved: 0
 * @srtt_ns: the smoothed round-trip time
 * @base_rtt_ns: the round-trip time with empty queues
 * @tx_bytes: payload sent, each byte once
 * @rx_bytes: payload received
 * @retransmits: packets sent again
 * @plane_packets: write packets sent on each plane
 */
struct mrc_info {
	__u32 state;
	__u32 error;
	__u32 ifindex;
	__u32 pmtu;
	struct mrc_info_end local;
	struct mrc_info_end remote;
	__u32 cwnd;
	__u32 inflight;
	__u32 window;
	__u32 reserved;
	__aligned_u64 srtt_ns;
	__aligned_u64 base_rtt_ns;
	__aligned_u64 tx_bytes;
	__aligned_u64 rx_bytes;
	__aligned_u64 retransmits;
	__aligned_u64 plane_packets[MRC_INFO_PLANES];
};

#endif /* _UAPI_LINUX_MRC_H */
