// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An address with a port, as text.

#pragma once

#include "common/address.hpp"

namespace mrc {

// 10.0.0.1:80, or [fd00::1]:80
[[nodiscard]] inline std::string format_endpoint(const Address &address, std::uint16_t port)
{
	const auto host = address.text();
	return (address.is_ipv4() ? host : '[' + host + ']') + ':' + std::to_string(port);
}

} // namespace mrc
