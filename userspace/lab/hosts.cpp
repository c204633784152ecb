// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Gives the lab's hosts their mrc devices, through the tools that a real host would use.

#include "lab/lifetime.hpp"

#include "common/check.hpp"
#include "common/file.hpp"
#include "common/netns.hpp"
#include "common/units.hpp"
#include "lab/process.hpp"
#include "model/host_files.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <csignal>

namespace mrc::lab {
namespace {

using namespace std::chrono_literals;

// Long, since a dozen hosts may be starting at once on an emulated processor.
constexpr std::chrono::milliseconds start_timeout = 120s;
constexpr auto stop_timeout = 10s;

struct Host {
	std::string name;
	std::string stem;

	Host(unsigned index, const std::string &folder)
		: name{model::Node::host(index).name()}, stem{folder + "/" + name}
	{
	}

	[[nodiscard]] std::string file(const char *suffix) const { return stem + "." + suffix; }

	[[noreturn]] void fail(const char *what) const
	{
		auto log = read_file(file("log"));
		log.erase(log.find_last_not_of('\n') + 1);
		throw std::runtime_error{fmt::format("{} on {}:\n{}", what, name, log)};
	}
};

// A program that is configuring a host. A daemon reports on `readiness` when it is done.
struct Startup {
	Host host;
	Process process;
	Fd readiness;
};

Startup run_batch(const Host &host)
{
	const NetnsVisit visit{host.name};
	return {host, Process{{"ip-mrc", "-batch", host.file("mrc")}, {{}, host.file("log")}}, {}};
}

Startup run_daemon(const Host &host)
{
	const auto path = host.file("notify");
	sockaddr_un address{AF_UNIX, {}};
	path.copy(address.sun_path, sizeof(address.sun_path) - 1);

	Fd readiness{check(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket")};
	check(bind(readiness.get(), reinterpret_cast<sockaddr *>(&address), sizeof(address)),
	      "listen for mrcd");

	const NetnsVisit visit{host.name};
	Process daemon{{"mrcd", "--config", host.file("toml")},
		       {"NOTIFY_SOCKET=" + path, host.file("log")}};
	write_file(host.file("pid"), std::to_string(daemon.id()) + "\n");
	return {host, std::move(daemon), std::move(readiness)};
}

void await_daemon(const Startup &startup)
{
	std::array events{pollfd{startup.readiness.get(), POLLIN, 0},
			  pollfd{startup.process.descriptor(), POLLIN, 0}};
	std::array<char, 4096> news{};

	while (check(poll(events.data(), events.size(), start_timeout.count()), "wait for mrcd") &&
	       !events[1].revents) {
		const auto size =
			check(read(events[0].fd, news.data(), news.size()), "read from mrcd");
		if (std::string_view(news.data(), size).find("READY=1") != std::string_view::npos)
			return;
	}
	startup.host.fail("mrcd did not start");
}

// The PID may have been reused, if a test has ended the daemon.
std::optional<Process> find_daemon(const Host &host)
{
	try {
		const auto text = read_file(host.file("pid"));
		Process process{static_cast<pid_t>(parse_number(text.substr(0, text.find('\n'))))};
		if (netns_holds(host.name, process.id()) &&
		    read_file(fmt::format("/proc/{}/comm", process.id())) == "mrcd\n")
			return process;
	} catch (const std::exception &) {
		return std::nullopt;
	}
	return std::nullopt;
}

} // namespace

void start_hosts(const Settings &settings, const std::string &folder)
{
	std::vector<Startup> startups;

	write_file(folder + "/" + model::names_file, model::fabric_names(settings.fabric));
	for (unsigned index = 0; index < settings.fabric.topology.hosts; index++) {
		const Host host{index, folder};
		write_file(host.file("toml"), model::host_toml(settings.fabric, index));
		write_file(host.file("mrc"), model::host_batch(settings.fabric, index));
		if (settings.devices)
			startups.push_back(settings.daemons ? run_daemon(host) : run_batch(host));
	}
	for (const auto &startup : startups) {
		if (startup.readiness)
			await_daemon(startup);
		else if (startup.process.wait() != 0)
			startup.host.fail("ip-mrc failed");
	}
}

void stop_hosts(const Settings &settings, const std::string &folder)
{
	std::vector<Process> daemons;

	for (unsigned index = 0; index < settings.fabric.topology.hosts; index++)
		if (auto daemon = find_daemon({index, folder}))
			daemons.push_back(std::move(*daemon));
	for (const auto &daemon : daemons) {
		daemon.signal(SIGTERM);
		daemon.signal(SIGCONT);
	}
	for (const auto &daemon : daemons)
		if (!daemon.ends_within(stop_timeout))
			daemon.signal(SIGKILL);
}

} // namespace mrc::lab
