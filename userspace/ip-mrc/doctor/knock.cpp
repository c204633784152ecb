// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Tries a real connection to the peer, since that is what the doctor has to be right about.

#include "doctor.hpp"

#include "sock/socket.hpp"

#include <netinet/in.h>

namespace mrc::ip {
namespace {

// That of the discard service. A refusal shows as much as an acceptance does.
constexpr std::uint16_t unused_port = 9;
constexpr timeval patience{1, 0};

int try_to_connect(int family, netlink::Ifindex ifindex, const Address &peer)
try {
	const Socket socket{
		Fd{check(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket")},
		static_cast<sa_family_t>(family)};

	socket.set_option(SO_BINDTOIFINDEX, ifindex, SOL_SOCKET);
	socket.set_option(SO_SNDTIMEO, patience, SOL_SOCKET);
	socket.connect({peer, unused_port});
	return 0;
} catch (const std::system_error &error) {
	return error.code() == std::errc::operation_in_progress ? ETIMEDOUT : error.code().value();
}

} // namespace

PeerSurvey knock(netlink::Ifindex ifindex, const Address &peer)
{
	PeerSurvey survey{peer, try_to_connect(AF_MRC, ifindex, peer)};

	if (survey.error == ETIMEDOUT) {
		const int error = try_to_connect(AF_INET6, ifindex, peer);

		survey.answers_tcp = error == 0 || error == ECONNREFUSED;
	}
	return survey;
}

} // namespace mrc::ip
