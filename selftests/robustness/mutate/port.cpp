// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "port.hpp"

#include "common/check.hpp"
#include "common/netns.hpp"

#include <arpa/inet.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <sys/socket.h>

#include <linux/filter.h>
#include <linux/if_packet.h>

#include <algorithm>
#include <cstring>

namespace mrc::mutate {

Port::Port(unsigned number) : number_{number}
{
	const NetnsVisit visit{"h" + std::to_string(number)};
	const int on = 1;
	const int room = 1 << 20;
	sockaddr_ll name{};
	socklen_t size = sizeof(name);

	socket_.reset(check(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0), "open a packet socket"));
	check(setsockopt(socket_.get(), SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof(on)),
	      "bypass the queue");
	check(setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)),
	      "size the capture");

	// Only what leaves, which injected frames are not seen to do.
	std::array<sock_filter, 4> code{{
		BPF_STMT(BPF_LD | BPF_B | BPF_ABS, static_cast<__u32>(SKF_AD_OFF + SKF_AD_PKTTYPE)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PACKET_OUTGOING, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, ~0U),
		BPF_STMT(BPF_RET | BPF_K, 0),
	}};
	const sock_fprog filter{code.size(), code.data()};
	check(setsockopt(socket_.get(), SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)),
	      "filter the capture");

	name.sll_family = AF_PACKET;
	name.sll_protocol = htons(ETH_P_ALL);
	name.sll_ifindex = static_cast<int>(if_nametoindex("plane0"));
	if (!name.sll_ifindex)
		throw_errno("find plane0 in the lab");
	check(bind(socket_.get(), reinterpret_cast<sockaddr *>(&name), size), "bind to plane0");
	check(getsockname(socket_.get(), reinterpret_cast<sockaddr *>(&name), &size),
	      "read a MAC address");
	std::memcpy(mac_.data(), name.sll_addr, mac_.size());
}

std::vector<Packet> Port::overhear() const
{
	constexpr std::size_t batch = 32;
	std::array<std::array<std::uint8_t, 1024>, batch> frames;
	std::array<iovec, batch> pieces{};
	std::array<mmsghdr, batch> messages{};
	std::vector<Packet> packets;

	for (std::size_t i = 0; i < batch; i++) {
		pieces[i] = {frames[i].data(), frames[i].size()};
		messages[i].msg_hdr.msg_iov = &pieces[i];
		messages[i].msg_hdr.msg_iovlen = 1;
	}
	for (int count = batch; count == batch;) {
		count = recvmmsg(socket_.get(), messages.data(), batch, MSG_DONTWAIT, nullptr);
		for (int i = 0; i < count; i++) {
			const auto *frame = frames[i].data();

			if (auto packet = Packet::parse(
				    {frame + ETH_HLEN, frame + messages[i].msg_len}, 1 - number_))
				packets.push_back(std::move(*packet));
		}
	}
	return packets;
}

void Port::inject(const std::vector<Bytes> &datagrams, const Port &far, bool ipv4) const
{
	ether_header header{};
	std::vector<std::array<iovec, 2>> pieces(datagrams.size());
	std::vector<mmsghdr> messages(datagrams.size());

	std::ranges::copy(far.mac_, header.ether_dhost);
	std::ranges::copy(mac_, header.ether_shost);
	header.ether_type = htons(ipv4 ? ETHERTYPE_IP : ETHERTYPE_IPV6);
	for (std::size_t i = 0; i < datagrams.size(); i++) {
		pieces[i] = {
			{{&header, sizeof(header)},
			 {const_cast<std::uint8_t *>(datagrams[i].data()), datagrams[i].size()}}};
		messages[i].msg_hdr.msg_iov = pieces[i].data();
		messages[i].msg_hdr.msg_iovlen = pieces[i].size();
	}
	for (std::size_t sent = 0; sent < messages.size();)
		sent += check(sendmmsg(socket_.get(), &messages[sent], messages.size() - sent, 0),
			      "inject frames");
}

} // namespace mrc::mutate
