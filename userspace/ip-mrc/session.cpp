// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "session.hpp"

#include "args.hpp"
#include "common/check.hpp"

#include <fmt/core.h>
#include <net/if.h>

#include <ostream>

namespace mrc::ip {

netlink::Client &Session::kernel()
{
	return kernel_ ? *kernel_ : kernel_.emplace();
}

netlink::Links &Session::links()
{
	return links_ ? *links_ : links_.emplace();
}

void Session::start_command()
{
	names_.clear();
	failed_ = false;
}

netlink::Link Session::link(const std::string &name)
{
	if (auto link = links().find(name))
		return *link;
	throw UsageError{fmt::format("Cannot find device \"{}\"", name)};
}

Ifindex Session::device(const DeviceName &name)
{
	if (name) {
		const auto found = link(*name);
		if (found.kind != MRC_FAMILY_NAME)
			throw UsageError{fmt::format("Error: \"{}\" is not an mrc device.", *name)};
		return found.ifindex;
	}

	const auto all = kernel().devices();
	if (all.empty())
		throw UsageError{
			"Error: there is no mrc device; \"ip mrc dev add mrc0\" makes one."};
	if (all.size() > 1)
		throw UsageError{"Error: there are several mrc devices; choose one with \"dev\"."};
	return all.front().ifindex;
}

Ifindex Session::devices(const DeviceName &name)
{
	return name ? device(name) : 0;
}

std::string Session::name_of(Ifindex ifindex)
{
	if (!ifindex)
		return {};

	auto &name = names_[ifindex];
	std::array<char, IF_NAMESIZE> buffer{};
	if (name.empty())
		name = if_indextoname(ifindex, buffer.data()) ? buffer.data()
							      : fmt::format("if{}", ifindex);
	return name;
}

void Session::print(std::span<const Record> records)
{
	if (style_.json) {
		out_ << Value{records}.dump(style_.pretty) << '\n';
		return;
	}
	for (const auto &record : records)
		out_ << record.as_text(style_.one_line) << '\n';
}

void Session::print_now(const Record &record)
{
	print_text(style_.json ? Value{record}.dump(style_.pretty)
			       : record.as_text(style_.one_line));
}

void Session::print_text(std::string_view line)
{
	if (!(out_ << line << '\n' << std::flush))
		throw_errno("cannot write the output");
}

void Session::warn(std::string_view text)
{
	err_ << "Warning: " << text << (text.ends_with('?') ? "\n" : ".\n");
}

} // namespace mrc::ip
