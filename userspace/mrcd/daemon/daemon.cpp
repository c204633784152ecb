// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/daemon/daemon.hpp"

#include "common/mrcd_client.hpp"
#include "mrcd/daemon/replies.hpp"
#include "mrcd/health/metrics.hpp"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include <linux/netlink.h>

#include <algorithm>
#include <csignal>

namespace mrc::daemon {
namespace {

constexpr std::chrono::seconds retry_after{1};

// False also if an unprivileged process has bound the socket's name.
bool daemon_is_running()
{
	try {
		return static_cast<bool>(connect_to_daemon());
	} catch (const std::runtime_error &) {
		return false;
	}
}

std::uint16_t current_family()
{
	return netlink::Socket{NETLINK_GENERIC}.mrc_family();
}

} // namespace

bool log_remarks(const Config &config)
{
	bool sound = true;

	for (const DeviceConfig &device : config.devices) {
		for (const std::string &warning : device.warnings)
			log(Level::warning, warning);
		for (const std::string &lapse : device.lapsed_drains)
			log(Level::warning, lapse);
		for (const std::string &mistake : device.mistakes)
			log(Level::error, mistake);
		sound &= device.mistakes.empty();
	}
	return sound;
}

Daemon::Daemon(std::string file, const std::string &state_folder)
	: file_{std::move(file)}, config_{load_config(file_)},
	  saved_drains_{state_folder + "/drains.toml"}, family_{current_family()}
{
	watches_.push_back(loop_.on_signal(SIGHUP, [this] { reload(); }));
	for (const int signal : {SIGTERM, SIGINT})
		watches_.push_back(loop_.on_signal(signal, [this] { loop_.stop(); }));
	for (const int group : {RTNLGRP_LINK, RTNLGRP_IPV4_IFADDR, RTNLGRP_IPV6_IFADDR})
		link_events_.join(group);
	watches_.push_back(loop_.on_readable(link_events_.fd(), [this] { follow_links(); }));
	watches_.push_back(loop_.on_readable(monitor_.fd(), [this] { follow_events(); }));
	retry_ = loop_.on_time([this] { reconverge(); });

	serve_control();
	apply(config_, Kernel::BringUp::everything);
	serve_metrics();
}

void Daemon::run()
{
	log(Level::info, "applied " + file_);
	sd_notify(0, "READY=1");
	loop_.run();

	sd_notify(0, "STOPPING=1");
	for (auto &entry : supervisors_)
		entry.second.lift_denials();
	log(Level::info, "stopped; devices, routes and drains stay as they are");
}

void Daemon::serve_control()
{
	try {
		control_server_.emplace(loop_, listen_for_control(),
					std::bind_front(&Daemon::answer, this));
	} catch (const std::system_error &error) {
		if (daemon_is_running())
			throw std::runtime_error{
				"another mrcd is running in this network namespace"};
		// Any user can bind an abstract name, and that must not stop the daemon.
		log(Level::warning,
		    fmt::format("{}; \"ss -xlp src @mrcd\" names its holder; end it "
				"and send mrcd a SIGHUP",
				error.what()));
	}
}

void Daemon::apply(const Config &from_file, Kernel::BringUp bring_up)
{
	const Config config = saved_drains_.applied_to(from_file);

	if (bring_up == Kernel::BringUp::everything)
		log_remarks(config);

	const Interfaces devices = kernel_.converge(config, bring_up);

	std::erase_if(supervisors_, [&](const auto &entry) {
		return !std::ranges::count(devices, entry.first, &Interfaces::value_type::second);
	});
	for (const DeviceConfig &device : config.devices) {
		const netlink::Ifindex ifindex = devices.at(device.name);

		supervisors_.try_emplace(ifindex, loop_, kernel_, ifindex)
			.first->second.configure(device, config);
	}
}

void Daemon::serve_metrics()
{
	if (metrics_server_ && metrics_endpoint_ == config_.metrics)
		return;
	metrics_server_.reset();
	metrics_endpoint_ = config_.metrics;
	if (!metrics_endpoint_)
		return;

	const auto respond = [this](std::string_view request, const Fd &) {
		return http_reply(request, [this] { return metrics(); });
	};
	try {
		metrics_server_.emplace(loop_, listen_on(*metrics_endpoint_), respond);
	} catch (const std::system_error &error) {
		log(Level::warning, fmt::format("{}; change metrics.listen", error.what()));
	}
}

std::optional<std::string> Daemon::reload()
{
	std::optional<std::string> failure;

	sd_notify(0, "RELOADING=1");
	try {
		Config config = load_config(file_);

		apply(config, Kernel::BringUp::everything);
		config_ = std::move(config);
		serve_metrics();
		log(Level::info, "applied " + file_);
	} catch (const ConfigError &error) {
		failure = error.what();
	} catch (const std::runtime_error &error) {
		failure = fmt::format("{}: {}", file_, error.what());
		reconverge();
	}

	if (failure)
		log(Level::error, *failure + " (the running configuration stays)");
	reload_succeeded_ = !failure;
	if (!control_server_)
		serve_control();
	sd_notify(0, "READY=1");
	return failure;
}

std::optional<std::string> Daemon::drain(std::string_view words, bool on)
try {
	constexpr std::string_view keyword = " dev ";
	const auto end = std::min(words.rfind(keyword), words.size());
	const std::string element{words.substr(0, end)};
	const auto name = words.substr(std::min(end + keyword.size(), words.size()));
	const auto device = name.empty()
				    ? config_.devices.begin()
				    : std::ranges::find(config_.devices, name, &DeviceConfig::name);

	if (name.empty() && config_.devices.size() > 1)
		return R"(mrcd manages several devices; choose one with "dev")";
	if (device == config_.devices.end())
		return "mrcd manages no such device";

	SavedDrains changed = saved_drains_;
	if (on)
		changed.add(*device, element);
	else
		changed.remove(*device, element);
	changed.save();
	saved_drains_ = std::move(changed);
	apply(config_, Kernel::BringUp::only_new);
	return std::nullopt;
} catch (const netlink::Error &error) {
	reconverge();
	return error.what();
} catch (const std::exception &error) {
	return error.what();
}

void Daemon::reconverge()
{
	try {
		apply(config_, Kernel::BringUp::only_new);
		converge_warning_.clear();
	} catch (const std::runtime_error &error) {
		// Reloading the module invalidates every socket; a restart opens new ones.
		if (current_family() != family_)
			throw std::runtime_error{"the mrc module was reloaded; start mrcd again"};
		converge_warning_.report(error.what());
		retry_->set_time(monotonic_now() + retry_after);
	}
}

void Daemon::follow_links()
{
	try {
		bool changed = false;
		const bool complete = link_events_.drain([&](nlmsghdr &) { changed = true; });

		if ((complete && !changed) || !kernel_.links_differ())
			return;
	} catch (const netlink::Error &error) {
		converge_warning_.report(error.what());
	}
	reconverge();
}

void Daemon::follow_events()
{
	bool changed = false;

	for (const netlink::Event &event : monitor_.receive()) {
		if (const auto *path = std::get_if<netlink::Path>(&event.object)) {
			if (const auto own = supervisors_.find(path->ifindex);
			    own != supervisors_.end())
				own->second.add_path_event(*path);
		}
		changed |= !std::holds_alternative<netlink::Path>(event.object);
	}
	if (!changed)
		return;

	try {
		for (auto &entry : supervisors_)
			entry.second.refresh();
	} catch (const netlink::Error &) {
		reconverge(); // a device has gone
	}
}

std::optional<std::string> Daemon::answer(std::string_view request, const Fd &client)
{
	if (request.find('\n') == std::string_view::npos)
		return std::nullopt;
	request = request.substr(0, request.find_first_of("\r\n"));

	const std::string_view verb = request.substr(0, request.find(' '));
	const std::string_view rest = request.substr(std::min(verb.size() + 1, request.size()));
	if (request == "reload")
		return status_reply(is_trusted(client) ? reload() : "only root may reload mrcd");
	if (verb == "drain" || verb == "undrain")
		return status_reply(is_trusted(client) ? drain(rest, verb == "drain")
						       : "only root may change the drains");
	if (verb == "names")
		return names_reply(config_, std::string{rest});
	if (request != "health")
		return status_reply(
			"unknown request; send health, names, reload, drain or undrain");

	std::vector<DeviceReport> devices;
	devices.reserve(supervisors_.size());
	for (const auto &entry : supervisors_)
		devices.push_back(entry.second.report());
	return health_reply(devices);
}

std::string Daemon::metrics()
{
	std::vector<DeviceMetrics> devices;

	for (const auto &[ifindex, supervisor] : supervisors_) {
		devices.push_back({supervisor.report(), kernel_.client().planes(ifindex), {}});
		for (netlink::Stats &stats : kernel_.client().stats(ifindex))
			devices.back().counters = std::move(stats.counters);
	}
	return format_metrics(devices, reload_succeeded_);
}

} // namespace mrc::daemon
