// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Follows a socket's MSG_ZEROCOPY sends until the kernel lets go of their memory.

#pragma once

#include "sock/socket.hpp"

#include <deque>

namespace mrc::perf {

class Zerocopy {
public:
	explicit Zerocopy(const Socket &socket);

	// Notes a call that sent something. The kernel numbers such calls from 0.
	void add() { pending_.push_back(true); }
	// Reads the notifications that have come. Returns whether there were any.
	bool reap();
	// Sleeps until there is one, and reads it.
	void await();

	[[nodiscard]] std::uint64_t sends() const { return released_ + pending_.size(); }
	// So many sends, from the first, are all released.
	[[nodiscard]] std::uint64_t released() const { return released_; }
	[[nodiscard]] bool idle() const { return pending_.empty(); }
	// The sends whose data the kernel copied after all.
	[[nodiscard]] std::uint64_t copied() const { return copied_; }

private:
	void release(std::uint32_t first, std::uint32_t last);

	const Socket &socket_;
	std::deque<bool> pending_; // from the first send that is not released
	std::uint64_t released_ = 0;
	std::uint64_t copied_ = 0;
};

} // namespace mrc::perf
