// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The two ends of a connection, and their requests. No call blocks, and any thread may make one.
//
// As with verbs, a failed connection still takes requests, and test() reports the failure. So a
// rank that has given up, and tests no more, can finish its posting whenever the peer closes.

#pragma once

#include "nccl/memory.hpp"
#include "nccl/wire.hpp"
#include "sock/queue_pair.hpp"

#include <bitset>
#include <chrono>
#include <deque>
#include <list>

namespace mrc::nccl {

class Connection;

struct Buffer {
	std::span<std::byte> bytes{};
	const Registration *memory = nullptr; // may be null if there are no bytes
	int tag = 0;
};

// A send, or a group of receives. Each buffer shrinks to what has arrived in it.
struct Request {
	Connection *connection = nullptr;
	std::size_t count = 0;
	std::array<Buffer, max_group> buffers{};
	std::bitset<max_group> unfinished;
	std::list<Request>::iterator place{};
};

class Connection {
public:
	Connection(const Connection &) = delete;
	Connection &operator=(const Connection &) = delete;
	virtual ~Connection() = default;

	// If the request has ended, frees it, and fills in `sizes` unless that is null.
	bool test(Request &request, int *sizes);

protected:
	Connection(RdmSocket socket, const Domain &domain, const Endpoint &peer,
		   const QueueOptions &queues);

	// Takes in the completions.
	void progress();
	void ask_after_peer();
	void post(const Write &write, const mrc_sge &data);
	Request *add_request(std::span<const Buffer> buffers);

	virtual void complete(const mrc_cqe &completion) = 0;

	std::mutex mutex_;
	Endpoint peer_;
	CompletionQueue completions_;
	QueuePair queue_pair_;
	std::deque<Request *> unfinished_; // oldest first
	int error_ = 0;

private:
	using Clock = std::chrono::steady_clock;

	void post_receives();

	std::list<Request> requests_; // until test() has reported them
	Clock::time_point last_asked_ = Clock::now();
};

class Sender final : public Connection {
public:
	// Starts to connect.
	Sender(RdmSocket socket, const Domain &domain, const Handle &handle);

	[[nodiscard]] bool is_connected();
	// Returns null if the receiver has yet to offer room for this tag.
	[[nodiscard]] Request *send(const Buffer &buffer);

private:
	// Calls connect(2), which does not block, and throws for any error but that one.
	void connect(std::errc expected);
	void complete(const mrc_cqe &completion) override;
	[[nodiscard]] const Offer &oldest_offer() const
	{
		return offers_.at(filled_ % max_requests);
	}
	[[nodiscard]] std::optional<std::size_t> find_part(int tag) const;

	OfferRing offers_{};
	Region ring_;
	std::uint64_t offered_ = 0;
	std::uint64_t filled_ = 0;
	std::bitset<max_group> parts_filled_; // of the oldest offer
};

class Receiver final : public Connection {
public:
	// Accepts the sender.
	Receiver(RdmSocket request, const Domain &domain, const Hello &hello);

	// Returns null while too many receives are unfinished.
	[[nodiscard]] Request *receive(std::span<const Buffer> buffers);

private:
	void complete(const mrc_cqe &completion) override;

	std::uint32_t ring_key_;
	std::uint64_t offered_ = 0;
};

} // namespace mrc::nccl
