// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Opens, configures and connects the sockets of each transport.

#include "perf/channel.hpp"

#include "common/check.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <thread>

namespace mrc::perf {

namespace {

using namespace std::chrono_literals;

// With the default of 32, small writes could not fill a long path.
constexpr std::uint32_t max_wimm = 1024;

// Only a privileged process may go beyond net.core.wmem_max and rmem_max.
void set_buffer(const Socket &socket, int forced, int capped, int size)
{
	if (setsockopt(socket.fd(), SOL_SOCKET, forced, &size, sizeof(size)) < 0)
		socket.set_option(capped, size, SOL_SOCKET);
}

void configure_mrc(const Socket &socket, const Settings &settings)
{
	if (settings.pmtu)
		socket.set_option(MRC_SO_PMTU, *settings.pmtu);
	if (settings.psn)
		socket.set_option(MRC_SO_FIRST_PSN, *settings.psn);
	if (settings.mpr)
		socket.set_option(MRC_SO_MPR, *settings.mpr);
	if (settings.timeout)
		socket.set_option<std::uint32_t>(MRC_SO_TIMEOUT, settings.timeout->count());
	if (settings.transport == Transport::rdm)
		socket.set_option(MRC_SO_MAX_WIMM, max_wimm);
}

void configure_tcp(const Socket &socket, const Settings &settings)
{
	if (!settings.timeout)
		return;

	// MPTCP lacks this option.
	const std::uint32_t timeout_ms = settings.timeout->count();
	check(setsockopt(socket.fd(), IPPROTO_TCP, TCP_USER_TIMEOUT, &timeout_ms,
			 sizeof(timeout_ms)),
	      "set --timeout on this transport");
}

Socket open_for_data(const Settings &settings)
{
	Socket socket = open_socket(settings);

	if (!is_mrc(settings.transport))
		socket.set_option(TCP_NODELAY, 1, IPPROTO_TCP);
	return socket;
}

std::unique_ptr<Channel> connect_once(const Settings &settings, const Endpoint &server,
				      const Rings &rings)
{
	Socket socket = open_for_data(settings);

	if (settings.transport == Transport::rdm)
		return connect_rdm(RdmSocket{Fd{check(dup(socket.fd()), "copy a descriptor")}},
				   server, rings);
	socket.connect(server);
	return make_socket_channel(std::move(socket), settings.transport, settings.zerocopy);
}

} // namespace

Socket open_socket(const Settings &settings)
{
	const Transport transport = settings.transport;
	const int protocol = transport == Transport::mptcp ? IPPROTO_MPTCP : IPPROTO_TCP;
	Socket result =
		is_mrc(transport)
			? Socket{transport == Transport::rdm ? SOCK_RDM : SOCK_STREAM}
			: Socket{Fd{check(socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, protocol),
					  "open a socket")},
				 AF_INET6};

	if (is_mrc(transport))
		configure_mrc(result, settings);
	else
		configure_tcp(result, settings);
	if (settings.window && transport != Transport::rdm) {
		set_buffer(result, SO_SNDBUFFORCE, SO_SNDBUF, static_cast<int>(*settings.window));
		set_buffer(result, SO_RCVBUFFORCE, SO_RCVBUF, static_cast<int>(*settings.window));
	}
	return result;
}

void set_receive_timeout(const Socket &socket, Time timeout)
{
	socket.set_option(SO_RCVTIMEO, timeval{timeout / 1s, timeout % 1s / 1us}, SOL_SOCKET);
}

Listener::Listener(const Settings &settings, const Address &address)
	: transport_{settings.transport}, socket_{open_for_data(settings)}
{
	socket_.set_option(SO_REUSEADDR, 1, SOL_SOCKET);
	socket_.bind({address, settings.port});
	socket_.listen();
}

std::unique_ptr<Channel> Listener::accept() const
{
	Fd accepted{check(accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC), "accept a connection")};

	if (transport_ == Transport::rdm)
		return accept_rdm(RdmSocket{std::move(accepted)});
	return make_socket_channel(Socket{std::move(accepted)}, transport_);
}

std::unique_ptr<Channel> connect(const Settings &settings, const Address &server,
				 const Rings &rings)
{
	const auto deadline = std::chrono::steady_clock::now() + settings.wait;

	for (auto pause = 1ms;; pause = std::min(2 * pause, 250ms)) {
		try {
			return connect_once(settings, {server, settings.port}, rings);
		} catch (const std::system_error &error) {
			if (error.code() != std::errc::connection_refused ||
			    std::chrono::steady_clock::now() >= deadline)
				throw;
		}
		std::this_thread::sleep_for(pause);
	}
}

} // namespace mrc::perf
