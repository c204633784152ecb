// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "plan/output.hpp"

#include "common/file.hpp"
#include "model/host_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <set>

namespace mrc::plan {
namespace {

namespace fs = std::filesystem;

// Leaves alone each file that is right already, and keeps track of the others.
class Folder {
public:
	explicit Folder(fs::path top) : top_{std::move(top)} {}

	void put(const fs::path &name, const std::string &text)
	{
		const fs::path file = top_ / name;

		planned_.insert(file);
		if (fs::exists(file) && read_all(open_file(file, O_RDONLY).get(), SIZE_MAX) == text)
			return;
		fs::create_directories(file.parent_path());
		write_file(file, text);
		changed_.push_back(name);
	}

	[[nodiscard]] const std::vector<fs::path> &changed() const { return changed_; }

	[[nodiscard]] std::vector<fs::path> left_over() const
	{
		std::set<fs::path> names;

		for (const char *part : {"hosts", "switches", "sonic", "frr"})
			if (fs::exists(top_ / part))
				for (const auto &entry :
				     fs::recursive_directory_iterator{top_ / part})
					if (!entry.is_directory() &&
					    !planned_.contains(entry.path()))
						names.insert(entry.path().lexically_relative(top_));
		return {names.begin(), names.end()};
	}

private:
	fs::path top_;
	std::set<fs::path> planned_;
	std::vector<fs::path> changed_;
};

void write_node(const model::Fabric &fabric, const model::Node &node, Folder &folder)
{
	const std::string name = fabric.topology.name(node);

	if (node.is_host()) {
		folder.put("hosts/" + name + ".ip", ip_batch(fabric, node));
		folder.put("hosts/" + name + ".toml", model::host_toml(fabric, node.index));
		folder.put("hosts/" + name + ".mrc", model::host_batch(fabric, node.index));
	} else {
		folder.put("switches/" + name + ".ip", ip_batch(fabric, node));
		folder.put("switches/" + name + ".json", switch_json(fabric, node));
		folder.put("sonic/" + name + "/config_db.json", sonic_config(fabric, node));
		folder.put("frr/" + name + ".conf", frr_config(fabric, node));
	}
}

std::string cabling_list(const model::Topology &topology)
{
	std::string text = "plane,node,port,peer,peer_port\n";

	for (const auto &cable : topology.cables())
		text += fmt::format("{},{},{},{},{}\n", cable.plane, topology.name(cable.node),
				    topology.interface(cable), topology.name(cable.peer),
				    topology.interface(cable.opposite()));
	return text;
}

} // namespace

fs::path names_file_in(const fs::path &folder)
{
	return folder / "hosts" / model::names_file;
}

Written write_plan(const model::Fabric &fabric, const Destination &destination)
{
	const auto &[top, only, update, source, options] = destination;
	const bool is_used = fs::exists(top) && !(fs::is_directory(top) && fs::is_empty(top));

	if (top.empty())
		throw std::invalid_argument{"the folder's name is empty"};
	if (is_used && !update)
		throw std::runtime_error{top.string() +
					 " exists and is not an empty folder; to grow "
					 "the plan in it, give --update"};
	if (is_used && !fs::exists(top / "hosts") && !fs::exists(top / cabling_file))
		throw std::runtime_error{top.string() + " holds no plan"};

	Folder folder{top};
	for (const auto &node : only.empty() ? fabric.topology.nodes() : only)
		write_node(fabric, node, folder);
	// Under a cabling list, no other file records which addresses have been given out.
	if (only.empty() || fabric.topology.site)
		folder.put(names_file_in({}), model::fabric_names(fabric));
	if (only.empty() || update || fabric.topology.site)
		folder.put(options_file, options);
	if (!only.empty())
		return {folder.changed(), {}};

	// The site's own list may have columns and notes that this one would lose.
	if (std::error_code absent; !fs::equivalent(source, top / cabling_file, absent))
		folder.put(cabling_file, cabling_list(fabric.topology));
	return {folder.changed(), folder.left_over()};
}

} // namespace mrc::plan
