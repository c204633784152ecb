// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// mrcd configures the mrc devices of its network namespace, and watches the fabric behind them.

#include "common/check.hpp"
#include "common/mrcd_client.hpp"
#include "mrcd/daemon/daemon.hpp"
#include "mrcd/daemon/replies.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <cap-ng.h>
#include <sys/prctl.h>

#include <csignal>

namespace mrc::daemon {
namespace {

constexpr int exit_usage = 2;

void keep_only_net_admin()
{
	check(capng_get_caps_process(), "cannot read the capabilities");
	if (!capng_have_capability(CAPNG_PERMITTED, CAP_NET_ADMIN))
		throw std::runtime_error{"CAP_NET_ADMIN is missing; start mrcd as root"};

	// Under systemd the bounding set is already reduced, and CAP_SETPCAP is gone.
	const bool may_bound = capng_have_capability(CAPNG_EFFECTIVE, CAP_SETPCAP);

	capng_clear(CAPNG_SELECT_BOTH);
	capng_update(CAPNG_ADD, static_cast<capng_type_t>(CAPNG_EFFECTIVE | CAPNG_PERMITTED),
		     CAP_NET_ADMIN);
	check(capng_apply(may_bound ? CAPNG_SELECT_BOTH : CAPNG_SELECT_CAPS),
	      "cannot drop the capabilities");
	check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "cannot forgo new privileges");
}

// Daemons with other files are those of labs and containers. Their state is their namespace's.
std::string default_state_folder(const std::string &file)
{
	if (const char *from_systemd = std::getenv("STATE_DIRECTORY"))
		return from_systemd;
	if (file == MRCD_CONFIG)
		return "/var/lib/mrc";

	const Fd socket{
		check(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "cannot open a socket")};
	std::uint64_t cookie = 0;
	socklen_t size = sizeof(cookie);

	check(getsockopt(socket.get(), SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &size),
	      "cannot identify the network namespace");
	return fmt::format("/run/mrc/netns-{}", cookie);
}

int check_file(const std::string &file)
{
	const Config config = load_config(file);

	if (!log_remarks(config))
		return EXIT_FAILURE;
	for (const DeviceConfig &device : config.devices)
		fmt::print("{}: address {}, planes {}, routes {}, EV profiles {}, congestion "
			   "profiles {}, spines {}, drains {}\n",
			   device.name, device.addresses.front().text(), device.planes.size(),
			   device.routes.size(), device.ev_profiles.size(),
			   device.cc_profiles.size(),
			   device.topology ? device.topology->spines() : 0, device.drains.size());
	return EXIT_SUCCESS;
}

int run(int argc, char **argv)
{
	CLI::App app{"Configures MRC devices from a file, and names the faults of their fabric.",
		     "mrcd"};
	std::string file = MRCD_CONFIG;
	std::string state_folder;
	bool check_only = false;
	bool reload = false;

	app.set_version_flag("--version", "mrcd " MRCD_VERSION);
	auto *config = app.add_option("-c,--config,FILE", file, "The configuration file")
			       ->type_name("FILE")
			       ->capture_default_str();
	app.add_option("--state-dir", state_folder, "Where to keep the drains of \"ip mrc drain\"")
		->type_name("FOLDER");
	auto *check = app.add_flag("--check", check_only, "Validate the file, and change nothing");
	app.add_flag("--reload", reload, "Have the running daemon apply its file, and wait for it")
		->excludes(config, check);
	try {
		app.parse(argc, argv);
	} catch (const CLI::ParseError &error) {
		return app.exit(error) == 0 ? EXIT_SUCCESS : exit_usage;
	}

	if (check_only)
		return check_file(file);
	if (reload) {
		if (const auto error = error_in(ask("reload")))
			throw std::runtime_error{*error};
	} else {
		std::signal(SIGPIPE, SIG_IGN);
		keep_only_net_admin();
		Daemon{file, state_folder.empty() ? default_state_folder(file) : state_folder}
			.run();
	}
	return EXIT_SUCCESS;
}

} // namespace
} // namespace mrc::daemon

int main(int argc, char **argv)
{
	try {
		return mrc::daemon::run(argc, argv);
	} catch (const std::exception &error) {
		mrc::daemon::log(mrc::daemon::Level::error, error.what());
		return EXIT_FAILURE;
	}
}
