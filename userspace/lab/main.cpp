// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// mrc-lab: its command line, which is also the language of its scripts.

#include "common/file.hpp"
#include "common/units.hpp"
#include "lab/lifetime.hpp"
#include "lab/player.hpp"
#include "model/options.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <charconv>

namespace mrc::lab {
namespace {

using namespace options;
using namespace std::chrono_literals;
using Words = std::vector<std::string>;

constexpr unsigned max_flaps = 10'000;
constexpr unsigned max_events = 1'000'000;

std::chrono::nanoseconds parse_bounded_time(const std::string &text, std::chrono::seconds longest)
{
	const auto time = parse_time(text);
	if (time > longest)
		throw std::invalid_argument{
			fmt::format("{} is longer than {} s", text, longest.count())};
	return time;
}

Kind<std::chrono::nanoseconds> time_up_to(std::chrono::seconds longest)
{
	return {"TIME", [=](const auto &text) { return parse_bounded_time(text, longest); }};
}

const Kind<std::uint64_t> any_size{"SIZE", parse_size};

double parse_loss(const std::string &text)
{
	const char *last = text.data() + text.size() - (text.ends_with('%') ? 1 : 0);
	double percent = 0;
	const auto [end, error] = std::from_chars(text.data(), last, percent);

	if (error != std::errc{} || end != last || !(percent >= 0 && percent <= 100))
		throw std::invalid_argument{"\"" + text + "\" is not a percentage from 0 to 100"};
	return percent / 100;
}

void add_wiring_options(CLI::App &app, model::Fabric &fabric)
{
	auto &topology = fabric.topology;
	const auto flat = [&topology](model::Wiring wiring) {
		return model::Topology{wiring, topology.hosts, topology.planes, 1, 0};
	};
	const auto bridged = [flat](const std::string &text) {
		return flat(is_second(text, "each", "shared") ? model::Wiring::bridge_shared
							      : model::Wiring::bridge_each);
	};

	add(app, "--hosts", topology.hosts, number(1), "Hosts, spread in turn over the leaves (2)");
	add(app, "--planes", topology.planes, number(1, MRC_PLANES_MAX), "Planes (8)");
	const std::array srv6_only{
		add(app, "--leaves", topology.leaves, number(1), "Leaves on each plane (2)"),
		add(app, "--spines", topology.spines, number(0), "Spines on each plane (2)"),
		add_encap_option(app, fabric), add_address_plan_option(app, fabric.sids)};

	auto *direct = app.add_flag_callback(
		"--direct", [&topology, flat] { topology = flat(model::Wiring::direct); },
		"Two hosts back to back, with no SRv6");
	auto *bridge = add(app, "--bridge", topology, Kind<model::Topology>{"each|shared", bridged},
			   "A bridge for each plane or one for all, with no SRv6");
	bridge->excludes(direct);
	for (auto *option : srv6_only)
		option->excludes(direct)->excludes(bridge);
	add_switch(app, "--ipv4", "IPv4 addresses, with --direct or --bridge", fabric.ipv4);
}

void add_lab_options(CLI::App &app, Settings &settings)
{
	add_wiring_options(app, settings.fabric);
	add_link_options(app, settings.fabric);
	add(app, "--delay", settings.delay, time_up_to(30s), "Of every link, such as 1us (none)");
	add(app, "--queue", settings.queue, any_size,
	    "Of a switch port, such as 128k (one round trip)");
	add_switch(app, "--no-trim", "Full queues drop instead of trimming", settings.trimming,
		   false);
	add_switch(app, "--no-ecn", "No queue sets ECN marks", settings.ecn, false);
	add_switch(app, "--no-mrcd", "Configure the hosts with ip-mrc", settings.daemons, false);
	add_switch(app, "--bare", "Give the hosts planes, but no mrc device", settings.devices,
		   false);
}

// CLI11 takes its words last first.
void parse(CLI::App &app, const Words &words)
{
	app.parse(Words{words.rbegin(), words.rend()});
}

std::optional<Settings> saved_lab()
{
	const auto arguments = saved_arguments();
	if (!arguments)
		return std::nullopt;

	CLI::App app;
	Settings settings;
	add_lab_options(*app.add_subcommand("up"), settings);
	parse(app, *arguments);
	return settings;
}

Settings current_lab()
{
	if (auto settings = saved_lab())
		return *settings;
	throw std::runtime_error{"no lab is up; \"mrc-lab up\" builds one"};
}

// One "fail" or "restore", from the command line or from a script.
class Action {
public:
	explicit Action(CLI::App &app)
		: fail_{app.add_subcommand("fail", "Break something; by default it silently drops "
						   "every packet")},
		  restore_{app.add_subcommand("restore", "Undo a failure")}
	{
		for (auto *command : {fail_, restore_}) {
			command->add_option("target", target_,
					    "plane PLANES | port HOST PLANES | link A B | "
					    "switch SWITCH | sid SWITCH [NEIGHBOUR] | all")
				->required();
			add_switch(*command, "--one-way", "Only from A to B, or out of HOST",
				   one_way_);
		}
		add_fault_options();
	}

	void schedule(const Settings &settings, std::chrono::nanoseconds time,
		      std::vector<Event> &events) const
	{
		const auto target = std::make_shared<const Target>(
			find_target(settings.fabric, target_, one_way_));
		const auto name = fmt::format("{}", fmt::join(target_, " "));
		const auto &[rate, delay, loss] = fault_.line;

		if (!target->sids.empty() && (fault_.carrier || rate || delay || loss))
			throw std::invalid_argument{"a SID can only be removed; --carrier, --rate, "
						    "--delay and --loss are for links"};
		for (unsigned round = 0; round < std::max(flaps_, 1U); round++, time += period_) {
			if (fail_->parsed())
				events.push_back({time, target, fault_, "fail " + name});
			if (restore_->parsed() || flaps_)
				events.push_back(
					{time + period_ / 2, target, {}, "restore " + name});
		}
	}

private:
	void add_fault_options()
	{
		auto &line = fault_.line;

		add_switch(*fail_, "--carrier", "Take the links down", fault_.carrier)
			->excludes("--one-way");
		add(*fail_, "--loss", line.loss, Kind<double>{"PERCENT", parse_loss},
		    "Lose this share of the packets");
		add(*fail_, "--rate", line.rate, link_rate, "Run the links at this rate");
		add(*fail_, "--delay", line.delay, time_up_to(30s), "Add this delay");

		auto *flap = add(*fail_, "--flap", flaps_, number(1, max_flaps),
				 "Fail and restore this many times");
		add(*fail_, "--period", period_, time_up_to(1h),
		    "From one flap to the next, half of it broken")
			->needs(flap);
		flap->needs("--period");
	}

	CLI::App *fail_;
	CLI::App *restore_;
	Words target_;
	bool one_way_ = false;
	Fault fault_;
	unsigned flaps_ = 0;
	std::chrono::nanoseconds period_{};
};

void schedule_line(const Settings &settings, const std::string &line, std::vector<Event> &events)
{
	std::istringstream stream{line.substr(0, line.find('#'))};
	const Words words{std::istream_iterator<std::string>{stream}, {}};
	if (words.empty())
		return;

	const auto time = parse_bounded_time(words.front(), 24h);
	if (words.size() < 2 || (words[1] != "fail" && words[1] != "restore"))
		throw std::invalid_argument{"the time is followed by fail or restore"};
	CLI::App app;
	const Action action{*app.require_subcommand(1)};
	parse(app, {words.begin() + 1, words.end()});
	action.schedule(settings, time, events);
	if (events.size() > max_events)
		throw std::invalid_argument{"a script holds at most a million events"};
}

std::vector<Event> read_script(const Settings &settings, const std::string &path)
{
	constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
	const auto text = path == "-" ? read_all(STDIN_FILENO) : read_file(path);
	std::istringstream lines{
		text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0)};
	std::vector<Event> events;
	unsigned number = 1;

	for (std::string line; std::getline(lines, line); number++) {
		try {
			schedule_line(settings, line, events);
		} catch (const std::exception &error) {
			throw std::invalid_argument{
				fmt::format("{}:{}: {}", path, number, error.what())};
		}
	}
	return events;
}

// "play", and the command that may follow its "--".
class Script {
public:
	explicit Script(CLI::App &app)
	{
		const auto parse_instant = [](const std::string &text) {
			return std::chrono::nanoseconds{parse_number(text, 0, INT64_MAX / 2)};
		};

		app.footer("A COMMAND after -- runs meanwhile, and gives the exit status.");
		app.add_option("file", path_, "Lines of \"TIME fail|restore ...\", or - for stdin")
			->required();
		auto *at = add(app, "--at", playback_.at,
			       Kind<std::chrono::nanoseconds>{"NS", parse_instant},
			       "Time 0 is this CLOCK_MONOTONIC reading");
		add(app, "--after", playback_.after_bytes, any_size,
		    "Time 0 is when the hosts have sent this much")
			->excludes(at);
		app.add_option("--log", log_, "List the events here instead of on stdout");
	}

	int run(const Words &command)
	{
		const auto settings = current_lab();
		auto events = read_script(settings, path_);
		const auto log =
			log_.empty() ? Fd{} : open_file(log_, O_WRONLY | O_CREAT | O_TRUNC);

		playback_.command = command;
		playback_.log = log ? log.get() : STDOUT_FILENO;
		return play(settings, std::move(events), playback_);
	}

private:
	std::string path_;
	std::string log_;
	Playback playback_;
};

void print_address(const std::string &name, std::optional<unsigned> plane)
{
	const auto fabric = current_lab().fabric;
	const auto host = fabric.topology.find(name);

	if (!host.is_host())
		throw std::invalid_argument{name + " is not a host"};
	if (plane >= fabric.topology.planes)
		throw std::invalid_argument{
			fmt::format("the planes are 0 to {}", fabric.topology.planes - 1)};

	const auto prefix = plane ? fabric.port_address(fabric.topology.ports(host)[*plane])
				  : fabric.host_address(host.index);
	fmt::print("{}\n", prefix.address.text());
}

int run(Words words)
{
	CLI::App app{"Builds an MRC fabric from network namespaces, and breaks it.", "mrc-lab"};
	app.require_subcommand(1);

	Settings settings;
	auto *up = app.add_subcommand("up", "Build the lab");
	add_lab_options(*up, settings);
	auto *down = app.add_subcommand("down", "Remove the lab, if there is one");

	std::string host;
	std::optional<unsigned> plane;
	auto *address = app.add_subcommand("address", "Print a host's fabric address");
	address->add_option("host", host, "Such as h0")->required();
	add(*address, "--plane", plane, number(0), "Print its own address on this plane instead");

	const Action action{app};
	auto *play_command = app.add_subcommand("play", "Fail and restore at set times");
	Script script{*play_command};

	Words command;
	if (const auto dashes = std::find(words.begin(), words.end(), "--");
	    dashes != words.end() && words.front() == "play") {
		command.assign(dashes + 1, words.end());
		words.erase(dashes, words.end());
	}
	try {
		parse(app, words);
	} catch (const CLI::ParseError &error) {
		return app.exit(error) ? exit_usage : 0;
	}

	if (up->parsed()) {
		settings.validate();
		bring_up(settings, words);
	} else if (down->parsed()) {
		if (const auto lab = saved_lab())
			tear_down(*lab);
	} else if (address->parsed()) {
		print_address(host, plane);
	} else if (play_command->parsed()) {
		return script.run(command);
	} else {
		const auto lab = current_lab();
		std::vector<Event> events;
		action.schedule(lab, 0ns, events);
		return play(lab, std::move(events), {});
	}
	return 0;
}

} // namespace
} // namespace mrc::lab

int main(int argc, char **argv)
{
	return mrc::options::report_errors("mrc-lab", [&] {
		return mrc::lab::run({argv + 1, argv + argc});
	});
}
