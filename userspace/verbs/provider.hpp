// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What libibverbs and vendors' libraries expect to find around the public verbs structures.
//
// Programs hand our objects to functions that this library does not replace: a vendor's, such as
// efadv_query_device(), or those of a later libibverbs. These reach beyond the public structure,
// to parts whose layout changes with each release. So the libibverbs that is loaded fills those
// parts in, as it does for a provider, and then refuses by itself each call that we do not know.

#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <cstddef>

namespace mrc::verbs {

// Follows a public structure. libibverbs keeps flags there, and some vendors' functions use their
// own fields there without checking whose object they were given.
template <std::size_t Size = 1024>
struct ProviderRoom {
	std::array<std::byte, Size> provider_room{};
};

// Follows an ibv_device. Vendors' libraries recognise their own devices by this pointer.
struct ProviderDevice {
	ProviderDevice();

	const void *provider_ops;
};

// Precedes an ibv_context: the rest of struct verbs_context, which grows towards lower addresses.
struct ContextHead {
	std::array<std::byte, 4096> context_head{};
};

// The largest context of a vendor that does not check is mana's, with a little over 128 KiB.
struct ProviderContext : ContextHead, ibv_context, ProviderRoom<256 * 1024> {};

// A context in which every operation fails with EOPNOTSUPP, or has libibverbs' generic
// implementation. Null, with a message, if the loaded libibverbs cannot make one.
const ProviderContext *blank_context();

} // namespace mrc::verbs
