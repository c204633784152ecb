// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/config/config.hpp"

#include "common/file.hpp"
#include "common/units.hpp"
#include "mrcd/config/tables.hpp"
#include "mrcd/log.hpp"

#include <fmt/core.h>

#include <fcntl.h>

#include <cstring>

namespace mrc::daemon {
namespace {

using namespace std::chrono_literals;

constexpr int format_version = 1;
constexpr std::size_t max_devices = 64;
constexpr std::string_view default_listen = "127.0.0.1:9971";
// The daemon keeps no capability to listen below this.
constexpr std::uint16_t first_open_port = 1024;

Endpoint parse_endpoint(std::string_view text)
{
	const auto colon = text.rfind(':');
	std::string_view host = text.substr(0, colon);

	if (host.starts_with('[') && host.ends_with(']'))
		host = host.substr(1, host.size() - 2);
	else if (colon == std::string_view::npos || host.find(':') != std::string_view::npos)
		throw std::invalid_argument{
			R"(expected an address and a port; write "127.0.0.1:9971" or "[::1]:9971")"};

	const auto port = parse_number(text.substr(colon + 1), first_open_port, UINT16_MAX);
	return {Address::parse(host == "localhost" ? "127.0.0.1" : host),
		static_cast<std::uint16_t>(port)};
}

void read_metrics(const Value &table, std::optional<Endpoint> &metrics)
{
	table.expect_keys({"listen", "enabled"});
	if (const auto listen = table.find("listen"))
		metrics = listen->blame(
			[&] { return parse_endpoint(listen->string(default_listen)); });
	if (const auto enabled = table.find("enabled"); enabled && !enabled->boolean())
		metrics.reset();
}

void read_probes(const Value &table, ProbeSettings &probes)
{
	table.expect_keys({"interval", "fast_interval", "timeout", "max_rate", "cpu", "fast_cpu",
			   "loss_limit", "delay_limit", "enabled"});
	table.read("enabled", probes.enabled, &Value::boolean);
	table.read("interval", probes.interval, &Value::time, 1ms, 60min);
	table.read("fast_interval", probes.fast_interval, &Value::time, 100us, 1min);
	table.read("timeout", probes.timeout, &Value::time, 1ms, 10s);
	table.read("max_rate", probes.max_rate, &Value::number<unsigned>, 10, 200'000);
	table.read("cpu", probes.cpu, &Value::share, 0.0001, 1);
	table.read("fast_cpu", probes.fast_cpu, &Value::share, 0.0001, 1);
	table.read("loss_limit", probes.loss_limit, &Value::share, 0.001, 0.5);
	table.read("delay_limit", probes.delay_limit, &Value::time, 1us, 10s);
}

void read_hold_down(const Value &table, HoldDownSettings &hold_down)
{
	table.expect_keys({"flaps", "time", "max_time"});
	table.read("flaps", hold_down.flaps, &Value::number<unsigned>, 1, 1000);
	table.read("time", hold_down.time, &Value::time, 0s, 24h);
	hold_down.max_time = std::max(hold_down.max_time, hold_down.time);
	table.read("max_time", hold_down.max_time, &Value::time, hold_down.time, 24h);
}

std::string explain_read_error(int error)
{
	if (error == EFBIG)
		return fmt::format("larger than {}; use a route for each leaf, not for each peer",
				   format_size(max_config_size));
	return fmt::format(
		"{}; {}", std::strerror(error),
		error == EACCES ? "mrcd gives up root's right to read any file, so let root own it"
				: "name the configuration file with --config");
}

} // namespace

Config parse_config(std::string_view text, const std::string &file)
{
	const toml::table document = parse_document(text, file);
	const Value top{document, ""};
	Config config;

	// First, since a later version may have keys that this one does not know.
	if (const auto version = top.find("version"); version && !version->equals(format_version))
		version->fail("this mrcd reads only version 1; write version = 1, or upgrade mrcd");
	top.expect_keys({"version", "metrics", "probes", "hold_down", "device"});
	std::ignore = top.get("version", "1");

	config.metrics = parse_endpoint(default_listen);
	if (const auto table = top.find("metrics"))
		read_metrics(*table, config.metrics);
	if (const auto table = top.find("probes"))
		read_probes(*table, config.probes);
	if (const auto table = top.find("hold_down"))
		read_hold_down(*table, config.hold_down);

	// A truncated file must not be read as a request to remove every device.
	std::ignore = top.get("device", "[] to have none, or else a [[device]] table");
	for (const Value &table : top.list("device", max_devices))
		config.devices.push_back(read_device(table, config.devices));
	return config;
}

Config load_config(const std::string &file)
{
	try {
		return parse_config(read_all(open_file(file, O_RDONLY).get(), max_config_size),
				    file);
	} catch (const std::system_error &error) {
		throw ConfigError{
			printable(file + ": " + explain_read_error(error.code().value()))};
	}
}

} // namespace mrc::daemon
