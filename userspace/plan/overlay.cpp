// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "plan/overlay.hpp"

#include "model/names.hpp"
#include "model/sid_layout.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

namespace mrc::plan {

using model::Node;
using nlohmann::json;

// Reads one device's report.
class Overlay::Reader {
public:
	Reader(Overlay &overlay, const json &device)
		: overlay_{overlay}, device_{device},
		  name_{device.value("host", device.value("dev", ""))}, host_{overlay.find(name_)}
	{
	}

	void read()
	{
		std::set<unsigned> explained;

		if (host_)
			overlay_.reported_.insert(*host_);
		else
			overlay_.remarks_.insert("the plan has no host " + name_);
		for (const json &fault : device_.at("faults")) {
			explained.insert(fault.at("plane").get<unsigned>());
			for (const json &suspect : fault.at("suspects"))
				mark(suspect,
				     fault.at("suspects").size() > 1 ? Condition::suspected
								     : Condition::faulty,
				     fault.at("symptom"));
		}
		for (const json &drain : device_.at("drains"))
			mark(drain, Condition::drained, "");
		for (const json &drain : device_.value("drained", json::array()))
			mark(drain.at("element"), Condition::drained, "");
		for (const json &plane : device_.at("planes"))
			if (const std::string state = plane.at("state");
			    (state == "absent" || state == "down") &&
			    !explained.contains(plane.at("plane")))
				mark("plane " + plane.at("plane").dump(), Condition::faulty,
				     "plane " + state);
		for (const json &problem : device_.value("problems", json::array()))
			overlay_.remarks_.insert(name_ + ": " + problem.get<std::string>());
	}

private:
	// A plane stands for the reporting host's link to it.
	[[nodiscard]] std::optional<Part> find_part(const std::string &element) const
	{
		std::istringstream words{element};
		std::string kind;
		std::string first;
		std::string second;

		words >> kind >> first >> second;
		if (kind == "plane" && host_)
			for (const auto &port : overlay_.topology_.ports(*host_))
				if (std::to_string(port.plane) == first)
					return Part{port.node, port.peer};

		const auto one = overlay_.find(first);
		const auto other = overlay_.find(second);
		if (kind == "switch" && one)
			return Part{*one};
		if (kind == "link" && one && other &&
		    std::ranges::count(overlay_.topology_.ports(*one), *other,
				       &model::Port::peer) != 0)
			return Part{std::min(*one, *other), std::max(*one, *other)};
		return std::nullopt;
	}

	void mark(const std::string &element, Condition condition, const std::string &symptom)
	{
		const auto part = find_part(element);

		if (!part) {
			overlay_.remarks_.insert(name_ + " names " + element +
						 ", which the plan lacks");
			return;
		}

		Mark &mark = overlay_.marks_[*part];
		mark.condition = std::max(mark.condition, condition);
		mark.hosts.insert(name_);
		if (!symptom.empty())
			mark.symptoms.insert(symptom);
	}

	Overlay &overlay_;
	const json &device_;
	std::string name_;
	std::optional<Node> host_;
};

Overlay::Overlay(const model::Topology &topology) : topology_{topology}
{
	for (unsigned host = 0; host < topology.hosts; host++)
		hosts_[{topology.leaf_of(host), topology.downlink_of(host)}] = Node::host(host);
	for (const Node &node : topology.nodes())
		nodes_[model::folded(topology.name(node))] = node;
	// A host without the file of names calls another leaf by its number.
	for (const Node &node : topology.nodes())
		if (!node.is_host())
			nodes_.try_emplace(node.name(), node);
}

std::optional<Node> Overlay::find(const std::string &name) const
{
	if (name.find(':') != std::string::npos) {
		const Address address = Address::parse(name);
		const auto host = hosts_.find(
			{address.get(model::address_leaf), address.get(model::address_downlink)});

		return host == hosts_.end() ? std::nullopt : std::optional{host->second};
	}

	const auto found = nodes_.find(model::folded(name));
	return found == nodes_.end() ? std::nullopt : std::optional{found->second};
}

void Overlay::add(const std::string &reports, const std::string &source)
try {
	std::istringstream stream{reports};

	if ((stream >> std::ws).eof())
		remarks_.insert(source + " is empty; was mrcd running on that host?");
	for (json devices; !(stream >> std::ws).eof();) {
		stream >> devices;
		for (const json &device : devices)
			Reader{*this, device}.read();
	}
} catch (const json::exception &error) {
	throw std::invalid_argument{std::string{"this is not what \"ip -j mrc health\" prints: "} +
				    error.what()};
}

Condition Overlay::condition(const Part &part) const
{
	const auto found = marks_.find(part);

	return found == marks_.end() ? Condition::sound : found->second.condition;
}

std::string Overlay::name(const Part &part) const
{
	if (!part.peer)
		return "switch " + topology_.name(part.node);
	return "link " + topology_.name(part.node) + " " + topology_.name(*part.peer);
}

} // namespace mrc::plan
