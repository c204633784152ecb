// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/daemon/replies.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace mrc::daemon {
namespace {

using nlohmann::json;

double rounded(double loss)
{
	constexpr double steps = 10000;

	return std::round(loss * steps) / steps;
}

json plane_json(std::size_t index, const PlaneReport &plane)
{
	json object;

	object["plane"] = index;
	object["link"] = plane.interface;
	object["state"] = plane_state_names.at(static_cast<std::size_t>(plane.state));
	object["denied"] = plane.denied;
	object["carrier"] = plane.carrier;
	if (plane.probes.rtt)
		object["rtt_ns"] = plane.probes.rtt->count();
	object["loss"] = rounded(plane.probes.recent_loss);
	object["probes_sent"] = plane.probes.sent;
	object["probes_lost"] = plane.probes.lost;
	object["paths_retired"] = plane.paths_retired;
	return object;
}

json fault_json(const FaultReport &fault)
{
	json object;

	object["plane"] = fault.site.plane;
	object["symptom"] = symptom_names.at(static_cast<std::size_t>(fault.diagnosis.symptom));
	object["suspects"] = fault.suspects;
	object["ambiguous"] = fault.suspects.size() > 1;
	if (!fault.ports.empty())
		object["ports"] = fault.ports;
	if (fault.site.host)
		object["peer"] = fault.site.host->text();
	object["denied"] = fault.denied;
	object["held_ns"] = fault.held.count();
	object["age_ns"] = fault.age.count();
	object["since"] =
		std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() - fault.age);
	object["loss"] = rounded(fault.diagnosis.loss);
	if (fault.diagnosis.symptom == Symptom::length)
		object["size"] = fault.diagnosis.size;
	if (fault.diagnosis.symptom == Symptom::traffic_class)
		object["dscp"] = fault.diagnosis.dscp;
	if (fault.diagnosis.symptom == Symptom::delay)
		object["delay_ns"] = fault.diagnosis.delay.count();
	object["text"] = fault.text;
	return object;
}

json drain_json(const DrainReport &drain)
{
	return {{"element", drain.element},
		{"plane", drain.plane},
		{"state", drain_state_names.at(static_cast<std::size_t>(drain.state))},
		{"text", drain.text}};
}

json switches_json(const model::SwitchNames &names)
{
	return {{"pattern", names.pattern}, {"listed", names.listed}};
}

// An error may quote bytes of the file that are not UTF-8.
std::string text_of(const json &object)
{
	return object.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

} // namespace

std::string health_reply(const std::vector<DeviceReport> &devices)
{
	json reply;

	reply["devices"] = json::array();
	for (const DeviceReport &device : devices) {
		json &object = reply["devices"].emplace_back();

		object["dev"] = device.name;
		if (!device.host.empty())
			object["host"] = device.host;
		object["healthy"] = device.is_healthy();
		object["planes"] = json::array();
		for (std::size_t index = 0; index < device.planes.size(); index++)
			object["planes"].push_back(plane_json(index, device.planes[index]));
		object["faults"] = json::array();
		for (const FaultReport &fault : device.faults)
			object["faults"].push_back(fault_json(fault));
		object["drains"] = device.listed_drains;
		object["drained"] = json::array();
		for (const DrainReport &drain : device.drains)
			object["drained"].push_back(drain_json(drain));
		object["problems"] = device.problems;
	}
	return text_of(reply);
}

std::string names_reply(const Config &config, const std::string &host)
{
	json reply;

	reply["devices"] = json::array();
	for (const DeviceConfig &device : config.devices) {
		if (!device.topology)
			continue;

		const model::Names &names = device.topology->names;
		reply["devices"].push_back({{"dev", device.name},
					    {"host", device.topology->host},
					    {"leaves", switches_json(names.leaves)},
					    {"spines", switches_json(names.spines)}});
		if (const auto address = host.empty() ? std::nullopt : names.find_host(host))
			reply["address"] = address->text();
	}
	return text_of(reply);
}

std::string status_reply(const std::optional<std::string> &error)
{
	json reply = json::object();

	if (error)
		reply["error"] = *error;
	return text_of(reply);
}

std::optional<std::string> error_in(const std::string &reply)
{
	const json object = json::parse(reply);

	if (!object.contains("error"))
		return std::nullopt;
	return object["error"].get<std::string>();
}

} // namespace mrc::daemon
