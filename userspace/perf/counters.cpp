// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The kernel's counts of what a connection has sent.

#include "perf/channel.hpp"

#include "common/check.hpp"

#include <linux/mptcp.h>
#include <linux/tcp.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace mrc::perf {

namespace {

Counters mrc_counters(const Socket &socket)
{
	const auto info = socket.option<mrc_info>(MRC_SO_INFO);
	Counters counters;

	counters.plane_packets.assign(std::begin(info.plane_packets), std::end(info.plane_packets));
	counters.packets =
		std::reduce(counters.plane_packets.begin(), counters.plane_packets.end());
	counters.retransmits = info.retransmits;
	return counters;
}

Counters tcp_counters(const tcp_info &info)
{
	Counters counters;

	counters.packets = info.tcpi_data_segs_out;
	counters.retransmits = info.tcpi_total_retrans;
	return counters;
}

Counters mptcp_counters(const Socket &socket)
{
	struct {
		mptcp_subflow_data header;
		std::array<tcp_info, 16> subflows;
	} reply{};
	socklen_t size = sizeof(reply);
	Counters counters;

	reply.header.size_subflow_data = sizeof(reply.header);
	reply.header.size_user = sizeof(tcp_info);
	check(getsockopt(socket.fd(), SOL_MPTCP, MPTCP_TCPINFO, &reply, &size),
	      "read MPTCP's subflows (did it fall back to TCP?)");
	// An older kernel packs its shorter structures closer together.
	const auto bytes = std::as_bytes(std::span{reply.subflows});
	const std::size_t stride = reply.header.size_user;

	for (std::size_t i = 0; i < reply.header.num_subflows && i < reply.subflows.size(); i++) {
		tcp_info info{};

		std::ranges::copy(bytes.subspan(i * stride, stride),
				  std::as_writable_bytes(std::span{&info, 1}).begin());
		counters = counters + tcp_counters(info);
	}
	counters.subflows = reply.header.num_subflows;
	return counters;
}

} // namespace

Counters read_counters(const Socket &socket, Transport transport)
{
	if (is_mrc(transport))
		return mrc_counters(socket);
	if (transport == Transport::mptcp)
		return mptcp_counters(socket);
	return tcp_counters(socket.option<tcp_info>(TCP_INFO, IPPROTO_TCP));
}

Counters operator+(Counters sum, const Counters &more)
{
	sum.packets += more.packets;
	sum.retransmits += more.retransmits;
	sum.subflows += more.subflows;
	sum.zerocopy_sends += more.zerocopy_sends;
	sum.zerocopy_copied += more.zerocopy_copied;
	sum.plane_packets.resize(std::max(sum.plane_packets.size(), more.plane_packets.size()));
	for (std::size_t plane = 0; plane < more.plane_packets.size(); plane++)
		sum.plane_packets[plane] += more.plane_packets[plane];
	return sum;
}

Counters operator-(Counters later, const Counters &earlier)
{
	// A subflow that closes takes its counts with it.
	later.packets -= std::min(later.packets, earlier.packets);
	later.retransmits -= std::min(later.retransmits, earlier.retransmits);
	later.zerocopy_sends -= earlier.zerocopy_sends;
	later.zerocopy_copied -= earlier.zerocopy_copied;
	for (std::size_t plane = 0; plane < earlier.plane_packets.size(); plane++)
		later.plane_packets.at(plane) -= earlier.plane_packets[plane];
	return later;
}

std::vector<double> plane_shares(const Counters &counters)
{
	const auto total = static_cast<double>(std::max<std::uint64_t>(counters.packets, 1));
	std::vector<double> shares;

	shares.reserve(counters.plane_packets.size());
	for (const std::uint64_t packets : counters.plane_packets)
		shares.push_back(static_cast<double>(packets) / total);
	return shares;
}

} // namespace mrc::perf
