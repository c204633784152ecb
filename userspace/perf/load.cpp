// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "perf/load.hpp"

#include <algorithm>
#include <utility>

namespace mrc::perf {

using namespace std::chrono_literals;

Load::Load(const Schedule &schedule, std::size_t write_size, std::optional<std::uint64_t> bytes,
	   std::function<Time()> clock)
	: meter_{schedule, 1}, end_{schedule.end()},
	  write_size_{write_size}, left_{bytes.value_or(UINT64_MAX)}, clock_{std::move(clock)}
{
}

std::size_t Load::next()
{
	const std::size_t size = now_ < end_ ? std::min<std::uint64_t>(write_size_, left_) : 0;

	left_ -= size;
	return size;
}

void Load::moved(std::uint64_t bytes)
{
	unrecorded_ += bytes;
	if (unrecorded_ >= stride_)
		record();
}

const Delivery &Load::finish()
{
	if (unrecorded_ > 0)
		record();
	return meter_.delivery();
}

void Load::record()
{
	const Time before = std::exchange(now_, clock_());

	// The stride at most doubles, lest a burst into an empty buffer set it.
	stride_ = unrecorded_ * Time{1ms}.count() / std::max<Time>(now_ - before, 500us).count();
	meter_.record(0, now_, std::exchange(unrecorded_, 0));
}

} // namespace mrc::perf
