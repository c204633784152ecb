// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Converts between struct mrc_sockaddr and the socket addresses of each family. */

#include "fabric/fabric.h"
#include "socket/socket.h"

static_assert(sizeof(struct sockaddr_mrc) == sizeof(struct sockaddr_in6));

static int mrc_sockaddr_parse_native(struct mrc_sockaddr *address, const struct sockaddr_mrc *smrc,
				     int len)
{
	if (len < (int)sizeof(*smrc) || smrc->smrc_flags || smrc->smrc_ifindex > INT_MAX)
		return -EINVAL;

	address->addr = smrc->smrc_addr;
	address->port = ntohs(smrc->smrc_port);
	address->ifindex = smrc->smrc_ifindex;
	return 0;
}

static int mrc_sockaddr_parse_inet(struct mrc_sockaddr *address, const struct sockaddr_in *sin,
				   int len)
{
	if (len < (int)sizeof(*sin))
		return -EINVAL;

	ipv6_addr_set_v4mapped(sin->sin_addr.s_addr, &address->addr);
	address->port = ntohs(sin->sin_port);
	address->ifindex = 0;
	return 0;
}

static int mrc_sockaddr_parse_inet6(struct mrc_sockaddr *address, const struct sockaddr_in6 *sin6,
				    int len)
{
	bool scoped;

	if (len < SIN6_LEN_RFC2133)
		return -EINVAL;

	scoped = len >= sizeof(*sin6) &&
		 __ipv6_addr_needs_scope_id(ipv6_addr_type(&sin6->sin6_addr));
	address->addr = sin6->sin6_addr;
	address->port = ntohs(sin6->sin6_port);
	address->ifindex = scoped ? sin6->sin6_scope_id : 0;
	return 0;
}

int mrc_sockaddr_parse(struct mrc_sockaddr *address, int family,
		       const struct sockaddr_unsized *uaddr, int len)
{
	if (len < (int)sizeof(uaddr->sa_family))
		return -EINVAL;
	if (uaddr->sa_family != family)
		return -EAFNOSUPPORT;

	switch (family) {
	case AF_INET:
		return mrc_sockaddr_parse_inet(address, (const void *)uaddr, len);
	case AF_INET6:
		return mrc_sockaddr_parse_inet6(address, (const void *)uaddr, len);
	default:
		return mrc_sockaddr_parse_native(address, (const void *)uaddr, len);
	}
}

int mrc_sockaddr_format(const struct mrc_sockaddr *address, int family, struct sockaddr *uaddr)
{
	if (family == AF_INET) {
		*(struct sockaddr_in *)uaddr = (struct sockaddr_in) {
			.sin_family = AF_INET,
			.sin_port = htons(address->port),
			.sin_addr.s_addr = address->addr.s6_addr32[3],
		};
		return sizeof(struct sockaddr_in);
	}

	*(struct sockaddr_mrc *)uaddr = (struct sockaddr_mrc) {
		.smrc_family = family,
		.smrc_port = htons(address->port),
		.smrc_addr = address->addr,
		.smrc_ifindex = family == AF_MRC ? address->ifindex :
				ipv6_iface_scope_id(&address->addr, address->ifindex),
	};
	return sizeof(struct sockaddr_mrc);
}

int mrc_sockaddr_check_local(const struct mrc_sockaddr *address, struct net *net)
{
	struct mrc_dev *named = NULL, *owner;
	int err = 0;

	rcu_read_lock();
	if (address->ifindex) {
		named = mrc_dev_by_index(net, address->ifindex);
		if (!named)
			err = -ENODEV;
	}
	if (!err && !mrc_sockaddr_is_any(address)) {
		owner = mrc_dev_by_address(net, &address->addr);
		if (!owner || (named && owner != named))
			err = -EADDRNOTAVAIL;
	}
	rcu_read_unlock();
	return err;
}
