// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What a command works with: the options, the kernel, and somewhere to print.

#pragma once

#include "genl/client.hpp"
#include "genl/links.hpp"
#include "record.hpp"

#include <iosfwd>
#include <map>

namespace mrc::ip {

using netlink::Ifindex;
// What followed the keyword "dev", if that was given.
using DeviceName = std::optional<std::string>;

struct Style {
	enum class Timestamp { none, line, prefix };
	enum class Family { any, ipv4, ipv6 };

	bool json = false;
	bool pretty = false;
	bool stats = false;
	bool details = false;
	bool brief = false;
	bool one_line = false;
	Timestamp timestamp = Timestamp::none;
	Family family = Family::any;

	[[nodiscard]] bool wants(const Address &address) const
	{
		return family == Family::any || address.is_ipv4() == (family == Family::ipv4);
	}
};

class Session {
public:
	Session(const Style &style, std::ostream &out, std::ostream &err)
		: style_{style}, out_{out}, err_{err}
	{
	}

	[[nodiscard]] const Style &style() const { return style_; }
	// These connect when first used, so that help and syntax errors need no module.
	netlink::Client &kernel();
	netlink::Links &links();

	// Forgets the links' names and the status, between the commands of a batch.
	void start_command();
	// For a command that has printed its findings, and they are bad.
	void report_failure() { failed_ = true; }
	[[nodiscard]] bool failed() const { return failed_; }

	// These throw UsageError if there is no such thing.
	netlink::Link link(const std::string &name);
	// The device of that name, or else the only one.
	Ifindex device(const DeviceName &name);
	// The device of that name, or else 0 for all.
	Ifindex devices(const DeviceName &name);
	std::string name_of(Ifindex ifindex);

	void print(std::span<const Record> records);
	// One line of JSON, or text that is flushed.
	void print_now(const Record &record);
	void print_text(std::string_view line);
	void warn(std::string_view text);

	// Prints those objects that are wanted, by the describe() for their kind.
	void print_each(const auto &objects, auto wanted)
	{
		std::vector<Record> records;
		for (const auto &object : objects)
			if (wanted(object))
				records.push_back(
					describe(object, name_of(object.ifindex), style_));
		print(records);
	}

	void print_each(const auto &objects)
	{
		print_each(objects, [](const auto &) { return true; });
	}

private:
	Style style_;
	std::ostream &out_;
	std::ostream &err_;
	std::optional<netlink::Client> kernel_;
	std::optional<netlink::Links> links_;
	std::map<Ifindex, std::string> names_;
	bool failed_ = false;
};

// An empty filter matches every value.
constexpr bool passes(const auto &filter, const auto &value)
{
	return !filter || *filter == value;
}

} // namespace mrc::ip
