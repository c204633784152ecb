/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Socket addresses, between the caller's form and ours. */
#ifndef _MRC_SOCKET_ADDRESS_H
#define _MRC_SOCKET_ADDRESS_H

#include <linux/socket.h>
#include <net/ipv6.h>

/**
 * struct mrc_address - one end of a connection
 * @addr: IPv6, or mapped IPv4. :: is any address, and ::ffff:0.0.0.0 any of IPv4.
 * @port: in host order
 * @ifindex: the device, or 0 for any
 */
struct mrc_address {
	struct in6_addr addr;
	u16 port;
	int ifindex;
};

static inline bool mrc_address_is_any(const struct mrc_address *address)
{
	return ipv6_addr_any(&address->addr) ||
	       (ipv6_addr_v4mapped(&address->addr) && !address->addr.s6_addr32[3]);
}

/* @family is AF_MRC or, in the fallback mode, AF_INET or AF_INET6. */
int mrc_address_parse(struct mrc_address *address, int family,
		      const struct sockaddr_unsized *uaddr, int len);

/* Returns the length of what it wrote. */
int mrc_address_format(const struct mrc_address *address, int family, struct sockaddr *uaddr);

/* Checks that @address is a wildcard or a fabric address of this namespace. */
int mrc_address_check_local(const struct mrc_address *address, struct net *net);

#endif /* _MRC_SOCKET_ADDRESS_H */
