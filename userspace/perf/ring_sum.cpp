// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "perf/ring_sum.hpp"

#include <endian.h>

#include <algorithm>

namespace mrc::perf {

namespace {

constexpr std::size_t element_size = sizeof(std::uint64_t);

} // namespace

RingSum::RingSum(unsigned rank, unsigned ranks, std::size_t size)
	: rank_{rank}, ranks_{ranks}, chunk_size_{(size + ranks_ * element_size - 1) /
						  (ranks_ * element_size) * element_size},
	  elements_(chunk_size_ * ranks_ / element_size)
{
}

// The first n odd numbers add up to n squared, so that a sum is as cheap to check as a number.
std::uint64_t RingSum::own_number(std::size_t element) const
{
	return numbers_.word(element) * (2 * rank_ + 1);
}

// Where in the vector a position in the outgoing stream lies. The incoming one is a chunk ahead.
std::size_t RingSum::locate(std::size_t position) const
{
	const std::size_t chunk = (rank_ + 2 * ranks_ - position / chunk_size_) % ranks_;

	return chunk * chunk_size_ + position % chunk_size_;
}

void RingSum::begin(std::uint64_t step)
{
	numbers_ = Pattern{step * elements_.size() + 1};
	sent_ = 0;
	received_ = 0;

	const std::size_t first = locate(0) / element_size;
	for (std::size_t i = first; i < first + chunk_size_ / element_size; i++)
		elements_[i] = htole64(own_number(i));
}

std::span<const std::byte> RingSum::outgoing() const
{
	const std::size_t ready = chunk_size_ + received_ - received_ % element_size;
	const std::size_t length =
		std::min(std::min(ready, traffic()) - sent_, chunk_size_ - sent_ % chunk_size_);

	return std::as_bytes(std::span{elements_}).subspan(locate(sent_), length);
}

std::size_t RingSum::receive(std::span<const std::byte> data)
{
	if (!receiving())
		return 0;
	const std::size_t at = locate(received_ + chunk_size_);
	const std::size_t length = std::min(data.size(), chunk_size_ - at % chunk_size_);

	std::ranges::copy(data.first(length), &std::as_writable_bytes(std::span{elements_})[at]);
	if (received_ < traffic() / 2)
		for (std::size_t i = at / element_size; i < (at + length) / element_size; i++)
			elements_[i] = htole64(le64toh(elements_[i]) + own_number(i));
	received_ += length;
	return length;
}

std::optional<std::size_t> RingSum::wrong_element() const
{
	for (std::size_t i = 0; i < elements_.size(); i++)
		if (le64toh(elements_[i]) != numbers_.word(i) * ranks_ * ranks_)
			return i;
	return std::nullopt;
}

} // namespace mrc::perf
