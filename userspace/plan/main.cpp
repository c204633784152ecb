// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// mrc-plan: its command line.

#include "common/file.hpp"
#include "model/names.hpp"
#include "model/options.hpp"
#include "plan/output.hpp"
#include "plan/overlay.hpp"
#include "plan/remembered.hpp"

namespace mrc::plan {
namespace {

namespace fs = std::filesystem;
using namespace options;

struct Options {
	Shape shape;
	bool json = false;
	std::string folder;
	model::Fabric fabric;
	std::vector<std::string> only;
	std::string cabling;
	bool update = false;
	std::vector<std::string> reports;
};

Address parse_network(const std::string &text)
{
	const auto prefix = Prefix::parse(text);
	if (prefix.length != 32)
		throw std::invalid_argument{text + " is not an IPv6 /32"};
	return prefix.address;
}

void add_size_options(CLI::App &app, Options &options)
{
	auto &shape = options.shape;

	add(app, "--radix", shape.radix, number(0), "Ports on a switch, at one plane's rate")
		->required();
	add(app, "--planes", shape.planes, number(1, MRC_PLANES_MAX), "Planes (8)");
	add(app, "--hosts", shape.hosts, number(1, max_hosts), "Hosts (as many as two tiers hold)");
	add_switch(app, "--json", "Print JSON", options.json);
}

void add_address_options(CLI::App &app, model::Fabric &fabric)
{
	const Kind<Address> network{"PREFIX/32", parse_network};
	auto &sids = fabric.sids;

	add_address_plan_option(app, sids);
	add(app, "--block", sids.block, network, "Of the uSIDs (5f00::/32; for ua fc00::/32)");
	add(app, "--host-network", fabric.host_network, network,
	    "Of the fabric addresses (fd00::/32)");
	add(app, "--link-network", fabric.link_network, network,
	    "Of the ports' own addresses (fd01::/32)");
	add(app, "--plane-bits", sids.plane_bits, number(0), "Width of the plane field (3)");
	add(app, "--index-bits", sids.index_bits, number(0), "Width of a uN uSID's index (10)");
	add(app, "--leaf-role", sids.leaf_role, number(0), "Top bits of a leaf's uN uSID (1)");
	add(app, "--spine-role", sids.spine_role, number(0), "Of a spine's (2)");
	add(app, "--downlink-role", sids.downlink_role, number(0), "Of a host port's (3)");
}

void add_write_options(CLI::App &app, Options &options)
{
	auto &shape = options.shape;

	app.add_option("folder", options.folder, "Where to write; new or empty, but for --update")
		->required();
	add_switch(app, "--update", "Grow the plan in the folder, and print which files change",
		   options.update);
	add(app, "--radix", shape.radix, number(4),
	    "Ports on a switch; gives the next numbers their defaults");
	add(app, "--hosts", shape.hosts, number(1, max_hosts),
	    "Hosts, spread in turn over the leaves");
	add(app, "--leaves", shape.leaves, number(1),
	    "Leaves on each plane, with those still to come");
	add(app, "--spines", shape.spines, number(0), "Spines on each plane");
	add(app, "--planes", shape.planes, number(1, MRC_PLANES_MAX), "Planes (8)");
	app.add_option("--cabling", options.cabling,
		       "Plan from this list: plane,node,port,peer,peer_port")
		->type_name("CSV")
		->excludes("--radix", "--hosts", "--spines", "--planes");
	app.add_option("--only", options.only, "Write just this host's or switch's files")
		->type_name("NODE")
		->allow_extra_args(false);
	add_link_options(app, options.fabric);
	add_encap_option(app, options.fabric);
	add_address_options(app, options.fabric);
}

void run_size(const Shape &shape, bool json)
{
	const auto sizing = size_fabric(shape.radix, shape.planes,
					shape.hosts ? std::optional{shape.hosts} : std::nullopt);
	fmt::print("{}", json ? sizing_json(sizing) : sizing_table(sizing));
}

Numbering numbering_in(const fs::path &folder)
{
	return fs::exists(names_file_in(folder)) ? load_numbering(names_file_in(folder))
						 : Numbering{};
}

// What shapes the plan, as against where it goes.
Arguments arguments_of(const CLI::App &write)
{
	Arguments arguments;

	for (const CLI::Option *option : write.get_options())
		if (const auto name = option->get_name(); option->count() != 0 &&
							  name.starts_with("--") &&
							  name != "--update" && name != "--only")
			arguments[name] = option->results().back();
	if (arguments.contains("--cabling"))
		arguments["--cabling"] = fs::absolute(arguments["--cabling"]).lexically_normal();
	return arguments;
}

// The command line, with the earlier plan's options where it has none.
std::vector<std::string> with_remembered(std::vector<std::string> words, CLI::App &write,
					 const fs::path &folder)
{
	CLI::Option *cabling = write.get_option("--cabling");
	const auto is_overruled = [&](const CLI::Option &option) {
		return option.count() != 0 ||
		       (cabling->count() != 0 && option.get_excludes().contains(cabling));
	};

	for (const auto &[name, value] : load_remembered(folder / options_file))
		if (!is_overruled(*write.get_option(name)))
			words.insert(words.begin() + 1, {name, value});
	return words;
}

void report_moves(const model::Fabric &fabric, const Numbering &earlier)
{
	const auto &topology = fabric.topology;

	for (unsigned host = 0; host < topology.hosts; host++) {
		const std::string name = topology.name(model::Node::host(host));
		const auto known = earlier.hosts.find(model::folded(name));

		if (known != earlier.hosts.end() &&
		    known->second !=
			    model::Site::Place{topology.leaf_of(host), topology.downlink_of(host)})
			fmt::print("moved: {} now has the address {}\n", name,
				   fabric.host_address(host).address.text());
	}
}

model::Topology choose_topology(const Options &options, const Numbering &earlier)
{
	model::Topology topology = options.cabling.empty() ? fit_topology(options.shape)
							   : load_cabling(options.cabling, earlier);

	if (options.shape.leaves && options.shape.leaves < topology.leaves)
		throw std::invalid_argument{
			fmt::format("--leaves is {}, but the cabling list needs {}",
				    options.shape.leaves, topology.leaves)};
	topology.leaves = std::max(topology.leaves, options.shape.leaves);
	return topology;
}

void run_draw(const Options &options)
{
	const fs::path plan = options.folder;
	const Numbering numbering = fs::is_directory(plan) ? numbering_in(plan) : Numbering{};
	const auto topology =
		load_cabling(fs::is_directory(plan) ? plan / cabling_file : plan, numbering);
	Overlay overlay{topology};

	for (const auto &file : options.reports) {
		try {
			overlay.add(file == "-" ? read_all(STDIN_FILENO, SIZE_MAX)
						: read_file(file),
				    file);
		} catch (const std::invalid_argument &error) {
			throw std::invalid_argument{file + ": " + error.what()};
		}
	}
	fmt::print("{}", draw(topology, overlay));
}

void run_write(Options &options, const Arguments &arguments)
{
	const Numbering earlier = options.update ? numbering_in(options.folder) : Numbering{};
	const auto &topology = options.fabric.topology = choose_topology(options, earlier);
	Destination destination{
		options.folder, {}, options.update, options.cabling, remembered_text(arguments)};

	options.fabric.validate();
	for (const auto &name : options.only)
		destination.only.push_back(topology.find(name));

	const Written written = write_plan(options.fabric, destination);
	for (const auto &file : options.update ? written.changed : std::vector<fs::path>{})
		fmt::print("changed: {}\n", file.string());
	for (const auto &file : written.left_over)
		fmt::print("no longer in the plan: {}\n", file.string());
	report_moves(options.fabric, earlier);
	fmt::print("hosts {}, planes {}; on each plane: leaves {}, spines {}\n", topology.hosts,
		   topology.planes, topology.leaves, topology.spines);
}

int run(const std::vector<std::string> &words)
{
	CLI::App app{"Sizes a multi-plane SRv6 fabric, writes its configuration, and draws it.",
		     "mrc-plan"};
	app.require_subcommand(1);
	auto *size = app.add_subcommand("size", "Count what a fabric takes, beside a single plane");
	auto *write = app.add_subcommand("write", "Write the files of its hosts and switches");
	auto *draw =
		app.add_subcommand("draw", "Print it as SVG, with the hosts' health laid over it");
	Options options;
	// CLI11 takes the words last first.
	const auto parse = [&](const std::vector<std::string> &some) {
		app.parse(std::vector(some.rbegin(), some.rend()));
	};

	draw->add_option("plan", options.folder, "The folder of a plan, or a cabling list")
		->required();
	draw->add_option("health", options.reports,
			 "Files from \"ip -j mrc health\", or - for standard input");
	add_size_options(*size, options);
	add_write_options(*write, options);
	try {
		parse(words);
		if (options.update) {
			const auto all = with_remembered(words, *write, options.folder);

			options = {};
			parse(all);
		}
	} catch (const CLI::ParseError &error) {
		return app.exit(error) ? exit_usage : 0;
	}

	if (size->parsed())
		run_size(options.shape, options.json);
	else if (draw->parsed())
		run_draw(options);
	else
		run_write(options, arguments_of(*write));
	return 0;
}

} // namespace
} // namespace mrc::plan

int main(int argc, char **argv)
{
	return mrc::options::report_errors("mrc-plan", [&] {
		return mrc::plan::run({argv + 1, argv + argc});
	});
}
