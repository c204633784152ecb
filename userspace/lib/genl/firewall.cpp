// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "genl/firewall.hpp"

#include "genl/attributes.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>

#include <fstream>

namespace mrc::netlink {
namespace {

std::uint32_t number_in(const Reader &reader, int type)
{
	std::uint32_t value = 0;

	reader(type, value);
	return ntohl(value);
}

std::optional<Chain> read_chain(nlmsghdr &message)
{
	const int family = static_cast<nfgenmsg *>(nlmsg_data(&message))->nfgen_family;
	const Reader reader{message, sizeof(nfgenmsg)};
	std::string table;
	std::string name;
	std::string type;

	reader(NFTA_CHAIN_TABLE, table);
	reader(NFTA_CHAIN_NAME, name);
	reader(NFTA_CHAIN_TYPE, type);
	if (type != "filter" || !reader.find(NFTA_CHAIN_HOOK) ||
	    (family != NFPROTO_INET && family != NFPROTO_IPV6 && family != NFPROTO_NETDEV))
		return std::nullopt;

	const Reader hook{reader.find(NFTA_CHAIN_HOOK)};
	Chain chain{fmt::format("nftables chain {} of table {}", name, table),
		    number_in(reader, NFTA_CHAIN_POLICY) == NF_DROP,
		    family == NFPROTO_NETDEV ||
			    number_in(hook, NFTA_HOOK_HOOKNUM) == NF_INET_INGRESS};

	hook(NFTA_HOOK_DEV, chain.port);
	// The kernel counts a chain's rules among its uses.
	if (!chain.drops && number_in(reader, NFTA_CHAIN_USE) == 0)
		return std::nullopt;
	if (!chain.sees_mrc && number_in(hook, NFTA_HOOK_HOOKNUM) == NF_INET_FORWARD)
		return std::nullopt;
	return chain;
}

} // namespace

std::vector<Chain> firewall_chains()
{
	std::vector<Chain> chains;
	std::ifstream legacy{"/proc/net/ip6_tables_names"};

	unless({EPERM, EINVAL, EOPNOTSUPP, EPROTONOSUPPORT}, [&] {
		Socket{NETLINK_NETFILTER}.dump(
			Request{NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETCHAIN, 0, nfgenmsg{}}.get(),
			"list the firewall's chains", [&] { chains.clear(); },
			[&](nlmsghdr &reply) {
				if (const auto chain = read_chain(reply))
					chains.push_back(*chain);
			});
	});
	for (std::string table; legacy >> table;)
		if (table == "filter")
			chains.push_back({"ip6tables-legacy table filter"});
	return chains;
}

} // namespace mrc::netlink
