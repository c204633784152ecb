// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An ordered, two-way flow of bytes over any of the transports, so that one test serves them all.

#pragma once

#include "perf/load.hpp"
#include "sock/queue_pair.hpp"

#include <poll.h>

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace mrc::perf {

enum class Transport { rdm, stream, tcp, mptcp };

[[nodiscard]] constexpr const char *name_of(Transport transport)
{
	return std::array{"rdm", "stream", "tcp", "mptcp"}.at(static_cast<std::size_t>(transport));
}

[[nodiscard]] constexpr bool is_mrc(Transport transport)
{
	return transport == Transport::rdm || transport == Transport::stream;
}

struct Settings {
	Transport transport = Transport::rdm;
	std::uint16_t port = 7471;
	std::chrono::nanoseconds wait = std::chrono::seconds{10}; // for a server to listen
	std::optional<std::size_t> window;
	std::optional<std::uint32_t> pmtu;
	std::optional<std::uint32_t> psn;
	std::optional<std::uint32_t> mpr;
	std::optional<std::chrono::milliseconds> timeout;
	bool zerocopy = false; // a client's sends use MSG_ZEROCOPY

	// How long a server waits for a silent client.
	[[nodiscard]] Time patience() const
	{
		return std::chrono::minutes{1} + timeout.value_or(std::chrono::milliseconds{});
	}
};

// The sizes of a queue pair's rings, which the client chooses for both ends.
struct Rings {
	static constexpr std::size_t least = 16 << 10;
	static constexpr std::size_t usual = 32 << 20;
	static constexpr std::size_t most = 1 << 30;

	std::size_t to_server = least;
	std::size_t to_client = least;
};

// What one end has sent.
struct Counters {
	std::uint64_t packets = 0;
	std::uint64_t retransmits = 0;
	std::uint64_t subflows = 0;		  // MPTCP only
	std::vector<std::uint64_t> plane_packets; // MRC only
	std::uint64_t zerocopy_sends = 0;
	std::uint64_t zerocopy_copied = 0; // those that the kernel copied after all
};

[[nodiscard]] Counters read_counters(const Socket &socket, Transport transport);

[[nodiscard]] Counters operator+(Counters sum, const Counters &more);
// What was sent since `earlier`. The subflows are those that there are now.
[[nodiscard]] Counters operator-(Counters later, const Counters &earlier);

// Each plane's fraction of the packets.
[[nodiscard]] std::vector<double> plane_shares(const Counters &counters);

// Only flood() blocks. Once the connection has failed, reserve() throws the cause, and so does
// peek() when it has given out all that arrived.
class Channel {
public:
	virtual ~Channel() = default;

	// Room for one write of at most `size` bytes; empty while the channel is full.
	[[nodiscard]] virtual std::span<std::byte> reserve(std::size_t size) = 0;
	virtual void commit(std::size_t size) = 0;
	// Marks the end of what this side sends.
	virtual void finish() = 0;
	// After finish(): closing would now lose nothing that could still be delivered.
	[[nodiscard]] virtual bool flushed() const = 0;

	// Bytes that have arrived and are not yet consumed.
	[[nodiscard]] virtual std::span<const std::byte> peek() = 0;
	virtual void consume(std::size_t size) = 0;
	// The peer has finished, and all is consumed.
	[[nodiscard]] virtual bool ended() const = 0;

	// Starts what was committed. Returns what to poll for a caller that wants POLLIN or
	// POLLOUT, or nothing if the caller need not sleep.
	[[nodiscard]] virtual std::optional<pollfd> prepare(short wanted) = 0;
	// Handles the events that poll() reported.
	virtual void service(short events) = 0;

	// Sends the whole load from one buffer, past the peer's peek(). Nothing may be in flight.
	virtual void flood(Load &load) = 0;

	[[nodiscard]] virtual Counters counters() const = 0;
	[[nodiscard]] virtual const Socket &socket() const = 0;
};

using Channels = std::vector<std::unique_ptr<Channel>>;

// Sets only the options that the settings name.
[[nodiscard]] Socket open_socket(const Settings &settings);
// For calls that block; 0 for none.
void set_receive_timeout(const Socket &socket, Time timeout);

class Listener {
public:
	Listener(const Settings &settings, const Address &address);

	[[nodiscard]] int fd() const { return socket_.fd(); }
	[[nodiscard]] const Socket &socket() const { return socket_; }
	[[nodiscard]] std::unique_ptr<Channel> accept() const;

private:
	Transport transport_;
	Socket socket_;
};

// Tries again while the server refuses, for as long as the settings allow.
[[nodiscard]] std::unique_ptr<Channel> connect(const Settings &settings, const Address &server,
					       const Rings &rings);

// A channel over a stream socket of any family.
[[nodiscard]] std::unique_ptr<Channel> make_socket_channel(Socket connected, Transport transport,
							   bool zerocopy = false);
// A channel over a queue pair.
[[nodiscard]] std::unique_ptr<Channel> connect_rdm(RdmSocket socket, const Endpoint &server,
						   const Rings &rings);
[[nodiscard]] std::unique_ptr<Channel> accept_rdm(RdmSocket request);

} // namespace mrc::perf
