// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "nccl/memory.hpp"

#include "nccl/failure.hpp"

#include <algorithm>

namespace mrc::nccl {

Registration::Registration(const Domain &domain, std::span<std::byte> memory) : memory_{memory}
{
	try {
		region_.emplace(domain, memory, Access::remote_write);
	} catch (const std::system_error &error) {
		if (error.code() != std::errc::bad_address &&
		    error.code() != std::errc::operation_not_supported)
			throw;
		// NOLINTNEXTLINE(modernize-avoid-c-arrays)
		shadow_ = std::make_unique_for_overwrite<std::byte[]>(memory.size());
		region_.emplace(domain, std::span{shadow_.get(), memory.size()},
				Access::remote_write);
	}
}

bool Registration::covers(std::span<const std::byte> part) const
{
	return std::less_equal{}(start(), part.data()) && part.size() <= memory_.size() &&
	       offset_of(part) <= memory_.size() - part.size();
}

mrc_sge Registration::locate(std::span<const std::byte> part) const
{
	expect(covers(part), "a buffer lies outside its registration");
	return region_->slice(offset_of(part), part.size());
}

void Registration::before_send(std::span<const std::byte> part) const
{
	if (shadow_)
		std::ranges::copy(part, &shadow_[offset_of(part)]);
}

void Registration::after_receive(std::span<std::byte> part) const
{
	if (shadow_)
		std::copy_n(&shadow_[offset_of(part)], part.size(), part.begin());
}

Registration *Registry::add(std::span<std::byte> memory)
{
	const std::lock_guard lock{mutex_};
	auto entry = entries_.upper_bound(memory.data());

	if (entry != entries_.begin() && std::prev(entry)->second.covers(memory))
		--entry;
	else
		entry = entries_.emplace(std::piecewise_construct, std::tuple{memory.data()},
					 std::tie(domain_, memory));
	entry->second.users++;
	return &entry->second;
}

void Registry::remove(const Registration *registration)
{
	const std::lock_guard lock{mutex_};
	const auto [first, last] = entries_.equal_range(registration->start());
	const auto entry = std::find_if(
		first, last, [&](const auto &each) { return &each.second == registration; });

	expect(entry != last, "memory was deregistered twice");
	if (--entry->second.users == 0)
		entries_.erase(entry);
}

} // namespace mrc::nccl
