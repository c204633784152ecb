// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Raw frames at one end of the lab's first cable.

#pragma once

#include "mutator.hpp"

#include "common/fd.hpp"

#include <array>
#include <string>

namespace mrc::mutate {

class Port {
public:
	// `number` is that of the host, h0 or h1.
	explicit Port(unsigned number);

	// The MRC packets that this host has sent on the cable since the last call.
	[[nodiscard]] std::vector<Packet> overhear() const;
	// Sends IP packets to the far end, past this host's queue, and so ahead of what is in it.
	void inject(const std::vector<Bytes> &datagrams, const Port &far, bool ipv4) const;

private:
	unsigned number_;
	Fd socket_;
	std::array<std::uint8_t, 6> mac_{};
};

} // namespace mrc::mutate
