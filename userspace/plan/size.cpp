// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "plan/size.hpp"

#include <fmt/core.h>

#include <functional>
#include <numeric>
#include <stdexcept>

namespace mrc::plan {
namespace {

constexpr unsigned min_radix = 4;
constexpr unsigned max_radix = 8192;
constexpr unsigned common_tiers = 3;

// The top tier faces down with all its ports, and the others with half.
std::uint64_t capacity(unsigned radix, unsigned tiers)
{
	return tiers == 1 ? radix : capacity(radix, tiers - 1) * (radix / 2);
}

std::uint64_t divide_up(std::uint64_t amount, std::uint64_t share)
{
	return (amount + share - 1) / share;
}

Design design_for(unsigned radix, unsigned planes, std::uint64_t hosts)
{
	unsigned tiers = 1;
	while (capacity(radix, tiers) < hosts)
		tiers++;

	const auto on_plane = (tiers - 1) * divide_up(hosts, radix / 2) + divide_up(hosts, radix);
	const unsigned uplinks = radix / 2;
	return {.planes = planes,
		.radix = radix,
		.tiers = tiers,
		.hosts = hosts,
		.switches = planes * on_plane,
		.optics = 2 * hosts * tiers,
		.hops = 2 * tiers - 1,
		.uplink_loss = tiers > 1 ? std::optional{1.0 / uplinks} : std::nullopt,
		.host_link_loss = 1.0 / planes};
}

Ratio reduced(std::uint64_t numerator, std::uint64_t denominator)
{
	const auto common = std::gcd(numerator, denominator);
	return {numerator / common, denominator / common};
}

Alternative compare(const Design &ours, const Design &other)
{
	return {other, reduced(ours.switches * other.hosts, other.switches * ours.hosts),
		reduced(ours.optics * other.hosts, other.optics * ours.hosts)};
}

std::string grouped(std::uint64_t number)
{
	if (number < 1000)
		return std::to_string(number);
	return fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string percent(std::optional<double> share)
{
	return share ? fmt::format("{:.1f}%", 100 * *share) : "-";
}

std::string row(const Sizing &sizing, const char *title,
		const std::function<std::string(const Design &)> &cell)
{
	auto text = fmt::format("{:<32}{:>12}", title, cell(sizing.design));
	for (const auto &other : sizing.single_plane)
		text += fmt::format("{:>12}", cell(other.design));
	return text + "\n";
}

} // namespace

double Ratio::value() const
{
	return static_cast<double>(numerator) / static_cast<double>(denominator);
}

std::string Ratio::text() const
{
	if (denominator == 1 || denominator > 16)
		return fmt::format("{:.2f} times", value());
	return fmt::format("{}/{} of", numerator, denominator);
}

Sizing size_fabric(unsigned radix, unsigned planes, std::optional<std::uint64_t> hosts)
{
	if (radix < min_radix || radix > max_radix)
		throw std::invalid_argument{fmt::format("a switch has {} to {} ports, not {}",
							min_radix, max_radix, radix)};
	model::Topology{.planes = planes}.validate();
	const auto count = hosts.value_or(capacity(radix, 2));
	if (count < 1 || count > max_hosts)
		throw std::invalid_argument{
			fmt::format("a fabric has 1 to {} hosts", grouped(max_hosts))};

	Sizing sizing{design_for(radix, planes, count), {}};
	const unsigned wide_radix = radix / planes;
	if (planes == 1 || wide_radix < min_radix)
		return sizing;

	if (const auto reach = capacity(wide_radix, common_tiers); reach < count)
		sizing.single_plane.push_back(
			compare(sizing.design, design_for(wide_radix, 1, reach)));
	sizing.single_plane.push_back(compare(sizing.design, design_for(wide_radix, 1, count)));
	return sizing;
}

std::string sizing_table(const Sizing &sizing)
{
	const auto counts = [&](const char *title, auto member) {
		return row(sizing, title, [&](const Design &one) { return grouped(one.*member); });
	};
	const auto shares = [&](const char *title, auto member) {
		return row(sizing, title, [&](const Design &one) { return percent(one.*member); });
	};

	auto text = counts("Planes", &Design::planes) +
		    counts("Ports on a switch", &Design::radix) + counts("Tiers", &Design::tiers) +
		    counts("Hosts", &Design::hosts) + counts("Switches", &Design::switches) +
		    counts("Optics", &Design::optics) +
		    counts("Hops on the longest path", &Design::hops) +
		    shares("Capacity lost to one uplink", &Design::uplink_loss) +
		    shares("Capacity lost to one host link", &Design::host_link_loss);
	if (!sizing.single_plane.empty())
		text += "\nFor each host, the planes take:\n";
	for (const auto &other : sizing.single_plane)
		text += fmt::format("  {} the switches and {} the optics of one {}-tier plane\n",
				    other.switches.text(), other.optics.text(), other.design.tiers);
	return text;
}

model::Topology fit_topology(const Shape &shape)
{
	const unsigned radix = shape.radix;
	if (!radix && !(shape.hosts && shape.leaves))
		throw std::invalid_argument{"give --radix, or else both --hosts and --leaves"};

	model::Topology topology{.hosts = shape.hosts, .planes = shape.planes};
	if (!shape.hosts)
		topology.hosts = (shape.leaves ? shape.leaves : radix) * (radix / 2);
	if (shape.leaves)
		topology.leaves = shape.leaves;
	else
		topology.leaves =
			topology.hosts <= radix ? 1 : divide_up(topology.hosts, radix / 2);
	topology.spines = shape.spines.value_or(topology.leaves > 1 ? topology.downlinks() : 0);

	if (radix && topology.leaves > radix)
		throw std::invalid_argument{fmt::format(
			"a spine has {} ports, not {}: two tiers of this radix hold {} hosts",
			radix, topology.leaves, grouped(capacity(radix, 2)))};
	if (radix && topology.downlinks() + topology.spines > radix)
		throw std::invalid_argument{
			fmt::format("a leaf has {} ports, too few for {} hosts and {} spines",
				    radix, topology.downlinks(), topology.spines)};
	return topology;
}

} // namespace mrc::plan
