// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "perf/zerocopy.hpp"

#include <netinet/in.h>
#include <poll.h>

#include <linux/errqueue.h>

#include <array>
#include <cstring>
#include <optional>

namespace mrc::perf {

namespace {

std::optional<sock_extended_err> read_error_queue(const Socket &socket)
{
	constexpr std::size_t room = CMSG_SPACE(sizeof(sock_extended_err) + sizeof(sockaddr_in6));
	alignas(cmsghdr) std::array<std::byte, room> control{};
	msghdr message{};
	sock_extended_err error{};

	message.msg_control = control.data();
	message.msg_controllen = control.size();
	const ssize_t result = recvmsg(socket.fd(), &message, MSG_ERRQUEUE | MSG_DONTWAIT);
	if (result < 0 && errno == EAGAIN)
		return std::nullopt;
	check(result, "read the error queue");

	const cmsghdr *header = CMSG_FIRSTHDR(&message);
	if (header != nullptr &&
	    ((header->cmsg_level == SOL_IPV6 && header->cmsg_type == IPV6_RECVERR) ||
	     (header->cmsg_level == SOL_IP && header->cmsg_type == IP_RECVERR)))
		std::memcpy(&error, CMSG_DATA(header), sizeof(error));
	if (error.ee_origin != SO_EE_ORIGIN_ZEROCOPY || error.ee_errno != 0)
		throw std::runtime_error{
			"the error queue holds something other than a notification"};
	return error;
}

} // namespace

Zerocopy::Zerocopy(const Socket &socket) : socket_{socket}
{
	const int on = 1;

	check(setsockopt(socket.fd(), SOL_SOCKET, SO_ZEROCOPY, &on, sizeof(on)), "set SO_ZEROCOPY");
}

bool Zerocopy::reap()
{
	bool any = false;

	while (const auto notice = read_error_queue(socket_)) {
		release(notice->ee_info, notice->ee_data);
		if ((notice->ee_code & SO_EE_CODE_ZEROCOPY_COPIED) != 0)
			copied_ += notice->ee_data - notice->ee_info + 1;
		any = true;
	}
	return any;
}

void Zerocopy::await()
{
	pollfd entry{socket_.fd(), 0, 0};

	check(TEMP_FAILURE_RETRY(poll(&entry, 1, -1)), "poll");
	if (reap())
		return;
	const int error = socket_.take_error();
	throw_errno("send", error != 0 ? error : EPIPE);
}

// The numbers wrap, and ranges may come in any order.
void Zerocopy::release(std::uint32_t first, std::uint32_t last)
{
	const std::uint64_t start = static_cast<std::uint32_t>(first - released_);

	for (std::uint64_t i = start; i <= start + (last - first); i++)
		if (i >= pending_.size() || !std::exchange(pending_[i], false))
			throw std::runtime_error{"the kernel released a send that was not pending"};
	for (; !pending_.empty() && !pending_.front(); released_++)
		pending_.pop_front();
}

} // namespace mrc::perf
