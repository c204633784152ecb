// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "plan/cabling.hpp"

#include "common/file.hpp"
#include "common/units.hpp"
#include "model/names.hpp"
#include "model/sid_layout.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <set>

namespace mrc::plan {
namespace {

using model::folded;
using model::Role;

constexpr std::size_t max_list_size = 1 << 30;

// A host or a switch, as the list has it.
struct Box {
	struct Socket {
		const Cable *cable;
		std::string port;
		Box *peer;
		bool is_near; // the box is in the column "node"
	};

	std::string name; // as it is first spelt
	std::vector<Socket> sockets{};
	std::optional<Role> role{};
	unsigned plane = 0;
	std::optional<unsigned> index{};

	[[nodiscard]] std::size_t row() const { return sockets.front().cable->row; }
	[[nodiscard]] bool is(Role wanted) const { return role == wanted; }
	[[nodiscard]] bool is_ever_near() const
	{
		return std::ranges::any_of(sockets, &Socket::is_near);
	}

	[[nodiscard]] model::Node node() const
	{
		return {role.value_or(Role::host), is(Role::host) ? 0 : plane, index.value_or(0)};
	}

	[[nodiscard]] const Socket *socket_on(unsigned wanted) const
	{
		const auto found = std::ranges::find(
			sockets, wanted, [](const Socket &each) { return each.cable->plane; });
		return found == sockets.end() ? nullptr : &*found;
	}
};

// Hands out the numbers that an earlier plan gave, and then the lowest that are free.
class Numbers {
public:
	bool keep(unsigned number) { return taken_.insert(number).second; }

	unsigned next()
	{
		while (!keep(lowest_))
			lowest_++;
		return lowest_;
	}

private:
	std::set<unsigned> taken_;
	unsigned lowest_ = 0;
};

class Survey {
public:
	explicit Survey(std::span<const Cable> cables);

	void number(const Numbering &earlier);
	[[nodiscard]] model::Topology topology() const;

private:
	Box &plug(const Cable &cable, const Cable::End &end);
	[[nodiscard]] bool looks_like_host(const Box &box) const;
	void find_roles();
	void check_switch(const Box &box) const;
	void check_host(const Box &host) const;
	void check_mesh() const;
	[[nodiscard]] std::string hint_at_misspelling() const;
	[[nodiscard]] std::vector<Box *> all(Role role, std::optional<unsigned> plane = {}) const;
	void number_switches(Role role, unsigned plane,
			     const std::map<std::string, unsigned> &earlier);
	void number_hosts(const Numbering &earlier);

	std::map<std::string, Box> boxes_;
	std::vector<Box *> in_order_;
	std::map<std::pair<const Box *, std::string>, std::size_t> used_ports_; // to the row
	std::vector<model::Site::Place> places_;
	unsigned planes_ = 0;
};

Box &Survey::plug(const Cable &cable, const Cable::End &end)
{
	const auto [entry, is_new] = boxes_.try_emplace(folded(end.node), Box{end.node});
	Box &box = entry->second;
	const auto [used, is_free] = used_ports_.try_emplace({&box, folded(end.port)}, cable.row);

	if (is_new)
		in_order_.push_back(&box);
	if (!is_free)
		throw RowError{cable.row,
			       fmt::format("port {} of {} already has the cable of row {}",
					   end.port, box.name, used->second)};
	return box;
}

Survey::Survey(std::span<const Cable> cables)
{
	std::set<unsigned> planes;

	for (const Cable &cable : cables) {
		Box &near = plug(cable, cable.near);
		Box &far = plug(cable, cable.far);

		if (&near == &far)
			throw RowError{cable.row, near.name + " is cabled to itself"};
		near.sockets.push_back({&cable, cable.near.port, &far, true});
		far.sockets.push_back({&cable, cable.far.port, &near, false});
		planes.insert(cable.plane);
	}
	while (planes.contains(planes_))
		planes_++;
	for (const Cable &cable : cables)
		if (cable.plane > planes_)
			throw RowError{cable.row,
				       fmt::format("there is a plane {}, but no plane {}; number "
						   "the planes from 0",
						   cable.plane, planes_)};

	find_roles();
	try {
		for (const Box *box : in_order_)
			if (!box->is(Role::host))
				check_switch(*box);
		for (const Box *host : all(Role::host))
			check_host(*host);
		check_mesh();
	} catch (const RowError &error) {
		throw std::invalid_argument{error.what() + hint_at_misspelling()};
	}
}

// A misspelt name upsets the rows around it first.
std::string Survey::hint_at_misspelling() const
{
	constexpr unsigned most = 3;
	std::string hint;
	unsigned count = 0;

	for (const Box *box : in_order_)
		if (box->sockets.size() == 1 && planes_ > 1 && count++ < most)
			hint += fmt::format("; only row {} has the name {}", box->row(), box->name);
	return hint;
}

std::vector<Box *> Survey::all(Role role, std::optional<unsigned> plane) const
{
	std::vector<Box *> found = in_order_;

	std::erase_if(found, [&](const Box *box) {
		return !box->is(role) || plane.value_or(box->plane) != box->plane;
	});
	return found;
}

// A host has a cable on each plane, and a switch has many on one. A single mistake must not turn
// one into the other, or the error would be about some other row.
bool Survey::looks_like_host(const Box &box) const
{
	std::set<unsigned> planes;

	for (const Box::Socket &socket : box.sockets)
		planes.insert(socket.cable->plane);
	if (box.sockets.size() > 1)
		return planes.size() > 1 && 2 * planes.size() >= box.sockets.size() + (planes_ > 2);

	// With one cable, only the columns can tell. A leaf with no hosts may have just one, too.
	const Box &peer = *box.sockets.front().peer;
	const auto is_leaf = [](const Box::Socket &socket) {
		return socket.peer->sockets.size() > 1 &&
		       socket.peer->sockets.front().cable->plane ==
			       socket.peer->sockets.back().cable->plane;
	};
	return box.is_ever_near() &&
	       (peer.is_ever_near() || std::ranges::none_of(peer.sockets, is_leaf));
}

// Leaves have hosts or hang from spines, and spines are what else leaves are cabled to.
void Survey::find_roles()
{
	const auto mark_neighbours = [&](Role of, Role as) {
		for (const Box *box : all(of))
			for (const Box::Socket &socket : box->sockets)
				socket.peer->role = socket.peer->role.value_or(as);
	};

	for (Box *box : in_order_) {
		std::array<unsigned, MRC_PLANES_MAX> votes{};

		for (const Box::Socket &socket : box->sockets)
			votes.at(socket.cable->plane)++;
		box->plane = std::ranges::max_element(votes) - votes.begin();
		if (looks_like_host(*box))
			box->role = Role::host;
	}
	// A switch with more cables to switches than a leaf can have is a spine, host or no host.
	for (Box *box : in_order_) {
		const auto is_under_it = [&](const Box::Socket &socket) {
			return !socket.is_near && !socket.peer->is(Role::host);
		};

		if (!box->role && !box->is_ever_near() &&
		    std::ranges::count_if(box->sockets, is_under_it) > 1 &&
		    2 * std::ranges::count_if(box->sockets, is_under_it) >
			    std::ssize(box->sockets) &&
		    std::ranges::all_of(all(Role::host), &Box::is_ever_near))
			box->role = Role::spine;
	}
	mark_neighbours(Role::host, Role::leaf);
	mark_neighbours(Role::leaf, Role::spine);
	mark_neighbours(Role::spine, Role::leaf);
}

void Survey::check_switch(const Box &box) const
{
	std::map<const Box *, std::size_t> rows;

	if (!box.role)
		throw RowError{box.row(), box.name + " is neither a leaf nor a spine of any host"};
	for (const auto &[cable, port, peer, is_near] : box.sockets) {
		if (cable->plane != box.plane)
			throw RowError{
				cable->row,
				fmt::format(
					"{} is a switch of plane {}, and cannot be on plane {} too",
					box.name, box.plane, cable->plane)};
		if (peer->role == box.role)
			throw RowError{cable->row,
				       fmt::format("{} and {} are both {}, and no cable joins two "
						   "of those; if they are not, put the end that is "
						   "nearer the hosts under \"node\"",
						   box.name, peer->name,
						   box.is(Role::leaf) ? "leaves" : "spines")};
		if (box.is(Role::spine) && peer->is(Role::host))
			throw RowError{cable->row,
				       fmt::format("{} is a spine, and the host {} needs a leaf",
						   box.name, peer->name)};
		if (const auto [first, is_new] = rows.try_emplace(peer, cable->row); !is_new)
			throw RowError{cable->row,
				       fmt::format("{} and {} already have the cable of row {}",
						   box.name, peer->name, first->second)};
	}
}

void Survey::check_host(const Box &host) const
{
	for (const Box::Socket &socket : host.sockets) {
		const Cable &cable = *socket.cable;

		if (socket.peer->is(Role::host))
			throw RowError{cable.row, fmt::format("{} and {} are both on several "
							      "planes, as only hosts are, and a "
							      "host needs a leaf",
							      host.name, socket.peer->name)};
		if (const auto *first = host.socket_on(cable.plane); first != &socket)
			throw RowError{cable.row,
				       fmt::format("{} is already on plane {}, by row {}",
						   host.name, cable.plane, first->cable->row)};
		if (socket.port.find_first_of("/:") != std::string::npos)
			throw RowError{cable.row,
				       fmt::format("Linux cannot call a port of the host {} {}",
						   host.name, socket.port)};
	}
	for (unsigned plane = 0; plane < planes_; plane++)
		if (!host.socket_on(plane))
			throw RowError{host.row(), fmt::format("{} has no cable on plane {}",
							       host.name, plane)};
}

// One address serves a host on every plane, so the planes have to be alike.
void Survey::check_mesh() const
{
	std::map<const Box *, const Box *> first_host; // of each leaf

	for (const Box *host : all(Role::host)) {
		const Box &rackmate =
			*first_host.try_emplace(host->socket_on(0)->peer, host).first->second;

		for (const Box::Socket &socket : host->sockets) {
			const Box &other = *first_host.try_emplace(socket.peer, host).first->second;

			if (&other != &rackmate)
				throw RowError{socket.cable->row,
					       fmt::format("{} and {} share a leaf on one of "
							   "planes 0 and {}, but not on the other",
							   host->name,
							   (&other == host ? rackmate : other).name,
							   socket.cable->plane)};
		}
	}
	for (unsigned plane = 0; plane < planes_; plane++) {
		const auto spines = all(Role::spine, plane);
		const auto leaves = all(Role::leaf, plane);

		if (spines.empty() && leaves.size() > 1)
			throw RowError{leaves[1]->row(),
				       fmt::format("no spine joins {} to {}", leaves[1]->name,
						   leaves[0]->name)};
		for (const Box *spine : spines)
			for (const Box *leaf :
			     spine->sockets.size() == leaves.size() ? std::vector<Box *>{} : leaves)
				if (std::ranges::count(spine->sockets, leaf, &Box::Socket::peer) ==
				    0)
					throw RowError{
						std::max(leaf->row(), spine->row()),
						fmt::format("{} has no cable to {}, and each leaf "
							    "needs one to each spine of its plane",
							    leaf->name, spine->name)};
		for (const Role role : {Role::leaf, Role::spine}) {
			const auto here = all(role, plane);
			const auto first = all(role, 0);

			if (here.size() != first.size())
				throw RowError{
					(here.size() > first.size() ? here : first).back()->row(),
					fmt::format("plane {} has {} {} and plane 0 has {}, but "
						    "the planes have to be alike",
						    plane, here.size(),
						    role == Role::leaf ? "leaves" : "spines",
						    first.size())};
		}
	}
}

void Survey::number_switches(Role role, unsigned plane,
			     const std::map<std::string, unsigned> &earlier)
{
	const auto switches = all(role, plane);
	std::set<unsigned> allowed; // the leaves of every plane have plane 0's numbers
	Numbers numbers;

	for (const Box *leaf :
	     role == Role::leaf && plane != 0 ? all(role, 0) : std::vector<Box *>{})
		allowed.insert(leaf->index.value_or(0));
	for (const Box *box : switches)
		if (box->index)
			numbers.keep(*box->index);
	for (Box *box : switches) {
		const auto known = earlier.find(folded(box->name));

		// A template counts the spines from 0, so they can leave no gap.
		if (!box->index && known != earlier.end() &&
		    (role == Role::spine ? known->second < switches.size()
					 : allowed.empty() || allowed.contains(known->second)) &&
		    numbers.keep(known->second))
			box->index = known->second;
	}
	for (Box *box : switches)
		while (!box->index)
			if (const unsigned number = numbers.next();
			    allowed.empty() || allowed.contains(number))
				box->index = number;
}

void Survey::number_hosts(const Numbering &earlier)
{
	std::map<unsigned, Numbers> downlinks;
	std::map<model::Site::Place, Box *> placed;
	std::vector<Box *> fresh;
	const auto leaf_of = [](const Box *host) {
		return host->socket_on(0)->peer->index.value_or(0);
	};

	for (Box *host : all(Role::host)) {
		const auto known = earlier.hosts.find(folded(host->name));

		if (known != earlier.hosts.end() && known->second.leaf == leaf_of(host) &&
		    downlinks[leaf_of(host)].keep(known->second.downlink))
			placed[known->second] = host;
		else
			fresh.push_back(host);
	}
	for (Box *host : fresh)
		placed[{leaf_of(host), downlinks[leaf_of(host)].next()}] = host;
	for (const auto &[place, host] : placed) {
		host->index = places_.size();
		places_.push_back(place);
	}
}

void Survey::number(const Numbering &earlier)
{
	// A leaf that has been replaced keeps the number that its hosts' addresses have.
	auto leaves = earlier.leaves;
	for (const Box *host : all(Role::host))
		if (const auto known = earlier.hosts.find(folded(host->name));
		    known != earlier.hosts.end())
			leaves.try_emplace(folded(host->socket_on(0)->peer->name),
					   known->second.leaf);

	number_switches(Role::leaf, 0, leaves);
	for (const Box *host : all(Role::host))
		for (const Box::Socket &socket : host->sockets)
			socket.peer->index = host->socket_on(0)->peer->index;
	for (unsigned plane = 0; plane < planes_; plane++) {
		number_switches(Role::leaf, plane, earlier.leaves);
		number_switches(Role::spine, plane, earlier.spines);
	}
	number_hosts(earlier);
}

model::Topology Survey::topology() const
{
	auto site = std::make_shared<model::Site>();
	model::Topology topology{.hosts = static_cast<unsigned>(places_.size()),
				 .planes = planes_,
				 .leaves = 0,
				 .spines = static_cast<unsigned>(all(Role::spine, 0).size()),
				 .site = site};

	site->hosts = places_;
	for (const Box *box : in_order_) {
		site->names[box->node()] = box->name;
		for (const Box::Socket &socket : box->sockets)
			site->ports[{box->node(), socket.peer->node(), socket.cable->plane}] =
				socket.port;
		if (box->is(Role::leaf))
			topology.leaves = std::max(topology.leaves, box->node().index + 1);
	}
	return topology;
}

void read_switches(const toml::table &document, std::string_view key,
		   std::map<std::string, unsigned> &numbers)
{
	if (const auto *table = document[key].as_table())
		for (const auto &[index, names] : *table)
			for (std::size_t plane = 0;
			     names.is_array() && plane < names.as_array()->size(); plane++)
				numbers[folded((*names.as_array())[plane].value_or(""))] =
					parse_number(index.str(), 0, UINT16_MAX);
}

} // namespace

model::Topology topology_of(std::span<const Cable> cables, const Numbering &earlier)
{
	Survey survey{cables};

	survey.number(earlier);
	return survey.topology();
}

model::Topology load_cabling(const std::string &file, const Numbering &earlier)
try {
	return topology_of(parse_cables(read_all(open_file(file, O_RDONLY).get(), max_list_size)),
			   earlier);
} catch (const std::invalid_argument &error) {
	throw std::invalid_argument{file + ": " + error.what()};
}

Numbering load_numbering(const std::string &file)
try {
	const toml::table document = toml::parse(read_file(file), file);
	Numbering numbering;

	read_switches(document, "leaves", numbering.leaves);
	read_switches(document, "spines", numbering.spines);
	if (const auto *hosts = document["hosts"].as_table()) {
		for (const auto &[text, name] : *hosts) {
			const Address address = Address::parse(text.str());

			numbering.hosts[folded(name.value_or(""))] = {
				address.get(model::address_leaf),
				address.get(model::address_downlink)};
		}
	}
	return numbering;
} catch (const toml::parse_error &error) {
	throw std::invalid_argument{
		fmt::format("{}:{}: {}", file, error.source().begin.line, error.description())};
}

} // namespace mrc::plan
