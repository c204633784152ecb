// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// mrc-perf's command line.

#include "common/options.hpp"
#include "perf/report.hpp"

#include <sys/resource.h>

#include <bit>

namespace mrc::perf {

namespace {

using namespace mrc::options;
using namespace std::chrono_literals;

enum Status : int { success, failure, usage, wrong_data };

constexpr std::uint64_t max_count = 100'000'000;

struct Options {
	Report report{.test = {}, .transport = "rdm"};
	Settings settings;
	ServerJob server;
	std::optional<std::uint64_t> runs;
	bool serve_all = false;
	TransferJob transfer;
	RoundsJob lat{.peers = {}, .size = 2, .count = 1000, .warmup_count = 10};
	RoundsJob allreduce{.peers = {}, .size = 1 << 20, .count = 20, .warmup_count = 1};
	RoundsJob connect{.peers = {}, .count = 10'000, .warmup_count = 100};
	CompareJob compare;
};

const std::map<std::string, Transport> transports{{"rdm", Transport::rdm},
						  {"stream", Transport::stream},
						  {"tcp", Transport::tcp},
						  {"mptcp", Transport::mptcp}};

template <typename Value>
Value within(Value value, Value least, Value most, std::string (*format)(Value))
{
	if (value < least || value > most)
		throw std::invalid_argument{"expected " + format(least) + " to " + format(most)};
	return value;
}

Kind<std::uint64_t> size(std::uint64_t least, std::uint64_t most)
{
	return {"SIZE", [=](const auto &text) {
			return within(parse_size(text), least, most, format_size);
		}};
}

Kind<std::uint64_t> rate()
{
	return {"RATE", [](const auto &text) {
			return within<std::uint64_t>(parse_rate(text), 1, 1e15, format_rate);
		}};
}

Kind<Time> duration(Time least = {})
{
	return {"TIME", [=](const auto &text) {
			return within<Time>(parse_time(text), least, 30 * 24h, format_time);
		}};
}

Kind<Time> instant()
{
	return {"SECONDS", [](const std::string &text) {
			if (text.find_first_not_of("0123456789.") != std::string::npos)
				throw std::invalid_argument{"expected seconds since the epoch"};
			return parse_time(text + "s");
		}};
}

Kind<Address> address()
{
	return {"ADDRESS", Address::parse};
}

Kind<std::uint64_t> pmtu()
{
	return {"SIZE", [](const auto &text) {
			const std::uint64_t value = parse_size(text);

			if (value < 256 || value > 4096 || !std::has_single_bit(value))
				throw std::invalid_argument{
					"expected 256, 512, 1024, 2048 or 4096"};
			return value;
		}};
}

CLI::App &add_command(CLI::App &app, const std::string &name, const std::string &help,
		      Options &options)
{
	CLI::App &command = *app.add_subcommand(name, help);
	Settings &settings = options.settings;
	const Kind<std::string> transport{
		"NAME", [](const std::string &text) {
			if (!transports.contains(text))
				throw std::invalid_argument{"expected rdm, stream, tcp or mptcp"};
			return text;
		}};
	const Kind<std::chrono::milliseconds> timeout{
		"TIME", [](const std::string &text) {
			return std::chrono::ceil<std::chrono::milliseconds>(
				within<Time>(parse_time(text), 1ms, 24h, format_time));
		}};

	if (name != "compare")
		add(command, "-t,--transport", options.report.transport, transport,
		    "rdm (the default), stream, tcp or mptcp");
	add(command, "-p,--port", settings.port, number(1, 65535), "The server's port (7471)");
	command.add_flag("--json", options.report.json, "Print the result as JSON");
	add(command, "--window", settings.window, size(Rings::least, Rings::most),
	    "Each connection's ring or socket buffers");
	add(command, "--timeout", settings.timeout, timeout,
	    "How long the peer may not acknowledge");
	add(command, "--pmtu", settings.pmtu, pmtu(), "The largest payload of an MRC packet");
	add(command, "--psn", settings.psn, number(0, 0xffffff),
	    "The first PSN that this end sends");
	add(command, "--mpr", settings.mpr, number(1, 255), "The receive window, in 128 packets");
	if (name != "server")
		add(command, "--wait", settings.wait, duration(),
		    "How long the peer may refuse (10s)");
	return command;
}

void add_transfer_options(CLI::App &command, TransferJob &job)
{
	Request &request = job.request;

	add(command, "address", job.server, address(), "The server")->required();
	add(command, "--size", job.write_size, size(1, max_write), "Of each write (256k)");
	add(command, "--warmup", request.schedule.warmup, duration(),
	    "Time left out of the result");
	add(command, "--rate", job.rate, rate(), "Send no faster than this");
	add(command, "--read-rate", request.read_rate, rate(), "Have the server read no faster");
	add(command, "--read-after", request.read_after, duration(), "Have it start to read late");
	add(command, "--series", request.schedule.interval, duration(1us), "Record each interval");
	add(command, "--progress", job.progress, duration(1us), "Print a line at each interval");
	add(command, "--start-at", request.start_at, instant(),
	    "Start at this time since the epoch");
}

void add_rounds_options(CLI::App &command, RoundsJob &job)
{
	if (job.size > 0)
		add(command, "--size", job.size, size(1, Rings::most),
		    "Of the data (" + format_size(job.size) + ")");
	add(command, "--count", job.count, number(1, max_count),
	    "Rounds to measure (" + std::to_string(job.count) + ")");
	add(command, "--warmup-count", job.warmup_count, number(0, max_count),
	    "Rounds before those (" + std::to_string(job.warmup_count) + ")");
	add(command, "--start-at", job.start_at, instant(), "Start at this time since the epoch");
}

void add_bw(CLI::App &app, Options &options)
{
	auto &bw = add_command(app, "bw", "Measure bandwidth", options);
	TransferJob &job = options.transfer;

	add_transfer_options(bw, job);
	auto *bytes = add(bw, "--bytes", job.bytes, size(0, 1ULL << 56), "Send this much in all");
	add(bw, "--time", job.request.schedule.length, duration(1us), "Measure this long (5s)")
		->excludes(bytes);
	add(bw, "--connections", job.request.connections, number(1, max_connections),
	    "Connections that share the work (1)");
	bw.add_flag("--zerocopy", options.settings.zerocopy, "Send with MSG_ZEROCOPY");
	bw.add_flag_callback(
		  "--no-verify", [&job] { job.verify = false; },
		  "Measure the transport alone, and never touch the data")
		->excludes("--connections", "--rate", "--read-rate", "--read-after", "--series",
			   "--progress");
}

void add_compare(CLI::App &app, Options &options)
{
	auto &compare = add_command(app, "compare", "Measure every transport in turn", options);
	CompareJob &job = options.compare;

	add(compare, "address", job.server, address(), "Of a server --compare")->required();
	add(compare, "--tcp-address", job.tcp_server, address(),
	    "The server's address on a plain port, for TCP and MPTCP");
	add(compare, "--time", job.length, duration(1us), "Measure each bandwidth this long (3s)");
	add(compare, "--size", job.write_size, size(1, max_write), "Of each write (1m)");
	add(compare, "--count", job.count, number(1, max_count),
	    "Messages and connections to measure (5000)");
}

void add_commands(CLI::App &app, Options &options)
{
	const Kind<std::string> file{"FILE", [](const std::string &text) { return text; }};
	TransferJob &transfer = options.transfer;

	auto &server =
		add_command(app, "server", "Serve bw, lat, connect, copy and compare", options);
	add(server, "--bind", options.server.address, address(), "Listen on this address only");
	add(server, "--runs", options.runs, number(0, max_count),
	    "Runs to serve (1); 0 for no end");
	add(server, "--output", options.server.output, file, "Where a copy goes");
	server.add_flag("--compare", options.serve_all, "Serve every transport, on four ports")
		->excludes("--transport");

	add_bw(app, options);

	auto &lat = add_command(app, "lat", "Measure latency", options);
	add(lat, "address", options.lat.peers, address(), "The server")->required();
	add_rounds_options(lat, options.lat);

	auto &connect = add_command(app, "connect", "Measure connections opened a second", options);
	add(connect, "address", options.connect.peers, address(), "The server")->required();
	add_rounds_options(connect, options.connect);

	add_compare(app, options);

	auto &copy = add_command(app, "copy", "Copy a file", options);
	add(copy, "file", transfer.file, file, "What to send")->required();
	add_transfer_options(copy, transfer);

	auto &allreduce = add_command(app, "allreduce", "Be a rank of a ring all-reduce", options);
	add(allreduce, "addresses", options.allreduce.peers, address(), "Of every rank, in order")
		->required()
		->expected(2, max_connections)
		->allow_extra_args();
	add(allreduce, "--rank", options.allreduce.rank, number(0, max_connections),
	    "This host's place in the list, from 0")
		->required();
	add_rounds_options(allreduce, options.allreduce);
}

// Applies the rules that involve several options.
void complete(Options &options, const std::string &test)
{
	Settings &settings = options.settings;
	TransferJob &transfer = options.transfer;
	Schedule &schedule = transfer.request.schedule;

	options.report.test = transfer.request.test = test;
	settings.transport = transports.at(options.report.transport);
	if (test == "bw" && !transfer.bytes && schedule.length == Time{})
		schedule.length = 5s;
	if (transfer.progress == Time{} && !options.report.json && isatty(STDERR_FILENO) != 0)
		transfer.progress = 1s;

	if (!is_mrc(settings.transport) && (settings.pmtu || settings.psn || settings.mpr))
		throw CLI::ValidationError{"--pmtu, --psn and --mpr are for rdm and stream only"};
	if (settings.zerocopy && settings.transport != Transport::stream &&
	    settings.transport != Transport::tcp)
		throw CLI::ValidationError{"--zerocopy is for stream and tcp only"};
	if (test == "connect" && settings.transport == Transport::rdm)
		throw CLI::ValidationError{"connect needs --transport stream, tcp or mptcp"};
	if ((test == "compare" || options.serve_all) &&
	    settings.port + all_transports.size() > 65536)
		throw CLI::ValidationError{"--port", "expected room for four ports"};
	if (test == "allreduce" && options.allreduce.rank >= options.allreduce.peers.size())
		throw CLI::ValidationError{"--rank", "expected less than the number of addresses"};
	if (schedule.interval > Time{} && schedule.length > Time{} &&
	    schedule.end() > schedule.interval * static_cast<Time::rep>(max_series_length))
		throw CLI::ValidationError{"--series", "a series holds 100000 intervals at most"};
}

Status attempt(const Report &report, const std::function<void()> &action)
{
	try {
		action();
		return success;
	} catch (const WrongData &error) {
		report.print_error(error.what());
		return wrong_data;
	} catch (const std::exception &error) {
		report.print_error(error.what());
		return failure;
	}
}

struct Service {
	Settings settings;
	Listener listener;
};

// A comparison goes on without a transport that this host lacks.
std::vector<Service> open_services(const Options &options)
{
	std::vector<Service> services;
	const auto open = [&](const Settings &settings) {
		services.push_back({settings, Listener{settings, options.server.address}});
	};

	if (!options.serve_all) {
		open(options.settings);
		return services;
	}
	for (const Transport transport : all_transports) {
		try {
			open(settings_for(options.settings, transport));
		} catch (const std::system_error &error) {
			options.report.print_error(name_of(transport) + std::string{": "} +
						   error.what());
		}
	}
	if (services.empty())
		throw std::runtime_error{"no transport can listen"};
	return services;
}

const Service &await_client(const std::vector<Service> &services)
{
	std::vector<pollfd> entries;

	if (services.size() == 1)
		return services[0];
	entries.reserve(services.size());
	for (const Service &service : services)
		entries.push_back({service.listener.fd(), POLLIN, 0});
	check(TEMP_FAILURE_RETRY(poll(entries.data(), entries.size(), -1)), "poll");
	return services.at(std::ranges::find_if(entries, &pollfd::revents) - entries.begin());
}

// One run's failure does not stop the next. Returns the worst status.
Status run_server(const Options &options)
{
	const std::vector<Service> services = open_services(options);
	const std::uint64_t runs = options.runs.value_or(options.serve_all ? 0 : 1);
	Report report = options.report;
	Status worst = success;

	for (std::uint64_t run = 0; runs == 0 || run < runs; run++) {
		const Service &service = await_client(services);

		report.transport = name_of(service.settings.transport);
		worst = std::max(worst, attempt(report, [&] {
					 report.print(serve(service.listener, service.settings,
							    options.server));
				 }));
	}
	return worst;
}

Status run_compare(const Options &options)
{
	const auto standings = run_comparison(options.settings, options.compare);
	const auto failed = [](const Standing &standing) { return standing.error.has_value(); };

	options.report.print(standings);
	return std::ranges::any_of(standings, failed) ? failure : success;
}

Status run(const Options &options)
{
	const Report &report = options.report;
	Status reported = success;
	const Status status = attempt(report, [&] {
		if (report.test == "server")
			reported = run_server(options);
		else if (report.test == "compare")
			reported = run_compare(options);
		else if (report.test == "connect")
			report.print(run_churn(options.settings, options.connect));
		else if (report.test == "lat")
			report.print(run_latency(options.settings, options.lat));
		else if (report.test == "allreduce")
			report.print(run_allreduce(options.settings, options.allreduce));
		else if (!options.transfer.verify)
			report.print(run_flood(options.settings, options.transfer));
		else
			report.print(run_transfer(options.settings, options.transfer));
	});

	return std::max(status, reported);
}

// A queue pair takes three descriptors and pins its rings.
void raise_limits()
{
	for (const auto resource : {RLIMIT_NOFILE, RLIMIT_MEMLOCK}) {
		rlimit limit{};

		getrlimit(resource, &limit);
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}

} // namespace

} // namespace mrc::perf

int main(int argc, char **argv)
try {
	using namespace mrc::perf;

	CLI::App app{"Measures MRC, TCP and MPTCP, and verifies every byte.", "mrc-perf"};
	Options options;

	app.require_subcommand(1);
	add_commands(app, options);
	try {
		app.parse(argc, argv);
		complete(options, app.get_subcommands().front()->get_name());
	} catch (const CLI::ParseError &error) {
		return app.exit(error) == 0 ? success : usage;
	}
	raise_limits();
	return run(options);
} catch (const std::exception &error) {
	std::cerr << "mrc-perf: " << error.what() << '\n';
	return mrc::perf::failure;
}
