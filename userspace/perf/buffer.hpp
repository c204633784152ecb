// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Memory that starts on a page boundary, so that a full packet's payload lies in one page.

#pragma once

#include <array>
#include <memory>
#include <span>

namespace mrc::perf {

class Buffer {
public:
	// The bytes are not initialised.
	explicit Buffer(std::size_t size)
		: pages_{std::make_unique_for_overwrite<Page[]>(size / sizeof(Page) + 1)},
		  size_{size}
	{
	}

	[[nodiscard]] std::span<std::byte> bytes() const
	{
		return {reinterpret_cast<std::byte *>(pages_.get()), size_};
	}

private:
	struct alignas(4096) Page {
		std::array<std::byte, 4096> bytes;
	};

	std::unique_ptr<Page[]> pages_;
	std::size_t size_;
};

} // namespace mrc::perf
