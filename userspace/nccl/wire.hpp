// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the two ends of a connection tell each other. Like NCCL's own messages, these are in the
// hosts' byte order.
//
// A connection is one queue pair, and carries data one way. For each receive, the receiver writes
// an Offer into the next slot of the sender's ring, with an Immediate. The sender fills each Part
// of the oldest offer with one write, whose Immediate is the index of that part.

#pragma once

#include "common/address.hpp"
#include "nccl/api.hpp"

#include <linux/mrc_rdm.h>

namespace mrc::nccl {

constexpr std::uint32_t protocol_version = 0x4d524301;
constexpr std::size_t max_group = 8;

// What listen() gives NCCL to pass to the sender.
struct Handle {
	std::uint32_t version;
	std::uint16_t port;
	std::uint16_t reserved;
	std::uint64_t secret; // keeps out whoever has only found the port
	Address::Bytes address;
	void *connecting; // null on the wire; connect() keeps its state here between calls
};
static_assert(sizeof(Handle) <= handle_size);

// The sender's greeting.
struct Hello {
	std::uint32_t version;
	std::uint32_t ring_key;
	std::uint64_t secret;
};

struct Part {
	mrc_sge room;
	std::int32_t tag;
	std::uint32_t reserved;
};

struct Offer {
	std::uint64_t count;
	std::array<Part, max_group> parts;
};

using OfferRing = std::array<Offer, max_requests>;

} // namespace mrc::nccl
