// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "cli.hpp"

#include "common/netns.hpp"
#include "objects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace mrc::ip {
namespace {

constexpr std::string_view usage = R"(Usage: ip [ OPTIONS ] mrc OBJECT { COMMAND | help }
       ip-mrc [ OPTIONS ] OBJECT { COMMAND | help }
       ip-mrc [ OPTIONS ] [ -force ] -batch { FILE | - }
OBJECT  := { dev | plane | route | profile | ev | conn | cc | denial | stats | health | monitor |
             ping | trace | doctor | cgroup | drain | undrain }
OPTIONS := { -V[ersion] | -s[tatistics] | -d[etails] | -br[ief] | -o[neline] | -j[son] |
             -p[retty] | -t[imestamp] | -ts[hort] | -4 | -6 | -n[etns] NAME }
)";

// An abbreviation selects the first object that it matches, so new objects go last.
constexpr std::array objects{&dev_object,    &plane_object,  &route_object,   &profile_object,
			     &ev_object,     &conn_object,   &cc_object,      &denial_object,
			     &stats_object,  &health_object, &monitor_object, &ping_object,
			     &trace_object,  &doctor_object, &cgroup_object,  &drain_object,
			     &undrain_object};

struct Invocation {
	Style style{};
	std::optional<std::string> netns{};
	std::optional<std::string> batch{};
	bool force = false;
	bool help = false;
	bool version = false;
};

Invocation parse_options(Args &args)
{
	Invocation call;
	auto &style = call.style;
	const auto set = [](std::string_view keyword, auto &target, auto value) {
		return Option{keyword, [&target, value](Args &) { target = value; }, true};
	};
	const auto family = [&](Args &) {
		constexpr auto names = std::to_array<std::string_view>({"inet", "inet6"});
		style.family =
			args.choose("-family", names) ? Style::Family::ipv6 : Style::Family::ipv4;
	};

	// In the order that gives abbreviations the meaning that they have for ip.
	args.some_options({
		{"-family", family, true},
		set("-stats", style.stats, true),
		set("-statistics", style.stats, true),
		set("-details", style.details, true),
		set("-oneline", style.one_line, true),
		set("-timestamp", style.timestamp, Style::Timestamp::line),
		set("-tshort", style.timestamp, Style::Timestamp::prefix),
		set("-4", style.family, Style::Family::ipv4),
		set("-6", style.family, Style::Family::ipv6),
		set("-Version", call.version, true),
		set("-force", call.force, true),
		option("-batch", call.batch),
		set("-brief", style.brief, true),
		set("-json", style.json, true),
		set("-pretty", style.pretty, true),
		set("-help", call.help, true),
		option("-netns", call.netns),
		// Nothing here is coloured, and no address is shown as a name, but ip is often
		// aliased to have these.
		{"-color", [](Args &) {}, true},
		{"-Numeric", [](Args &) {}, true},
	});
	return call;
}

// Reads all that comes before the object.
Invocation parse_invocation(Args &args)
{
	try {
		auto call = parse_options(args);
		if (call.batch)
			args.finish();
		return call;
	} catch (const HelpWanted &) {
		return {.help = true};
	}
}

bool takes_value(std::string_view option)
{
	const auto fits = [&](std::string_view name) { return name.starts_with(option); };
	return std::ranges::any_of(std::array{"-batch", "-family", "-netns"}, fits);
}

// Like ip, takes --json for -json, anything after -color=, and -- after the options.
std::vector<std::string> with_single_dashes(Words words)
{
	std::vector<std::string> result{words.begin(), words.end()};

	for (std::size_t i = 0; i < result.size() && result[i].starts_with('-'); i++) {
		auto &word = result[i];
		if (word == "--") {
			result.erase(result.begin() + static_cast<std::ptrdiff_t>(i));
			break;
		}
		if (word.starts_with("--"))
			word.erase(0, 1);
		if (word == "-version")
			word = "-Version";
		if (word.starts_with("-c"))
			word = word.substr(0, word.find('='));
		if (takes_value(word))
			i++;
	}
	return result;
}

const Object &choose_object(Args &args)
{
	std::vector<std::string_view> names(objects.size());

	std::ranges::transform(objects, names.begin(), &Object::name);
	if (const auto index = args.accept(names))
		return *objects[*index];
	if (args.next_is_option())
		args.refuse_word("Option", R"("ip mrc help")");
	if (args.empty())
		throw UsageError{std::string{usage.substr(0, usage.size() - 1)}};
	args.refuse_word("Object", R"("ip mrc help")");
}

Command choose_verb(const Object &object, Args &args)
{
	std::vector<std::string_view> names{"show", "list"};
	const auto others = names.size();

	if (object.is_verb)
		return object.show;
	for (const auto &verb : object.verbs)
		names.push_back(verb.name);
	if (const auto index = args.accept(names))
		return *index < others ? object.show : object.verbs[*index - others].run;
	if (args.empty() || object.verbs.empty() || args.next_is("dev"))
		return object.show;
	args.refuse_word("Command", fmt::format("\"ip mrc {} help\"", object.name));
}

Status run_command(Session &session, Args &args)
{
	auto help = usage;

	session.start_command();
	try {
		const auto &object = choose_object(args);
		help = object.usage;
		choose_verb(object, args)(session, args);
	} catch (const HelpWanted &) {
		session.print_text(help.substr(0, help.size() - 1));
	}
	return session.failed() ? failure : success;
}

std::string explain(const netlink::Error &error)
{
	if (error.extack().empty())
		return fmt::format("Error: {}.", error.what());
	return fmt::format("Error: {}{}", error.extack(), error.extack().ends_with('.') ? "" : ".");
}

Status guarded(std::ostream &err, const std::function<Status()> &action)
{
	try {
		return action();
	} catch (const UsageError &error) {
		err << error.what() << '\n';
		return failure;
	} catch (const netlink::ModuleMissing &error) {
		err << explain(error) << " \"ip mrc doctor\" tells why.\n";
		return refused;
	} catch (const netlink::Error &error) {
		err << explain(error) << '\n';
		return refused;
	} catch (const std::exception &error) {
		err << "Error: " << error.what() << ".\n";
		return failure;
	}
}

Status run_line(Session &session, std::string_view line)
{
	const auto words = split_line(line);

	if (words.empty())
		return success;
	// A file that was written for ip -batch will do.
	Args args{Words{words}.subspan(words.front() == "mrc" ? 1 : 0)};
	return run_command(session, args);
}

Status run_batch(Session &session, const std::string &name, bool force,
		 std::istream &standard_input, std::ostream &err)
{
	std::ifstream file;
	auto &in = name == "-" ? standard_input : file;
	auto status = success;
	std::string line;

	if (name != "-")
		file.open(name);
	const bool opened = static_cast<bool>(in);
	for (unsigned number = 0; (force || status == success) && read_line(in, line, number);) {
		if (guarded(err, [&] { return run_line(session, line); }) != success) {
			err << "Command failed " << name << ':' << number << '\n';
			status = failure;
		}
	}
	if (!opened || in.bad())
		throw UsageError{
			fmt::format("Cannot read file \"{}\": {}", name, std::strerror(errno))};
	return status;
}

std::vector<std::string> values_for(Session &session, const std::string &name)
{
	std::vector<std::string> values;

	if (name == "dev")
		for (const auto &device : session.kernel().devices())
			values.push_back(device.ifname);
	if (name == "PLANE")
		for (const auto &plane : session.kernel().planes())
			values.push_back(plane.link_name);
	if (name == "LINK")
		for (const auto &link : session.links().list())
			values.push_back(link.name);
	return values;
}

// Prints what could follow the words, one to a line. It serves the shell's completion.
Status complete(Words words, std::ostream &out)
{
	const auto plain = with_single_dashes(words);
	Args args{plain, true};
	Session session{{}, out, out};
	std::optional<std::string> netns;

	try {
		netns = parse_options(args).netns;
		const auto command = choose_verb(choose_object(args), args);
		command(session, args);
	} catch (const Completion &completion) {
		for (const auto &keyword : completion.keywords)
			session.print_text(keyword);
		if (netns)
			enter_netns(*netns);
		for (const auto &value : values_for(session, completion.value))
			session.print_text(value);
	} catch (const HelpWanted &) {
		// Nothing follows it.
	}
	return success;
}

Status run_program(Words words, std::istream &in, std::ostream &out, std::ostream &err)
{
	const auto plain = with_single_dashes(words);
	Args args{plain};
	const auto call = parse_invocation(args);
	Session session{call.style, out, err};

	if (call.help || call.version) {
		out << (call.help ? usage : "ip-mrc " MRC_VERSION "\n");
		return success;
	}
	if (call.netns)
		enter_netns(*call.netns);
	if (!call.batch)
		return run_command(session, args);
	return run_batch(session, *call.batch, call.force, in, err);
}

} // namespace

Status run(Words words, std::istream &in, std::ostream &out, std::ostream &err)
{
	if (!words.empty() && words.front() == "--complete")
		return guarded(err, [&] { return complete(words.subspan(1), out); });

	const auto status = guarded(err, [&] { return run_program(words, in, out, err); });
	if (out.flush())
		return status;
	err << "Error: cannot write the output: " << std::strerror(errno) << ".\n";
	return failure;
}

} // namespace mrc::ip
