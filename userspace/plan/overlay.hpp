// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the hosts' health reports say of a fabric's switches and links.

#pragma once

#include "plan/cabling.hpp"

#include <optional>
#include <set>

namespace mrc::plan {

// In the order in which they cover each other.
enum class Condition { sound, suspected, drained, faulty };

// A switch; or a link, with the end nearer the hosts first.
struct Part {
	model::Node node;
	std::optional<model::Node> peer{};

	[[nodiscard]] unsigned plane() const { return peer.value_or(node).plane; }

	auto operator<=>(const Part &) const = default;
};

struct Mark {
	Condition condition = Condition::sound;
	std::set<std::string> symptoms{};
	std::set<std::string> hosts{}; // that say so
};

class Overlay {
public:
	explicit Overlay(const model::Topology &topology);

	// Takes what "ip -j mrc health" has printed, on one host or on several in turn. Throws
	// std::invalid_argument.
	void add(const std::string &reports, const std::string &source = "-");

	[[nodiscard]] const std::map<Part, Mark> &marks() const { return marks_; }
	[[nodiscard]] Condition condition(const Part &part) const;
	[[nodiscard]] bool has_reported(const model::Node &host) const
	{
		return reported_.contains(host);
	}
	[[nodiscard]] std::size_t reports() const { return reported_.size(); }
	// Names in the reports that the plan lacks, and problems that belong to no part.
	[[nodiscard]] const std::set<std::string> &remarks() const { return remarks_; }
	[[nodiscard]] std::string name(const Part &part) const;

private:
	class Reader;

	[[nodiscard]] std::optional<model::Node> find(const std::string &name) const;

	const model::Topology &topology_;
	std::map<model::Site::Place, model::Node> hosts_; // for reports that give an address
	std::map<std::string, model::Node> nodes_;	  // by folded name
	std::map<Part, Mark> marks_;
	std::set<model::Node> reported_;
	std::set<std::string> remarks_;
};

// An SVG picture. A large fabric has a cell for each switch, and no lines.
[[nodiscard]] std::string draw(const model::Topology &topology, const Overlay &overlay);

} // namespace mrc::plan
