// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "connections.hpp"

#include "common/check.hpp"
#include "common/netns.hpp"

#include <fcntl.h>

#include <algorithm>
#include <functional>

namespace mrc::mutate {
namespace {

constexpr std::byte untouched{0xa5};
constexpr std::byte payload{0x3c};
// Of the source, a margin, the target and a margin; the margins share its first and last pages.
constexpr std::size_t margin = 3 * 4096 + 1;
constexpr std::size_t target_start = Memory::size + margin;
// A forged ACK or ACCEPT can leave the two ends waiting for each other.
constexpr unsigned idle_steps_max = 16;

template <typename Kind>
Kind open_on(unsigned host, const Address &address)
{
	const NetnsVisit visit{"h" + std::to_string(host)};
	Kind socket;

	socket.set_option(MRC_SO_PMTU, 256);
	socket.set_option(MRC_SO_MPR, 1);
	socket.set_option(MRC_SO_MAX_WIMM, 4);
	socket.bind({address});
	return socket;
}

void unblock(const Socket &socket)
{
	check(fcntl(socket.fd(), F_SETFL, O_NONBLOCK), "make a socket non-blocking");
}

// What both socket types do. An `End` has a socket, and a step() that counts what it received.
template <typename Kind, typename End>
class Connection : public Victim {
public:
	template <typename... Shared>
	explicit Connection(const Addresses &addresses, const Shared &...shared)
		: client_address_{addresses[0]}, listener_{open_on<Kind>(1, addresses[1])},
		  make_{[&shared...](Kind socket, unsigned host) {
			  return std::make_unique<End>(std::move(socket), host, shared...);
		  }}
	{
		unblock(listener_);
		listener_.listen(4);
	}

	void step(std::uint32_t length) override
	{
		if (!client_)
			connect();
		accept();
		if (!server_ || state(*client_) != MRC_INFO_READY) {
			idle_steps_++;
		} else {
			const unsigned count = client_->step(length) + server_->step(length / 2);

			deliveries += count;
			idle_steps_ = count ? 0 : idle_steps_ + 1;
		}

		if (idle_steps_ > idle_steps_max || state(*client_) == MRC_INFO_FAILED ||
		    (server_ && state(*server_) == MRC_INFO_FAILED)) {
			client_.reset();
			server_.reset();
		}
	}

private:
	static std::uint32_t state(const End &end)
	{
		return end.socket.template option<mrc_info>(MRC_SO_INFO).state;
	}

	void connect()
	{
		client_ = make_(open_on<Kind>(0, client_address_), 0);
		idle_steps_ = 0;
		unblock(client_->socket);
		try {
			client_->socket.connect(listener_.local_endpoint());
		} catch (const std::system_error &error) {
			if (error.code().value() != EINPROGRESS)
				throw;
		}
	}

	// Forged requests are let in too, so that their attributes are put to use for a moment.
	void accept()
	{
		while (Fd fd{accept4(listener_.fd(), nullptr, nullptr, SOCK_NONBLOCK)}) {
			auto end = make_(Kind{std::move(fd)}, 1);
			const auto ours = client_->socket.template option<mrc_info>(MRC_SO_INFO);
			const auto its = end->socket.template option<mrc_info>(MRC_SO_INFO);

			if (!server_ && its.remote.qpn == ours.local.qpn) {
				server_ = std::move(end);
				queue_pairs = {ours.local.qpn, its.local.qpn};
				connections++;
			} else {
				deliveries += end->step(Memory::size);
			}
		}
	}

	Address client_address_;
	Kind listener_;
	std::function<std::unique_ptr<End>(Kind, unsigned)> make_;
	std::unique_ptr<End> client_;
	std::unique_ptr<End> server_;
	unsigned idle_steps_ = 0;
};

struct StreamEnd {
	StreamEnd(Stream stream, unsigned /*host*/) : socket{std::move(stream)}
	{
		// An orphan whose peer was talked out of the connection would outlast the test.
		socket.set_option(SO_LINGER, linger{1, 0}, SOL_SOCKET);
	}

	// Errors show in the socket's state.
	[[nodiscard]] unsigned step(std::uint32_t length) const
	{
		std::array<std::byte, 4 * Memory::size> buffer{};

		send(socket.fd(), buffer.data(), length, MSG_NOSIGNAL);
		return recv(socket.fd(), buffer.data(), buffer.size(), 0) > 0;
	}

	Stream socket;
};

struct RdmEnd {
	RdmEnd(RdmSocket plain, unsigned host, const std::array<Memory, 2> &memory)
		: near{memory[host]}, far{memory[1 - host]}, socket{std::move(plain),
								    near.domain,
								    cq,
								    cq,
								    {16, 16}}
	{
		while (socket.post_receive()) {
		}
		if (host)
			socket.accept();
	}

	// By turns at the start and the end of the target, where a small change crosses its edge.
	unsigned step(std::uint32_t length)
	{
		unsigned count = 0;

		while (const auto cqe = cq.poll())
			count += cqe->op == MRC_RDM_RECV && !cqe->error && socket.post_receive();
		if (socket.post({.remote_address = length % 2 ? 0 : Memory::size - length,
				 .remote_key = far.target.key(),
				 .immediate = length},
				near.source.slice(0, length)))
			socket.submit();
		return count;
	}

	const Memory &near;
	const Memory &far;
	CompletionQueue cq{32};
	QueuePair socket;
};

std::byte pattern(std::uint64_t offset)
{
	return static_cast<std::byte>(offset % 251);
}

bool all(std::span<const std::byte> bytes, std::byte value)
{
	return std::ranges::all_of(bytes, [value](std::byte byte) { return byte == value; });
}

} // namespace

Memory::Memory()
	: bytes(target_start + size + margin, untouched), source{domain, {bytes.data(), size}},
	  target{domain, {&bytes[target_start], size}, Access::remote_write}
{
	std::fill_n(bytes.begin(), size, payload);
}

void Memory::verify() const
{
	const std::span whole{bytes};

	if (!all(whole.first(size), payload))
		throw std::runtime_error{"a region without remote access has changed"};
	if (!all(whole.subspan(size, margin), untouched) || !all(whole.last(margin), untouched))
		throw std::runtime_error{"memory outside a region has changed"};
}

bool Memory::was_written() const
{
	return bytes[target_start] != untouched && bytes[target_start + size - 1] != untouched;
}

std::unique_ptr<Victim> stream_victim(const Addresses &addresses)
{
	return std::make_unique<Connection<Stream, StreamEnd>>(addresses);
}

std::unique_ptr<Victim> rdm_victim(const Addresses &addresses, const std::array<Memory, 2> &memory)
{
	return std::make_unique<Connection<RdmSocket, RdmEnd>>(addresses, memory);
}

Bystander::Bystander(const Addresses &addresses)
{
	const auto listener = open_on<Stream>(1, addresses[1]);

	listener.listen();
	ends_[0] = open_on<Stream>(0, addresses[0]);
	ends_[0].connect(listener.local_endpoint());
	ends_[1] = listener.accept();
}

// Returns whether there may be more.
bool Bystander::receive(int flags)
{
	std::array<std::byte, 4096> buffer{};
	const auto count = recv(ends_[1].fd(), buffer.data(), buffer.size(), flags);

	if (count < 0 && errno == EAGAIN)
		return false;
	for (const std::byte byte : std::span{buffer}.first(check(count, "read the bystander")))
		if (byte != pattern(received_++))
			throw std::runtime_error{"the bystander got a wrong byte"};
	return count > 0;
}

void Bystander::step()
{
	std::array<std::byte, 500> buffer{};

	for (std::byte &byte : buffer)
		byte = pattern(sent_++);
	ends_[0].send(buffer);
	receive(MSG_DONTWAIT);
}

std::uint64_t Bystander::finish()
{
	ends_[0].shutdown(SHUT_WR);
	while (receive(0)) {
	}
	if (received_ != sent_)
		throw std::runtime_error{"the bystander lost data"};
	return received_;
}

} // namespace mrc::mutate
