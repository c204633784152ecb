// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The buffers that NCCL has registered. One registration serves all of a process's connections.

#pragma once

#include "sock/domain.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <optional>

namespace mrc::nccl {

// Memory that the kernel may not write to, such as a GPU driver's own, is served by a shadow: a
// copy in ordinary memory, which is registered in its place.
class Registration {
public:
	Registration(const Domain &domain, std::span<std::byte> memory);

	[[nodiscard]] const std::byte *start() const { return memory_.data(); }
	[[nodiscard]] bool covers(std::span<const std::byte> part) const;
	[[nodiscard]] bool has_shadow() const { return shadow_ != nullptr; }

	// How a request names `part`.
	[[nodiscard]] mrc_sge locate(std::span<const std::byte> part) const;
	void before_send(std::span<const std::byte> part) const;
	void after_receive(std::span<std::byte> part) const;

private:
	[[nodiscard]] std::size_t offset_of(std::span<const std::byte> part) const
	{
		return part.data() - memory_.data();
	}

	std::span<std::byte> memory_;
	std::unique_ptr<std::byte[]> shadow_; // NOLINT(modernize-avoid-c-arrays)
	std::optional<Region> region_;
};

// For any thread. NCCL registers its shared buffers once for each connection, and each time would
// count against the locked-memory limit. So a buffer within a registered one shares that.
class Registry {
public:
	[[nodiscard]] const Domain &domain() const { return domain_; }

	// Each add() needs a remove() of what it returned.
	Registration *add(std::span<std::byte> memory);
	void remove(const Registration *registration);

private:
	struct Entry : Registration {
		using Registration::Registration;

		std::size_t users = 0;
	};

	Domain domain_;
	std::mutex mutex_;
	std::multimap<const std::byte *, Entry> entries_; // by their first byte
};

} // namespace mrc::nccl
