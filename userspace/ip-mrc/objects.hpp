// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The objects of the command line, and what their files offer to each other and to tests.

#pragma once

#include "args.hpp"
#include "holders.hpp"
#include "session.hpp"

namespace mrc::ip {

// A command parses all of its words before it changes anything.
using Command = void (*)(Session &, Args &);

struct Verb {
	std::string_view name;
	Command run;
};

struct Object {
	std::string_view name;
	std::string_view usage;
	Command show; // also runs when no verb is given
	std::span<const Verb> verbs{};
	bool is_verb = false; // as "ping" is, so that none follows
};

extern const Object dev_object, plane_object, route_object, profile_object, cc_object, ev_object,
	denial_object, conn_object, stats_object, health_object, monitor_object, ping_object,
	trace_object, doctor_object, cgroup_object, drain_object, undrain_object;

// An object as the command line gave it, before its device is looked up.
template <typename T>
struct Parsed {
	DeviceName dev{};
	T object{};

	T in(Session &session) const
	{
		auto bound = object;
		bound.ifindex = session.device(dev);
		return bound;
	}
};

// Verbs that differ only in how they read one object, or select some.
template <auto Parse, netlink::IfExists Exists>
void set_parsed(Session &session, Args &args)
{
	const auto object = Parse(args).in(session);

	session.kernel().set(object, Exists);
}

// Removal looks only at the object's key, so a line that "show" printed will do.
template <auto Parse>
void remove_parsed(Session &session, Args &args)
{
	const auto object = Parse(args).in(session);

	session.kernel().remove(object);
}

template <auto Select>
void show_selected(Session &session, Args &args)
{
	session.print_each(Select(session, args));
}

template <auto Select>
void flush_selected(Session &session, Args &args)
{
	if (args.empty())
		throw UsageError{R"(Error: "flush" needs a selector, such as "dev".)"};
	for (const auto &object : Select(session, args))
		session.kernel().remove(object);
}

Parsed<netlink::Route> parse_route(Args &args);
Parsed<netlink::EvProfile> parse_ev_profile(Args &args);
Parsed<netlink::CcProfile> parse_cc_profile(Args &args);
Parsed<netlink::Denial> parse_denial(Args &args);

Record describe(const netlink::Device &device, const std::string &dev, const Style &style);
Record describe(const netlink::Plane &plane, const std::string &dev, const Style &style);
Record describe(const netlink::Route &route, const std::string &dev, const Style &style);
Record describe(const netlink::EvProfile &profile, const std::string &dev, const Style &style);
Record describe(const netlink::CcProfile &profile, const std::string &dev, const Style &style);
Record describe(const netlink::Denial &denial, const std::string &dev, const Style &style);
Record describe(const netlink::Path &path, const std::string &dev, const Style &style,
		std::span<const std::string> switches = {});

// Whether so many paths are shown as one line for each plane.
inline bool is_summarised(std::size_t paths, const Style &style)
{
	constexpr std::size_t many = 100;

	return paths >= many && !style.json && !style.details && !style.one_line;
}

// Adds a plane's counters to a record.
Record &add_traffic(Record &record, const netlink::Plane &plane);

Record describe(const netlink::Connection &conn, const std::string &dev,
		std::span<const Process> processes, const Style &style);
// The devices of mrcd's answer: the one of that name, or else all.
std::vector<Json> health_of(Session &session, const DeviceName &dev);
// Takes one device of mrcd's answer.
Record describe_health(const Json &device, const Style &style);

// As in iproute2, "dev DEV" may come before what a command is about.
inline void read_leading_device(Args &args, DeviceName &dev)
{
	if (args.skip("dev", {"dev"}))
		dev = args.text("dev");
}

inline Option owner_option(std::string &owner)
{
	return label_option("owner", owner, MRC_OWNER_LEN);
}

inline Option plane_option(auto &plane)
{
	return option("plane", plane, 0, MRC_PLANES_MAX - 1);
}

} // namespace mrc::ip
