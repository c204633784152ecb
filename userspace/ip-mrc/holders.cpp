// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "holders.hpp"

#include "common/check.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <fstream>
#include <memory>
#include <optional>

namespace mrc::ip {
namespace {

template <typename Number>
std::optional<Number> number_in(std::string_view text)
{
	Number number = 0;

	if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{})
		return std::nullopt;
	return number;
}

// Visits the entries of a folder in /proc that are numbers. A process may end at any time.
void each_number(const std::string &path, auto visit)
{
	const std::unique_ptr<DIR, Deleter<closedir>> folder{opendir(path.c_str())};

	while (const auto *entry = folder ? readdir(folder.get()) : nullptr)
		if (const auto number = number_in<std::uint32_t>(entry->d_name))
			visit(*number, dirfd(folder.get()), entry->d_name);
}

std::optional<std::uint64_t> socket_inode(int folder, const char *name)
{
	constexpr std::string_view start = "socket:[";
	std::array<char, 32> buffer{};

	if (readlinkat(folder, name, buffer.data(), buffer.size() - 1) < 0)
		return std::nullopt;

	const std::string_view target = buffer.data();
	return target.starts_with(start) ? number_in<std::uint64_t>(target.substr(start.size()))
					 : std::nullopt;
}

void search_process(std::uint32_t pid, SocketHolders &holders)
{
	std::string name;

	each_number(fmt::format("/proc/{}/fd", pid), [&](auto fd, int folder, const char *entry) {
		const auto inode = socket_inode(folder, entry);
		const auto found = inode ? holders.find(*inode) : holders.end();

		if (found == holders.end())
			return;
		if (name.empty())
			std::getline(std::ifstream{fmt::format("/proc/{}/comm", pid)}, name);
		found->second.push_back({name, pid, fd});
	});
}

} // namespace

void find_holders(SocketHolders &holders)
{
	if (!holders.empty())
		each_number("/proc",
			    [&](auto pid, int, const char *) { search_process(pid, holders); });
}

} // namespace mrc::ip
