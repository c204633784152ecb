// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Draws a fabric as SVG. What is not sound differs in its line as well as in its colour, and is
// listed in words below the picture.

#include "plan/overlay.hpp"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

namespace mrc::plan {
namespace {

using model::Node;
using model::Role;

// The most that is drawn cable by cable.
constexpr unsigned max_switches = 8;
constexpr unsigned max_hosts = 16;
constexpr std::size_t max_listed = 40;
constexpr unsigned cells_in_a_row = 64;

constexpr int margin = 16;
constexpr int line_height = 18;
constexpr int letter_width = 7;
constexpr int box_height = 22;
constexpr int tier_height = 64;
constexpr int cell = 14;

struct Style {
	const char *name;
	const char *stroke;
	const char *fill;
	const char *dashes;
	int width;
};

// Indexed by Condition.
constexpr auto styles = std::to_array<Style>({{"sound", "#9aa3ad", "#eef1f4", "none", 1},
					      {"suspected", "#b86e00", "#ffe2ad", "2 3", 3},
					      {"drained", "#1769c2", "#c9e2ff", "8 4", 3},
					      {"faulty", "#cf1f2b", "#ffb9bd", "none", 4}});

const Style &style_of(Condition condition)
{
	return styles.at(static_cast<std::size_t>(condition));
}

struct Point {
	int x = 0;
	int y = 0;
};

class Picture {
public:
	Picture(const model::Topology &topology, const Overlay &overlay)
		: topology_{topology}, overlay_{overlay}, svg_{document_.append_child("svg")},
		  background_{svg_.append_child("rect")}
	{
		for (const Node &node : topology.nodes())
			tiers_[{node.role, node.plane}].push_back(node);
	}

	void add_title();
	void add_cables();
	void add_cells();
	void add_findings();
	[[nodiscard]] std::string finish();

private:
	void add_text(Point at, const std::string &text, bool centred = false);
	pugi::xml_node add_shape(const char *kind, Condition condition, const std::string &title);
	void add_box(Point corner, Point size, Condition condition, const std::string &title);
	void add_line(Point from, Point to, Condition condition, const std::string &title);
	void add_plane(unsigned plane, Point corner, int width, int box_width);
	void add_cell_rows(Role role, unsigned plane,
			   const std::map<Node, std::vector<Part>> &troubles);

	const model::Topology &topology_;
	const Overlay &overlay_;
	std::map<std::pair<Role, unsigned>, std::vector<Node>> tiers_;
	pugi::xml_document document_;
	pugi::xml_node svg_;
	pugi::xml_node background_;
	int width_ = 0;
	int y_ = margin;
};

// XML has no way to write most control characters.
std::string without_controls(std::string text)
{
	std::ranges::replace_if(
		text, [](unsigned char letter) { return letter < ' ' && letter != '\n'; }, '?');
	return text;
}

void set(pugi::xml_node element, std::initializer_list<std::pair<const char *, int>> attributes)
{
	for (const auto &[name, value] : attributes)
		element.append_attribute(name) = value;
}

void Picture::add_text(Point at, const std::string &text, bool centred)
{
	auto element = svg_.append_child("text");

	set(element, {{"x", at.x}, {"y", at.y + 4}});
	element.text() = without_controls(text).c_str();
	if (centred)
		element.append_attribute("text-anchor") = "middle";
	else
		width_ = std::max(width_, at.x + letter_width * static_cast<int>(text.size()));
}

pugi::xml_node Picture::add_shape(const char *kind, Condition condition, const std::string &title)
{
	const Style &style = style_of(condition);
	auto shape = svg_.append_child(kind);

	shape.append_attribute("class") = style.name;
	shape.append_attribute("stroke") = style.stroke;
	shape.append_attribute("stroke-width") = style.width;
	if (condition != Condition::sound)
		shape.append_attribute("stroke-dasharray") = style.dashes;
	shape.append_child("title").text() = title.c_str();
	return shape;
}

void Picture::add_box(Point corner, Point size, Condition condition, const std::string &title)
{
	auto box = add_shape("rect", condition, title);

	set(box,
	    {{"x", corner.x}, {"y", corner.y}, {"width", size.x}, {"height", size.y}, {"rx", 3}});
	box.append_attribute("fill") = style_of(condition).fill;
	width_ = std::max(width_, corner.x + size.x);
}

void Picture::add_line(Point from, Point to, Condition condition, const std::string &title)
{
	set(add_shape("line", condition, title),
	    {{"x1", from.x}, {"y1", from.y}, {"x2", to.x}, {"y2", to.y}});
}

void Picture::add_title()
{
	add_text({margin, y_},
		 fmt::format(
			 "hosts {} ({} reporting), planes {}; on each plane: leaves {}, spines {}",
			 topology_.hosts, overlay_.reports(), topology_.planes,
			 tiers_[{Role::leaf, 0}].size(), topology_.spines));
	y_ += 2 * line_height;
}

void Picture::add_plane(unsigned plane, Point corner, int width, int box_width)
{
	std::map<Node, Point> centres;
	std::multimap<Condition, Part> links; // the worst come last, and so lie on top
	int y = corner.y + line_height + box_height / 2;

	add_text(corner, fmt::format("plane {}", plane));
	for (const Role role : {Role::spine, Role::leaf, Role::host}) {
		const auto &nodes = tiers_[{role, role == Role::host ? 0 : plane}];
		const int count = static_cast<int>(nodes.size());

		for (int i = 0; i < count; i++)
			centres[nodes[i]] = {corner.x + width * (2 * i + 1) / (2 * count), y};
		y += nodes.empty() ? 0 : tier_height;
	}
	for (const Node &leaf : tiers_[{Role::leaf, plane}]) {
		for (const auto &port : topology_.ports(leaf)) {
			const Part link{std::min(leaf, port.peer), std::max(leaf, port.peer)};

			links.emplace(overlay_.condition(link), link);
		}
	}

	for (const auto &[condition, link] : links) {
		const Point low = centres[link.node];
		const Point high = centres[link.peer.value_or(link.node)];

		add_line({low.x, low.y - box_height / 2}, {high.x, high.y + box_height / 2},
			 condition, overlay_.name(link));
	}
	for (const auto &[node, centre] : centres) {
		const std::string name = topology_.name(node);
		const bool is_silent = node.is_host() && !overlay_.has_reported(node);

		add_box({centre.x - box_width / 2, centre.y - box_height / 2},
			{box_width, box_height}, overlay_.condition({node}),
			is_silent ? name + ": no report" : name);
		if (is_silent)
			svg_.last_child().attribute("fill") = "white";
		add_text(centre, name, true);
	}
}

void Picture::add_cables()
{
	constexpr int page_width = 1000;
	std::size_t longest_name = 0;
	std::size_t longest_tier = 0;

	for (const auto &[tier, nodes] : tiers_) {
		longest_tier = std::max(longest_tier, nodes.size());
		for (const Node &node : nodes)
			longest_name = std::max(longest_name, topology_.name(node).size());
	}

	const int box_width = letter_width * static_cast<int>(longest_name) + 12;
	const int width = (box_width + 10) * static_cast<int>(longest_tier);
	const int height = (topology_.spines ? 2 : 1) * tier_height + box_height + 3 * line_height;
	const int columns = std::max(1, page_width / (width + 2 * margin));
	const int planes = static_cast<int>(topology_.planes);

	for (int plane = 0; plane < planes; plane++)
		add_plane(plane,
			  {margin + plane % columns * (width + 2 * margin),
			   y_ + plane / columns * height},
			  width, box_width);
	y_ += (planes + columns - 1) / columns * height;
}

void Picture::add_cell_rows(Role role, unsigned plane,
			    const std::map<Node, std::vector<Part>> &troubles)
{
	constexpr int label_width = 120;
	const auto &nodes = tiers_[{role, plane}];

	if (nodes.empty())
		return;
	add_text({margin, y_ + cell / 2},
		 fmt::format("plane {} {}", plane, role == Role::leaf ? "leaves" : "spines"));
	for (std::size_t i = 0; i < nodes.size(); i++) {
		std::string title = topology_.name(nodes[i]);
		Condition worst = Condition::sound;

		for (const Part &part :
		     troubles.contains(nodes[i]) ? troubles.at(nodes[i]) : std::vector<Part>{}) {
			worst = std::max(worst, overlay_.condition(part));
			title += fmt::format("\n{}: {}", overlay_.name(part),
					     style_of(overlay_.condition(part)).name);
		}
		y_ += i != 0 && i % cells_in_a_row == 0 ? cell : 0;
		add_box({margin + label_width + cell * static_cast<int>(i % cells_in_a_row), y_},
			{cell - 3, cell - 3}, worst, title);
	}
	y_ += cell + 4;
}

// A leaf's cell stands for the leaf and all of its links.
void Picture::add_cells()
{
	std::map<Node, std::vector<Part>> troubles;

	for (const auto &[part, mark] : overlay_.marks())
		troubles[part.node.is_host() ? part.peer.value_or(part.node) : part.node].push_back(
			part);
	for (unsigned plane = 0; plane < topology_.planes; plane++) {
		add_cell_rows(Role::spine, plane, troubles);
		add_cell_rows(Role::leaf, plane, troubles);
		y_ += cell / 2;
	}
	y_ += line_height;
}

void Picture::add_findings()
{
	constexpr int sample_width = 32;
	std::vector<std::pair<Part, Mark>> marks{overlay_.marks().begin(), overlay_.marks().end()};
	std::size_t listed = 0;

	std::ranges::stable_sort(marks, std::greater{}, [](const auto &entry) {
		return std::pair{entry.second.condition, entry.second.hosts.size()};
	});
	for (const auto &[part, mark] : marks) {
		if (listed++ >= max_listed)
			continue;
		add_line({margin, y_}, {margin + sample_width, y_}, mark.condition,
			 style_of(mark.condition).name);
		add_text({margin + sample_width + 8, y_},
			 fmt::format("{}: {}{}{}; reported by {}{}", overlay_.name(part),
				     style_of(mark.condition).name,
				     mark.symptoms.empty() ? "" : ", ",
				     fmt::join(mark.symptoms, ", "), *mark.hosts.begin(),
				     mark.hosts.size() > 1
					     ? fmt::format(" and {} more", mark.hosts.size() - 1)
					     : ""));
		y_ += line_height;
	}
	for (const std::string &remark : overlay_.remarks()) {
		if (listed++ >= max_listed)
			continue;
		add_text({margin, y_}, remark);
		y_ += line_height;
	}
	if (listed > max_listed) {
		add_text({margin, y_}, fmt::format("and {} more", listed - max_listed));
		y_ += line_height;
	}
}

std::string Picture::finish()
{
	std::ostringstream text;

	svg_.append_attribute("xmlns") = "http://www.w3.org/2000/svg";
	svg_.append_attribute("viewBox") = fmt::format("0 0 {} {}", width_ + margin, y_).c_str();
	svg_.append_attribute("font-family") = "sans-serif";
	set(svg_, {{"width", width_ + margin}, {"height", y_}, {"font-size", 12}});
	set(background_, {{"width", width_ + margin}, {"height", y_}});
	background_.append_attribute("fill") = "white";
	document_.save(text, " ");
	return text.str();
}

} // namespace

std::string draw(const model::Topology &topology, const Overlay &overlay)
{
	Picture picture{topology, overlay};

	picture.add_title();
	if (topology.hosts <= max_hosts &&
	    std::max(topology.leaves, topology.spines) <= max_switches)
		picture.add_cables();
	else
		picture.add_cells();
	picture.add_findings();
	return picture.finish();
}

} // namespace mrc::plan
