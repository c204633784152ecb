// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A channel over a queue pair.
//
// Each direction has a ring of registered memory at both ends. A Write-with-Immediate goes from
// its place in the sender's ring to the same place in the receiver's, and its completion says that
// all before it is there. Empty writes the other way give back the room that has been consumed.

#include "perf/channel.hpp"

#include "common/units.hpp"
#include "perf/buffer.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <bit>
#include <deque>

namespace mrc::perf {

namespace {

constexpr std::uint32_t magic = 0x70657266;

// Immediate values. A credit also holds its number of bytes.
constexpr std::uint32_t imm_data = 0;
constexpr std::uint32_t imm_end = 1;
constexpr std::uint32_t imm_credit = 1U << 31;

constexpr std::uint32_t max_writes = 512;		// of data, without credit
constexpr std::uint32_t queue_entries = 2 * max_writes; // leaves room for credits
constexpr std::uint32_t credits_per_lap = 16;
constexpr std::uint32_t signal_every = queue_entries / 4;

// A flood keeps two batches in flight, and asks for one completion for each.
constexpr unsigned flood_batches = 2;
constexpr unsigned flood_batch_writes = 4;
constexpr std::uint64_t id_batch = 1ULL << 63; // with its number of bytes

// The greeting, in network order.
struct Hello {
	std::uint32_t magic;
	std::uint32_t key;
	std::uint32_t to_server;
	std::uint32_t to_client;
};

Hello read_hello(const RdmSocket &socket)
{
	const auto raw = std::bit_cast<Hello>(socket.peer_greeting());
	const Hello hello{ntohl(raw.magic), ntohl(raw.key), ntohl(raw.to_server),
			  ntohl(raw.to_client)};

	if (hello.magic != magic || std::min(hello.to_server, hello.to_client) < Rings::least ||
	    std::max(hello.to_server, hello.to_client) > Rings::most)
		throw std::runtime_error{"the peer is not mrc-perf"};
	return hello;
}

// Registered memory, and the writes that occupy it. Positions count bytes from the first.
class Ring {
public:
	Ring(const Domain &domain, std::size_t size, Access access)
		: storage_{size}, bytes_{storage_.bytes()}, region_{pin(domain, bytes_, access)}
	{
	}

	[[nodiscard]] const Region &region() const { return region_; }
	[[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
	[[nodiscard]] std::size_t size() const { return bytes_.size(); }
	[[nodiscard]] std::size_t used() const { return tail_ - head_; }
	[[nodiscard]] std::size_t writes() const { return ends_.size(); }
	[[nodiscard]] std::size_t tail_offset() const { return tail_ % size(); }

	[[nodiscard]] std::span<std::byte> at_tail(std::size_t most) const
	{
		return at(tail_, most);
	}
	[[nodiscard]] std::span<std::byte> at_head() const { return at(head_, used()); }

	void add(std::size_t length) { ends_.push_back(tail_ += length); }

	// Returns how many writes are now wholly removed.
	std::size_t remove(std::size_t length)
	{
		const std::size_t before = writes();

		head_ += length;
		while (!ends_.empty() && ends_.front() <= head_)
			ends_.pop_front();
		return before - writes();
	}

private:
	static Region pin(const Domain &domain, std::span<std::byte> bytes, Access access)
	{
		try {
			return Region{domain, bytes, access};
		} catch (const std::system_error &error) {
			throw std::runtime_error{
				"cannot pin a ring of " + format_size(bytes.size()) + " (" +
				error.code().message() +
				"); raise ulimit -l, or lower the client's --window"};
		}
	}

	[[nodiscard]] std::span<std::byte> at(std::uint64_t position, std::size_t most) const
	{
		const auto rest = bytes_.subspan(position % size());

		return rest.first(std::min(most, rest.size()));
	}

	Buffer storage_;
	std::span<std::byte> bytes_;
	Region region_;
	std::uint64_t head_ = 0;
	std::uint64_t tail_ = 0;
	std::deque<std::uint64_t> ends_;
};

class RdmChannel final : public Channel {
public:
	RdmChannel(RdmSocket socket, std::size_t out_size, std::size_t in_size)
		: out_{domain_, out_size, Access::local}, in_{domain_, in_size,
							      Access::remote_write},
		  qp_{std::move(socket),
		      domain_,
		      cq_,
		      cq_,
		      {.send_entries = queue_entries, .receive_entries = queue_entries}}
	{
		post_receives();
	}

	void greet(const Rings &rings)
	{
		qp_.set_greeting(std::bit_cast<Greeting>(
			Hello{htonl(magic), htonl(in_.region().key()), htonl(rings.to_server),
			      htonl(rings.to_client)}));
	}

	void connect(const Endpoint &server)
	{
		qp_.connect(server);
		peer_key_ = read_hello(qp_).key;
	}

	void accept(std::uint32_t peer_key)
	{
		peer_key_ = peer_key;
		qp_.accept();
	}

	std::span<std::byte> reserve(std::size_t size) override
	{
		if (error_ != 0)
			throw_errno("send", error_);
		// Half of the ring always comes free, though the last credit may be held back.
		const auto room = out_.at_tail(std::min(size, out_.size() / 2));

		needed_ = room.size();
		return writable() ? room : std::span<std::byte>{};
	}

	void commit(std::size_t size) override
	{
		const mrc_sge data = out_.region().slice(out_.tail_offset(), size);

		post(imm_data, {&data, 1});
		out_.add(size);
	}

	void finish() override { finishing_ = true; }
	[[nodiscard]] bool flushed() const override { return finished_ || error_ != 0; }

	std::span<const std::byte> peek() override
	{
		if (in_.used() == 0 && !at_end_ && error_ != 0)
			throw_errno("receive", error_);
		return in_.at_head();
	}

	void consume(std::size_t size) override
	{
		owed_writes_ += in_.remove(size);
		owed_bytes_ += size;
	}

	[[nodiscard]] bool ended() const override { return at_end_ && in_.used() == 0; }

	std::optional<pollfd> prepare(short wanted) override
	{
		submit();
		const bool readable = in_.used() > 0 || at_end_;

		if (((wanted & POLLIN) != 0 && readable) ||
		    ((wanted & POLLOUT) != 0 && writable()) || (wanted != 0 && error_ != 0))
			return std::nullopt;
		return pollfd{cq_.fd(), POLLIN, 0};
	}

	void service(short /*events*/) override
	{
		while (const auto completion = cq_.poll())
			if (completion->error != 0)
				fail(static_cast<int>(completion->error));
			else if (completion->op == MRC_RDM_RECV)
				receive(completion->imm, completion->len);
			else if (completion->id == imm_end)
				finished_ = true;
			else if ((completion->id & id_batch) != 0)
				landed_.push_back(completion->id & ~id_batch);
		post_receives();
	}

	void flood(Load &load) override
	{
		std::ranges::fill(out_.bytes(), flood_byte);
		for (std::size_t flying = 0, beats = 0;;) {
			pollfd entry{cq_.fd(), POLLIN, 0};

			while (flying < flood_batches && post_batch(load))
				flying++;
			if (flying == 0)
				return;
			// The peer hears of no plain write, and would take this end for dead.
			if (load.now() > std::chrono::seconds{beats + 1} && post(imm_credit))
				beats++;
			submit();
			check(TEMP_FAILURE_RETRY(poll(&entry, 1, -1)), "poll");
			service(entry.revents);
			if (error_ != 0)
				throw_errno("send", error_);
			for (const std::uint64_t bytes : std::exchange(landed_, {})) {
				load.moved(bytes);
				flying--;
			}
		}
	}

	[[nodiscard]] Counters counters() const override
	{
		return read_counters(qp_, Transport::rdm);
	}

	[[nodiscard]] const Socket &socket() const override { return qp_; }

private:
	// Each write goes from the start of this ring to the start of the peer's.
	bool post_batch(Load &load)
	{
		std::uint64_t bytes = 0;

		for (std::size_t size = load.next(), count = 1; size > 0; count++) {
			const std::size_t next = count < flood_batch_writes ? load.next() : 0;

			bytes += size;
			if (!qp_.post({.id = id_batch | bytes,
				       .remote_key = peer_key_,
				       .signaled = next == 0},
				      out_.region().slice(0, size)))
				throw_errno("post a write", ENOBUFS);
			posted_++;
			size = next;
		}
		return bytes > 0;
	}

	[[nodiscard]] bool writable() const
	{
		return out_.size() - out_.used() >= needed_ && out_.writes() < max_writes &&
		       qp_.send_room() > 0;
	}

	// A few writes ask for a completion, to wake a sender whose send ring has filled.
	bool post(std::uint32_t immediate, std::span<const mrc_sge> data = {})
	{
		const Write write{.id = immediate,
				  .remote_address = out_.tail_offset(),
				  .remote_key = peer_key_,
				  .immediate = immediate,
				  .signaled = immediate == imm_end || posted_ % signal_every == 1};

		if (!qp_.post(write, data))
			return false;
		posted_++;
		return true;
	}

	void post_receives()
	{
		while (error_ == 0 && qp_.post_receive()) {
		}
	}

	void submit()
	{
		const bool credit_due = owed_bytes_ >= in_.size() / credits_per_lap ||
					owed_writes_ >= max_writes / credits_per_lap;

		if (error_ != 0)
			return;
		if (credit_due && !at_end_ && post(imm_credit | owed_bytes_)) {
			owed_bytes_ = 0;
			owed_writes_ = 0;
		}
		if (finishing_ && post(imm_end))
			finishing_ = false;
		if (std::exchange(submitted_, posted_) != posted_)
			qp_.submit();
	}

	void receive(std::uint32_t immediate, std::uint32_t length)
	{
		const std::uint32_t credit = immediate & ~imm_credit;

		if (immediate == imm_data && length <= in_.size() - in_.used())
			in_.add(length);
		else if (immediate == imm_end)
			at_end_ = true;
		else if ((immediate & imm_credit) != 0 && credit <= out_.used())
			out_.remove(credit);
		else
			fail(EPROTO);
	}

	// A request that was only cancelled does not say why, but the socket does.
	void fail(int error)
	{
		if (error_ != 0)
			return;
		const int cause = error == ECANCELED ? qp_.take_error() : 0;

		error_ = cause != 0 ? cause : error;
	}

	Domain domain_;
	CompletionQueue cq_{2 * queue_entries};
	Ring out_;
	Ring in_;
	QueuePair qp_;
	std::uint32_t peer_key_ = 0;
	std::uint64_t posted_ = 0;
	std::uint64_t submitted_ = 0;
	std::vector<std::uint64_t> landed_; // the bytes of each batch that has completed
	std::size_t needed_ = 1;	    // by the last reserve()
	std::uint32_t owed_bytes_ = 0;
	std::uint32_t owed_writes_ = 0;
	bool finishing_ = false;
	bool finished_ = false;
	bool at_end_ = false;
	int error_ = 0;
};

} // namespace

std::unique_ptr<Channel> connect_rdm(RdmSocket socket, const Endpoint &server, const Rings &rings)
{
	auto channel =
		std::make_unique<RdmChannel>(std::move(socket), rings.to_server, rings.to_client);

	channel->greet(rings);
	channel->connect(server);
	return channel;
}

std::unique_ptr<Channel> accept_rdm(RdmSocket request)
{
	const Hello hello = read_hello(request);
	auto channel =
		std::make_unique<RdmChannel>(std::move(request), hello.to_client, hello.to_server);

	channel->greet({hello.to_server, hello.to_client});
	channel->accept(hello.key);
	return channel;
}

} // namespace mrc::perf
