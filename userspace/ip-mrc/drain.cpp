// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc drain and ip mrc undrain: have mrcd take a plane, a switch or a link out of service.

#include "names.hpp"
#include "objects.hpp"

namespace mrc::ip {
namespace {

constexpr std::string_view usage = R"(Usage: ip mrc drain [ show [ dev DEV ] ]
       ip mrc { drain | undrain } ELEMENT [ dev DEV ]
ELEMENT := { plane INDEX | switch NAME | link NAME NAME }
)";

// A request is one line of words.
std::string next_word(Args &args, std::string_view name)
{
	return args.value(name, [](const std::string &text) {
		if (text.empty() ||
		    std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; }))
			throw std::invalid_argument{"it has to be one word"};
		return " " + text;
	});
}

void change(const std::string &verb, Session &session, Args &args, std::string element,
	    unsigned names)
{
	DeviceName dev;

	while (names-- > 0)
		element += next_word(args, element == "plane" ? "INDEX" : "NAME");
	args.options({option("dev", dev)});
	std::ignore =
		ask_daemon(verb + " " + element + (dev ? " dev " + session.link(*dev).name : ""));
}

void show(Session &session, Args &args)
{
	DeviceName dev;
	std::vector<Record> records;

	args.options({option("dev", dev)});
	for (const Json &device : health_of(session, dev))
		for (const Json &drain : device.value("drained", Json::array()))
			records.push_back(Record{}.json("element", drain.at("element"))
						  .text(drain.value("element", ""))
						  .pair("dev", device.at("dev"))
						  .pair("state", drain.at("state"))
						  .json("text", drain.at("text"))
						  .text("(" + drain.value("text", "") + ")"));
	session.print(records);
}

void undrain(Session &session, Args &args)
{
	constexpr auto kinds = std::to_array<std::string_view>({"plane", "switch", "link"});
	const auto kind = kinds.at(args.choose("ELEMENT", kinds));

	change("undrain", session, args, std::string{kind}, kind == "link" ? 2 : 1);
}

constexpr auto verbs = std::to_array<Verb>({
	{"plane", [](Session &session, Args &args) { change("drain", session, args, "plane", 1); }},
	{"switch",
	 [](Session &session, Args &args) { change("drain", session, args, "switch", 1); }},
	{"link", [](Session &session, Args &args) { change("drain", session, args, "link", 2); }},
});

} // namespace

constexpr Object drain_object{"drain", usage, show, verbs};
constexpr Object undrain_object{"undrain", usage, undrain, {}, true};

} // namespace mrc::ip
