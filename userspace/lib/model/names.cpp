// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "model/names.hpp"

#include <algorithm>
#include <cctype>

namespace mrc::model {

bool is_word(std::string_view text, std::size_t max)
{
	const auto is_plain = [](char letter) {
		return letter > ' ' && letter <= '~' && letter != ':';
	};

	return !text.empty() && text.size() <= max && std::ranges::all_of(text, is_plain);
}

std::string folded(std::string_view name)
{
	std::string lower{name};

	for (char &letter : lower)
		letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
	return lower;
}

std::string SwitchNames::of(unsigned plane, unsigned index) const
{
	if (const auto found = listed.find(index);
	    found != listed.end() && plane < found->second.size())
		return found->second[plane];

	std::string name = pattern;
	for (const auto &[hole, value] : {std::pair{"{plane}", plane}, {"{index}", index}})
		for (auto at = name.find(hole); at != std::string::npos; at = name.find(hole))
			name.replace(at, std::string_view{hole}.size(), std::to_string(value));
	return name;
}

std::string Names::host(const Address &address) const
{
	const auto found = hosts.find(address);

	return found == hosts.end() ? address.text() : found->second;
}

std::optional<Address> Names::find_host(std::string_view name) const
{
	const std::string wanted = folded(name);

	for (const auto &[address, listed] : hosts)
		if (folded(listed) == wanted)
			return address;
	return std::nullopt;
}

} // namespace mrc::model
