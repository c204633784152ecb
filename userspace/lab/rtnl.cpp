// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "lab/rtnl.hpp"

#include "common/netns.hpp"
#include "genl/attributes.hpp"

#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

#include <linux/if.h>
#include <linux/lwtunnel.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <linux/seg6_local.h>
#include <linux/tc_trim.h>
#include <linux/veth.h>

#include <cmath>
#include <thread>

namespace mrc::lab {
namespace {

using netlink::Request;
using netlink::unless;
using Action = model::Route::Action;

// Unlikely to be the handle of a qdisc that a test has put there itself.
constexpr std::uint32_t trim_handle = 0x7717U << 16;

ifinfomsg link_header(int ifindex)
{
	ifinfomsg header{};
	header.ifi_index = ifindex;
	return header;
}

rtmsg route_header(const Prefix &to, unsigned char type)
{
	rtmsg header{};
	header.rtm_family = AF_INET6;
	header.rtm_dst_len = to.length;
	header.rtm_table = RT_TABLE_MAIN;
	header.rtm_protocol = RTPROT_BOOT;
	header.rtm_type = type;
	return header;
}

void put_shift(Request &request, const std::optional<NextHop> &next)
{
	request(RTA_ENCAP_TYPE, std::uint16_t{LWTUNNEL_ENCAP_SEG6_LOCAL});
	request.nest(RTA_ENCAP, [&] {
		request(SEG6_LOCAL_ACTION, next ? SEG6_LOCAL_ACTION_END_X : SEG6_LOCAL_ACTION_END);
		if (next)
			request(SEG6_LOCAL_NH6, next->address);
		request.nest(SEG6_LOCAL_FLAVORS, [&] {
			request(SEG6_LOCAL_FLV_OPERATION, 1U << SEG6_LOCAL_FLV_OP_NEXT_CSID);
			request(SEG6_LOCAL_FLV_LCBLOCK_BITS,
				std::uint8_t{model::default_block_bits});
			request(SEG6_LOCAL_FLV_LCNODE_FN_BITS, std::uint8_t{model::usid_bits});
		});
	});
}

Request trim_request(int ifindex, int flags, const std::optional<Queueing> &queueing,
		     const Line &line)
{
	Request request{RTM_NEWQDISC, flags,
			tcmsg{AF_UNSPEC, 0, 0, ifindex, trim_handle, TC_H_ROOT, 0}};

	request(TCA_KIND, "trim");
	request.nest(TCA_OPTIONS, [&] {
		if (line.rate)
			request(TCA_TRIM_RATE, *line.rate / 8);
		if (line.delay)
			request(TCA_TRIM_DELAY, line.delay->count());
		if (line.loss)
			request(TCA_TRIM_LOSS, static_cast<std::uint32_t>(
						       std::lround(*line.loss * TC_TRIM_LOSS_ALL)));
		if (!queueing)
			return;
		request(TCA_TRIM_LIMIT, queueing->limit);
		request(TCA_TRIM_ECN_MIN, queueing->ecn_min);
		request(TCA_TRIM_ECN_MAX, queueing->ecn_max);
		request(TCA_TRIM_TRIMMED, queueing->trimmed_dscp);
		if (!queueing->trims)
			request(TCA_TRIM_TRIMMABLE, std::uint64_t{0});
	});
	return request;
}

} // namespace

Rtnl::Rtnl(const std::string &netns) : Links{netns}, netns_{netns} {}

// An ioctl costs much less than a whole description of the link.
ifreq Rtnl::query(const std::string &device, unsigned long request)
{
	ifreq answer{};

	device.copy(answer.ifr_name, IFNAMSIZ - 1);
	if (ioctl(socket().fd(), request, &answer))
		throw_errno("find " + device + " in " + netns_);
	return answer;
}

int Rtnl::index(const std::string &device)
{
	return query(device, SIOCGIFINDEX).ifr_ifindex;
}

bool Rtnl::is_up(const std::string &device)
{
	return query(device, SIOCGIFFLAGS).ifr_flags & IFF_UP;
}

void Rtnl::send(nl_msg *request, const std::string &action, std::initializer_list<int> harmless)
{
	unless(harmless, [&] { socket().transact(request, action); });
}

void Rtnl::add_veth(const VethEnd &near, const VethEnd &far, const std::string &far_netns,
		    unsigned mtu, bool wire_size)
{
	const auto netns = open_netns(far_netns);
	Request request{RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, link_header(near.ifindex)};
	const auto describe = [&](const VethEnd &end) {
		request(IFLA_IFNAME, end.name);
		request.bytes(IFLA_ADDRESS, end.mac.data(), end.mac.size());
		request(IFLA_MTU, mtu);
		request(IFLA_NUM_TX_QUEUES, 1U);
		request(IFLA_NUM_RX_QUEUES, 1U);
		if (wire_size)
			request(IFLA_GSO_MAX_SEGS, 1U);
	};
	const auto describe_peer = [&] {
		auto header = link_header(far.ifindex);
		if (nlmsg_append(request.get(), &header, sizeof(header), NLMSG_ALIGNTO))
			throw std::bad_alloc{};
		describe(far);
		request(IFLA_NET_NS_FD, netns.get());
	};

	describe(near);
	request.nest(IFLA_LINKINFO, [&] {
		request(IFLA_INFO_KIND, "veth");
		request.nest(IFLA_INFO_DATA, [&] { request.nest(VETH_INFO_PEER, describe_peer); });
	});
	send(request.get(), "add the veth " + near.name);
}

// The kernel acts on a few hundred changes of carrier in a second. Asking about a device makes
// Linux 6.12 act at once, but not 6.1.
void Rtnl::await_carrier(const std::string &device)
{
	using namespace std::chrono_literals;
	const auto action = "wait for carrier on " + device;
	const auto deadline = std::chrono::steady_clock::now() + 30s;

	for (std::uint8_t state = IF_OPER_UNKNOWN;; std::this_thread::sleep_for(1ms)) {
		const Request request{RTM_GETLINK, 0, link_header(index(device))};
		socket().transact(request.get(), action, [&](nlmsghdr &reply) {
			netlink::Reader{reply, sizeof(ifinfomsg)}(IFLA_OPERSTATE, state);
		});
		if (state == IF_OPER_UP)
			return;
		if (std::chrono::steady_clock::now() > deadline)
			throw_errno(action + " in " + netns_, ETIMEDOUT);
	}
}

void Rtnl::add_neighbour(const std::string &device, const Address &address, const Mac &mac)
{
	Request request{RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE,
			ndmsg{AF_INET6, 0, 0, index(device), NUD_PERMANENT, 0, 0}};

	request(NDA_DST, address);
	request.bytes(NDA_LLADDR, mac.data(), mac.size());
	send(request.get(), "add the neighbour on " + device);
}

void Rtnl::add_route(const model::Route &route, const std::optional<NextHop> &next)
{
	const bool shared = route.action == Action::forward;
	const bool discard = route.action == Action::discard;
	const unsigned char type = shared ? RTN_UNICAST : RTN_LOCAL;
	Request request{RTM_NEWROUTE, NLM_F_CREATE | (shared ? NLM_F_APPEND : NLM_F_EXCL),
			route_header(route.to, discard ? std::uint8_t{RTN_BLACKHOLE} : type)};

	request(RTA_DST, route.to.address);
	if (shared && next) {
		request(RTA_GATEWAY, next->address);
		request(RTA_OIF, index(next->device));
	} else if (!discard) {
		request(RTA_OIF, index(model::sid_device));
		put_shift(request, next);
	}

	send(request.get(), "add the route to " + route.to.text(), {EEXIST});
	if (route.action == Action::shift_and_forward)
		require_flavour(route.to);
}

// A kernel whose End.X has no flavours accepts one all the same, and then drops every packet.
void Rtnl::require_flavour(const Prefix &sid)
{
	auto header = route_header({sid.address}, RTN_UNSPEC);
	header.rtm_table = RT_TABLE_UNSPEC;
	header.rtm_protocol = RTPROT_UNSPEC;
	Request request{RTM_GETROUTE, 0, header};
	bool found = false;

	request(RTA_DST, sid.address);
	socket().transact(request.get(), "look up " + sid.text(), [&](nlmsghdr &reply) {
		auto *encap = netlink::Reader{reply, sizeof(rtmsg)}.find(RTA_ENCAP);
		found = encap && netlink::Reader{encap}.find(SEG6_LOCAL_FLAVORS);
	});
	if (!found)
		throw std::runtime_error{"a uA switch needs End.X with the next-csid flavour, "
					 "which this kernel lacks"};
}

void Rtnl::remove_route(const Prefix &to)
{
	Request request{RTM_DELROUTE, 0, route_header(to, RTN_UNSPEC)};

	request(RTA_DST, to.address);
	send(request.get(), "remove the route to " + to.text(), {ESRCH});
}

void Rtnl::set_trim(const std::string &device, const Queueing &queueing, const Line &line)
{
	send(trim_request(index(device), NLM_F_CREATE | NLM_F_REPLACE, queueing, line).get(),
	     "put sch_trim on " + device);
}

void Rtnl::change_trim(const std::string &device, const Line &line)
{
	send(trim_request(index(device), 0, {}, line).get(), "change sch_trim on " + device,
	     {ENOENT, EEXIST});
}

} // namespace mrc::lab
