// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/metrics.hpp"

#include <fmt/core.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

namespace mrc::daemon {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;
using Families = std::vector<MetricFamily>;

// By convention, the name of a counter ends in _total.
void add(Families &families, const std::string &name, const char *help, Labels labels, auto value)
{
	auto family = std::ranges::find(families, name, &MetricFamily::name);
	const auto type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;

	if (family == families.end())
		family = families.insert(family, {name, help, type, {}});

	// Two faults can have a suspect in common, and Prometheus refuses a series that comes
	// twice.
	if (std::ranges::count(family->metric, labels, &prometheus::ClientMetric::label) != 0)
		return;

	prometheus::ClientMetric &metric = family->metric.emplace_back();
	metric.label = std::move(labels);
	metric.counter.value = metric.gauge.value = static_cast<double>(value);
}

Labels with(Labels labels, const char *name, std::string_view value)
{
	labels.push_back({name, std::string{value}});
	return labels;
}

Labels labels_of(const DeviceReport &device, std::size_t plane)
{
	return {{"device", device.name}, {"plane", std::to_string(plane)}};
}

void add_health(Families &out, const Labels &labels, const PlaneReport &plane)
{
	for (std::size_t state = 0; state < plane_state_names.size(); state++)
		add(out, "mrc_plane_state", "Whether the plane is in this state.",
		    with(labels, "state", plane_state_names.at(state)),
		    state == static_cast<std::size_t>(plane.state));
	add(out, "mrc_plane_denied", "Whether a fault has had the whole plane denied.", labels,
	    plane.denied);
	add(out, "mrc_plane_probes_total", "Probes that mrcd sent.", labels, plane.probes.sent);
	add(out, "mrc_plane_probes_lost_total", "Probes that did not come back.", labels,
	    plane.probes.lost);
	add(out, "mrc_plane_paths_retired_total", "Paths that the kernel retired.", labels,
	    plane.paths_retired);
	if (plane.probes.rtt)
		add(out, "mrc_plane_probe_rtt_seconds", "The round trip of the latest probe.",
		    labels, std::chrono::duration<double>{*plane.probes.rtt}.count());
}

void add_traffic(Families &out, const Labels &labels, const netlink::Plane &plane)
{
	add(out, "mrc_plane_transmit_packets_total", "Packets sent.", labels, plane.tx_packets);
	add(out, "mrc_plane_transmit_bytes_total", "Bytes sent.", labels, plane.tx_bytes);
	add(out, "mrc_plane_transmit_drops_total", "Packets that could not be sent.", labels,
	    plane.tx_dropped);
	add(out, "mrc_plane_receive_packets_total", "Packets received.", labels, plane.rx_packets);
	add(out, "mrc_plane_receive_bytes_total", "Bytes received.", labels, plane.rx_bytes);
}

void add_faults(Families &out, const DeviceReport &device)
{
	const Labels labels{{"device", device.name}};

	add(out, "mrc_healthy", "Whether every plane is up, with nothing faulty or set aside.",
	    labels, device.is_healthy());
	add(out, "mrc_problems", "What is wrong, but is no fault of a link or switch.", labels,
	    device.problems.size());
	add(out, "mrc_faults", "Faults that are present or held down.", labels,
	    device.faults.size());
	add(out, "mrc_drains", "Elements that are drained.", labels, device.listed_drains.size());
	for (const DrainReport &drain : device.drains)
		add(out, "mrc_drain", "A drained element, and what probes make of it.",
		    with(with(labels_of(device, drain.plane), "element", drain.element), "state",
			 drain_state_names.at(static_cast<std::size_t>(drain.state))),
		    1);

	// A series for each suspect, so that a query can count the hosts that suspect an element.
	for (const FaultReport &fault : device.faults) {
		const auto symptom = static_cast<std::size_t>(fault.diagnosis.symptom);
		const Labels about = with(labels_of(device, fault.site.plane), "symptom",
					  fault.held > Time{} ? "held" : symptom_names.at(symptom));

		for (const std::string &suspect : fault.suspects) {
			const Labels named = with(about, "element", suspect);

			add(out, "mrc_fault_suspect",
			    "1 for the cause of a fault, or 0.5 for each of two candidates.", named,
			    1.0 / static_cast<double>(fault.suspects.size()));
			add(out, "mrc_fault_age_seconds",
			    "How long ago the fault was found, for each of its candidates.",
			    with(named, "fault", fault.subject()),
			    std::chrono::duration<double>{fault.age}.count());
		}
	}
}

std::string response(std::string_view status, std::string_view body)
{
	return fmt::format(
		"HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
		"Content-Length: {}\r\nAllow: GET\r\nConnection: close\r\n\r\n{}",
		status, body.size(), body);
}

} // namespace

std::string format_metrics(const std::vector<DeviceMetrics> &devices, bool last_reload_succeeded)
{
	Families out;

	add(out, "mrc_config_last_reload_successful", "Whether the file is what is running.", {},
	    last_reload_succeeded);
	for (const auto &[health, planes, counters] : devices) {
		for (std::size_t index = 0; index < health.planes.size(); index++)
			add_health(out, labels_of(health, index), health.planes[index]);
		for (const netlink::Plane &plane : planes)
			add_traffic(out, labels_of(health, plane.index.value_or(0)), plane);
		add_faults(out, health);
		for (const auto &[name, value] : counters)
			add(out, "mrc_events_total", "The kernel's counters, as in ip mrc stats.",
			    {{"device", health.name}, {"event", name}}, value);
	}
	return prometheus::TextSerializer{}.Serialize(out);
}

std::optional<std::string> http_reply(std::string_view request,
				      const std::function<std::string()> &metrics)
{
	if (request.find("\n\r\n") == std::string_view::npos &&
	    request.find("\n\n") == std::string_view::npos)
		return std::nullopt;
	if (!request.starts_with("GET "))
		return response("405 Method Not Allowed", "");
	if (!request.starts_with("GET /metrics ") && !request.starts_with("GET /metrics?"))
		return response("404 Not Found", "The metrics are at /metrics.\n");

	try {
		return response("200 OK", metrics());
	} catch (const std::runtime_error &error) {
		return response("503 Service Unavailable", error.what());
	}
}

} // namespace mrc::daemon
