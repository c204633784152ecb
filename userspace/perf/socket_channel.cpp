// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A channel over a stream socket of any family.
//
// In virtual time a system call that fails takes a microsecond, so this reads only when poll() has
// reported data, and after a short write it waits to be told of room.

#include "perf/channel.hpp"

#include "common/check.hpp"
#include "perf/buffer.hpp"
#include "perf/zerocopy.hpp"

#include <algorithm>

namespace mrc::perf {

namespace {

constexpr std::size_t least_read = 16 << 10;
constexpr std::size_t most_read = 1 << 20;

// With MSG_ZEROCOPY, the kernel may hold this many of the writes, and of their bytes.
constexpr std::size_t most_loans = 64;
constexpr std::size_t most_lent = 32 << 20;
// The error queue merges neighbouring notifications, so a flood reads it only this often.
constexpr std::uint64_t sends_per_reaping = 16;

// A buffer that must not change until so many sends are released.
struct Loan {
	std::vector<std::byte> bytes;
	std::uint64_t sends;
};

class SocketChannel final : public Channel {
public:
	SocketChannel(Socket socket, Transport transport, bool zerocopy)
		: socket_{std::move(socket)}, transport_{transport}
	{
		if (zerocopy)
			zerocopy_.emplace(socket_);
	}

	std::span<std::byte> reserve(std::size_t size) override
	{
		if (error_ != 0)
			throw_errno("send", error_);
		if (!writable())
			return {};
		if (out_.empty() && can_reclaim()) {
			out_ = std::move(loans_.front().bytes);
			loans_.pop_front();
		}
		if (out_.size() < size)
			out_.resize(size);
		return std::span{out_}.first(size);
	}

	void commit(std::size_t size) override
	{
		unsent_ = std::span{out_}.first(size);
		send();
	}

	void finish() override
	{
		finishing_ = true;
		send();
	}

	[[nodiscard]] bool flushed() const override { return unsent_.empty(); }

	std::span<const std::byte> peek() override
	{
		if (unread_.empty() && !at_end_ && error_ != 0)
			throw_errno("receive", error_);
		return unread_;
	}

	void consume(std::size_t size) override { unread_ = unread_.subspan(size); }
	[[nodiscard]] bool ended() const override { return at_end_ && unread_.empty(); }

	std::optional<pollfd> prepare(short wanted) override
	{
		const bool readable = !unread_.empty() || at_end_ || error_ != 0;

		if (((wanted & POLLIN) != 0 && readable) || ((wanted & POLLOUT) != 0 && writable()))
			return std::nullopt;
		const auto events = static_cast<short>((wanted & POLLIN) |
						       (flushed() || starved_ ? 0 : POLLOUT));
		// A notification shows as POLLERR, which needs no asking.
		const bool notice_due = zerocopy_ && !zerocopy_->idle() && error_ == 0;
		return pollfd{events != 0 || notice_due ? socket_.fd() : -1, events, 0};
	}

	void service(short events) override
	{
		if (zerocopy_ && (events & POLLERR) != 0 && zerocopy_->reap())
			starved_ = false;
		if ((events & (POLLIN | POLLERR | POLLHUP)) != 0 && unread_.empty() && !at_end_)
			receive();
		if ((events & (POLLOUT | POLLERR | POLLHUP)) != 0)
			send();
	}

	void flood(Load &load) override
	{
		const Buffer buffer{load.write_size()};

		std::ranges::fill(buffer.bytes(), flood_byte);
		while (const std::size_t size = load.next()) {
			send_all(buffer.bytes().first(size));
			load.moved(size);
		}
		while (zerocopy_ && !zerocopy_->idle())
			zerocopy_->await();
	}

	[[nodiscard]] Counters counters() const override
	{
		Counters counters = read_counters(socket_, transport_);

		if (zerocopy_) {
			counters.zerocopy_sends = zerocopy_->sends();
			counters.zerocopy_copied = zerocopy_->copied();
		}
		return counters;
	}

	[[nodiscard]] const Socket &socket() const override { return socket_; }

private:
	[[nodiscard]] bool can_reclaim() const
	{
		return !loans_.empty() && loans_.front().sends <= zerocopy_->released();
	}

	[[nodiscard]] bool writable() const
	{
		const bool may_lend =
			loans_.empty() || (loans_.size() < most_loans &&
					   loans_.size() * loans_.back().bytes.size() < most_lent);

		return unsent_.empty() && (may_lend || can_reclaim() || error_ != 0);
	}

	// Sets `starved_` if the kernel must release some memory before it pins more.
	ssize_t send_some(std::span<const std::byte> data, int flags)
	{
		const ssize_t result =
			::send(socket_.fd(), data.data(), data.size(),
			       flags | MSG_NOSIGNAL | (zerocopy_ ? MSG_ZEROCOPY : 0));

		if (!zerocopy_)
			return result;
		if (result > 0)
			zerocopy_->add();
		starved_ = result < 0 && errno == ENOBUFS && !zerocopy_->idle();
		return starved_ ? 0 : result;
	}

	void send_all(std::span<const std::byte> data)
	{
		while (!data.empty()) {
			data = data.subspan(check(TEMP_FAILURE_RETRY(send_some(data, 0)), "send"));
			if (starved_)
				zerocopy_->await();
			else if (zerocopy_ && zerocopy_->sends() % sends_per_reaping == 0)
				zerocopy_->reap();
		}
	}

	// Returns how many bytes a call moved, and notes its failure.
	std::size_t moved(ssize_t result)
	{
		if (result < 0 && errno != EAGAIN && errno != EINTR && error_ == 0) {
			error_ = errno;
			unsent_ = {};
		}
		return std::max<ssize_t>(result, 0);
	}

	void send()
	{
		if (!unsent_.empty()) {
			const std::size_t size = moved(send_some(unsent_, MSG_DONTWAIT));

			unsent_ = unsent_.subspan(size);
			if (zerocopy_ && unsent_.empty())
				loans_.push_back({std::exchange(out_, {}), zerocopy_->sends()});
		}
		if (unsent_.empty() && std::exchange(finishing_, false))
			moved(shutdown(socket_.fd(), SHUT_WR));
	}

	void receive()
	{
		in_.resize(read_size_);
		const ssize_t result = recv(socket_.fd(), in_.data(), in_.size(), MSG_DONTWAIT);

		at_end_ = result == 0 && error_ == 0;
		unread_ = std::span{in_}.first(moved(result));
		if (unread_.size() == read_size_)
			read_size_ = std::min(read_size_ * 4, most_read);
	}

	Socket socket_;
	Transport transport_;
	std::optional<Zerocopy> zerocopy_;
	std::deque<Loan> loans_;
	std::vector<std::byte> out_;
	std::vector<std::byte> in_;
	std::span<const std::byte> unsent_;
	std::span<const std::byte> unread_;
	std::size_t read_size_ = least_read;
	bool starved_ = false;
	bool finishing_ = false;
	bool at_end_ = false;
	int error_ = 0;
};

} // namespace

std::unique_ptr<Channel> make_socket_channel(Socket connected, Transport transport, bool zerocopy)
{
	return std::make_unique<SocketChannel>(std::move(connected), transport, zerocopy);
}

} // namespace mrc::perf
