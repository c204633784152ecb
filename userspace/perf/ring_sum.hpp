// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// One rank's part in a ring all-reduce of 64-bit integers, with no input or output.
//
// The vector has a chunk for each rank. A rank sends its own chunk to the next, and then passes on
// what comes from the one before: for one lap after adding its own numbers, and for a second lap
// unchanged. Each element moves on as soon as it has arrived.

#pragma once

#include "perf/pattern.hpp"

#include <vector>

namespace mrc::perf {

class RingSum {
public:
	// The size, in bytes, is rounded up to give each rank the same number of elements.
	RingSum(unsigned rank, unsigned ranks, std::size_t size);

	// Starts a step, whose numbers differ from those of every other.
	void begin(std::uint64_t step);

	// What may go to the next rank now.
	[[nodiscard]] std::span<const std::byte> outgoing() const;
	void sent(std::size_t bytes) { sent_ += bytes; }
	// Takes what belongs to this step, up to the end of a chunk, and returns how much that is.
	std::size_t receive(std::span<const std::byte> data);

	[[nodiscard]] bool receiving() const { return received_ < traffic(); }
	[[nodiscard]] bool done() const { return !receiving() && sent_ == traffic(); }
	// The first element that is not the sum of all the ranks' numbers.
	[[nodiscard]] std::optional<std::size_t> wrong_element() const;

	[[nodiscard]] std::size_t size() const { return chunk_size_ * ranks_; }
	// The bytes that a rank sends in a step.
	[[nodiscard]] std::size_t traffic() const { return chunk_size_ * 2 * (ranks_ - 1); }

private:
	[[nodiscard]] std::uint64_t own_number(std::size_t element) const;
	[[nodiscard]] std::size_t locate(std::size_t position) const;

	std::size_t rank_;
	std::size_t ranks_;
	std::size_t chunk_size_;
	std::vector<std::uint64_t> elements_; // little-endian
	Pattern numbers_{0};
	std::size_t sent_ = 0;
	std::size_t received_ = 0;
};

} // namespace mrc::perf
