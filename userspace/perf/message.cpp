// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
//
// A message is a header and a JSON object.

#include "perf/message.hpp"

#include <arpa/inet.h>
#include <nlohmann/json.hpp>

template <>
struct nlohmann::adl_serializer<mrc::perf::Time> {
	static void to_json(json &object, mrc::perf::Time time) { object = time.count(); }

	static void from_json(const json &object, mrc::perf::Time &time)
	{
		// Sums of a few times must not overflow.
		constexpr auto most = mrc::perf::never.count() / 2 - 1;

		time = mrc::perf::Time{
			std::clamp<std::int64_t>(object.get<std::int64_t>(), 0, most)};
	}
};

namespace mrc::perf {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schedule, warmup, length, interval)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Delivery, bytes, measured_bytes, duration, longest_pause,
				   connection_bytes, series)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, test, seed, connections, size, count, rank, ranks,
				   start_at, schedule, read_rate, read_after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, error, wrong_data, start, checksum, delivery)

namespace {

constexpr std::uint32_t magic = 0x6d726301; // "mrc", and the version
constexpr std::uint32_t max_length = 4 << 20;

// In network order.
struct Header {
	std::uint32_t magic;
	std::uint32_t length;
};

} // namespace

void Outcome::check() const
{
	if (wrong_data)
		throw WrongData{error};
	if (!error.empty())
		throw std::runtime_error{error};
}

template <typename Message>
void send_message(Waiter &waiter, Channel &channel, const Message &message)
{
	std::string text = nlohmann::json(message).dump(-1, ' ', false,
							nlohmann::json::error_handler_t::replace);
	const Header header{htonl(magic), htonl(text.size())};

	text.insert(0, reinterpret_cast<const char *>(&header), sizeof(header));
	waiter.send(channel, std::as_bytes(std::span{text}));
}

template <typename Message>
Message receive_message(Waiter &waiter, Channel &channel)
{
	Header header{};

	waiter.receive(channel, std::as_writable_bytes(std::span{&header, 1}));
	if (ntohl(header.magic) != magic || ntohl(header.length) > max_length)
		throw std::runtime_error{"the peer is not this version of mrc-perf"};

	std::string text(ntohl(header.length), '\0');
	waiter.receive(channel, std::as_writable_bytes(std::span{text}));
	try {
		return nlohmann::json::parse(text).get<Message>();
	} catch (const nlohmann::json::exception &) {
		throw std::runtime_error{"the peer sent a malformed message"};
	}
}

template void send_message(Waiter &, Channel &, const Request &);
template void send_message(Waiter &, Channel &, const Reply &);
template void send_message(Waiter &, Channel &, const Outcome &);
template Request receive_message(Waiter &, Channel &);
template Reply receive_message(Waiter &, Channel &);
template Outcome receive_message(Waiter &, Channel &);

void await_start(Waiter &waiter, Channel &channel)
{
	const auto reply = receive_message<Reply>(waiter, channel);

	if (!reply.error.empty())
		throw std::runtime_error{"the peer refused the run: " + reply.error};
	waiter.restart();
}

} // namespace mrc::perf
