// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "nccl/connection.hpp"

#include "nccl/failure.hpp"

#include <poll.h>

#include <bit>
#include <cstring>

namespace mrc::nccl {
namespace {

constexpr std::uint32_t max_sends = max_requests * max_group;
constexpr auto asking_interval = std::chrono::seconds{1};

mrc_sge locate(const Buffer &buffer)
{
	if (buffer.bytes.empty())
		return {};
	expect(buffer.memory != nullptr, "a buffer was not registered");
	return buffer.memory->locate(buffer.bytes);
}

std::string explain(int error, const Address &peer)
{
	const auto ask_the_doctor = "; run \"ip mrc doctor " + peer.text() + "\"";

	switch (error) {
	case EPIPE:
	case ECONNRESET:
		return "the peer has closed, or its process has ended";
	case ECONNREFUSED:
		return "the peer no longer listens, or a firewall rejects MRC" + ask_the_doctor;
	case ETIMEDOUT:
		return "the peer has not answered within NCCL_MRC_PEER_TIMEOUT" + ask_the_doctor;
	case EACCES:
		return "the peer has deregistered a buffer before its receive had ended";
	case ENETUNREACH:
	case EADDRNOTAVAIL:
		return "the mrc device has no route to the peer" + ask_the_doctor;
	default:
		return std::strerror(error);
	}
}

// A request that was only cancelled does not have the reason.
int reason_for(const mrc_cqe &failure, const Socket &socket)
{
	const int error = socket.take_error();

	return error != 0 ? error : static_cast<int>(failure.error);
}

[[noreturn]] void fail(int error, const Endpoint &peer)
{
	const bool remote = error == EPIPE || error == ECONNRESET || error == ECONNREFUSED ||
			    error == ETIMEDOUT || error == EACCES;

	throw Failure{remote ? Result::remote_error : Result::system_error,
		      "connection with " + peer.text() + ": " + explain(error, peer.address)};
}

} // namespace

Connection::Connection(RdmSocket socket, const Domain &domain, const Endpoint &peer,
		       const QueueOptions &queues)
	: peer_{peer}, completions_{max_sends}, queue_pair_{std::move(socket), domain, completions_,
							    completions_, queues}
{
	post_receives();
}

void Connection::post_receives()
{
	// A failed queue pair cancels each receive at once, so the ring would never fill.
	while (!queue_pair_.failed() && queue_pair_.post_receive())
		;
}

void Connection::progress()
{
	while (const auto completion = completions_.poll()) {
		if (completion->error == 0)
			complete(*completion);
		else if (error_ == 0)
			error_ = reason_for(*completion, queue_pair_);
	}
	post_receives();
}

// A peer that is only waited for would never time out, so an empty write asks after it.
void Connection::ask_after_peer()
{
	if (queue_pair_.send_room() == queue_pair_.setup().send_entries &&
	    Clock::now() - last_asked_ >= asking_interval) {
		last_asked_ = Clock::now();
		post({.signaled = false}, {});
	}
}

void Connection::post(const Write &write, const mrc_sge &data)
{
	expect(queue_pair_.post(write, data), "the send ring is full");
	queue_pair_.submit();
}

Request *Connection::add_request(std::span<const Buffer> buffers)
{
	const auto request = requests_.emplace(requests_.end());

	request->connection = this;
	request->count = buffers.size();
	std::ranges::copy(buffers, request->buffers.begin());
	request->unfinished = (1U << buffers.size()) - 1;
	request->place = request;
	return unfinished_.emplace_back(&*request);
}

// What arrived before a failure is still delivered.
bool Connection::test(Request &request, int *sizes)
{
	const std::lock_guard lock{mutex_};

	if (request.unfinished.any())
		progress();
	if (request.unfinished.any()) {
		if (error_ != 0)
			fail(error_, peer_);
		ask_after_peer();
		return false;
	}

	for (std::size_t i = 0; sizes != nullptr && i < request.count; i++)
		sizes[i] = static_cast<int>(request.buffers.at(i).bytes.size());
	requests_.erase(request.place);
	return true;
}

Sender::Sender(RdmSocket socket, const Domain &domain, const Handle &handle)
	: Connection{std::move(socket),
		     domain,
		     {Address{handle.address}, handle.port},
		     {.send_entries = max_sends, .receive_entries = max_requests}},
	  ring_{domain, std::as_bytes(std::span{offers_}), Access::remote_write}
{
	queue_pair_.set_greeting(
		std::bit_cast<Greeting>(Hello{protocol_version, ring_.key(), handle.secret}));
	connect(std::errc::operation_in_progress);
}

void Sender::connect(std::errc expected)
{
	try {
		queue_pair_.connect(peer_);
	} catch (const std::system_error &error) {
		if (error.code() != expected)
			fail(error.code().value(), peer_);
	}
}

bool Sender::is_connected()
{
	pollfd state{queue_pair_.fd(), POLLOUT, 0};

	if (poll(&state, 1, 0) <= 0)
		return false;
	connect(std::errc::already_connected);
	return true;
}

void Sender::complete(const mrc_cqe &completion)
{
	if (completion.op == MRC_RDM_RECV) {
		offered_++;
		return;
	}
	unfinished_.front()->unfinished.reset();
	unfinished_.pop_front();
}

std::optional<std::size_t> Sender::find_part(int tag) const
{
	if (offered_ == filled_)
		return std::nullopt;

	const auto &offer = oldest_offer();
	if (offer.count == 0 || offer.count > max_group)
		fail(EPROTO, peer_);
	for (std::size_t i = 0; i < offer.count; i++)
		if (!parts_filled_[i] && offer.parts.at(i).tag == tag)
			return i;
	return std::nullopt;
}

Request *Sender::send(const Buffer &buffer)
{
	const std::lock_guard lock{mutex_};
	const auto data = locate(buffer);

	progress();
	if (error_ != 0)
		return add_request({&buffer, 1});

	const auto index = find_part(buffer.tag);
	if (!index || queue_pair_.send_room() == 0) {
		ask_after_peer();
		return nullptr;
	}

	// The receiver may reuse the slot as soon as the last part is filled.
	const auto offer = oldest_offer();
	const auto &room = offer.parts.at(*index).room;
	if (data.len > room.len)
		throw Failure{Result::invalid_usage,
			      "a send of " + std::to_string(data.len) + " bytes to " +
				      peer_.text() + " met a receive of " +
				      std::to_string(room.len) +
				      "; the ranks differ in their calls or their NCCL_ settings"};
	if (data.len != 0)
		buffer.memory->before_send(buffer.bytes);

	auto *const request = add_request({&buffer, 1});
	post({.remote_address = room.addr, .remote_key = room.key, .immediate = *index}, data);
	if (parts_filled_.set(*index).count() == offer.count) {
		parts_filled_.reset();
		filled_++;
	}
	return request;
}

// The send ring has room for offers whose parts are filled before their own acknowledgement comes.
Receiver::Receiver(RdmSocket request, const Domain &domain, const Hello &hello)
	: Connection{std::move(request),
		     domain,
		     {},
		     {.send_entries = 2 * max_requests, .receive_entries = max_sends}},
	  ring_key_{hello.ring_key}
{
	queue_pair_.accept();
	peer_ = queue_pair_.remote_endpoint();
}

void Receiver::complete(const mrc_cqe &completion)
{
	const auto index = completion.imm;
	auto *const request = unfinished_.empty() ? nullptr : unfinished_.front();

	if (error_ == EPROTO || request == nullptr || index >= max_group ||
	    !request->unfinished[index] ||
	    completion.len > request->buffers.at(index).bytes.size()) {
		error_ = EPROTO;
		return;
	}

	auto &buffer = request->buffers.at(index);
	buffer.bytes = buffer.bytes.first(completion.len);
	if (!buffer.bytes.empty())
		buffer.memory->after_receive(buffer.bytes);
	if (request->unfinished.reset(index).none())
		unfinished_.pop_front();
}

Request *Receiver::receive(std::span<const Buffer> buffers)
{
	const std::lock_guard lock{mutex_};
	Offer offer{buffers.size(), {}};

	for (std::size_t i = 0; i < buffers.size(); i++)
		offer.parts.at(i) = {locate(buffers[i]), buffers[i].tag, 0};

	progress();
	if (error_ != 0)
		return add_request(buffers);
	if (unfinished_.size() == max_requests || queue_pair_.send_room() == 0)
		return nullptr;

	auto *const request = add_request(buffers);
	const auto used = offsetof(Offer, parts) + buffers.size() * sizeof(Part);
	post({.remote_address = offered_++ % max_requests * sizeof(Offer),
	      .remote_key = ring_key_,
	      .immediate = 0,
	      .signaled = false,
	      .copied = true},
	     unregistered(std::as_bytes(std::span{&offer, 1}).first(used)));
	return request;
}

} // namespace mrc::nccl
