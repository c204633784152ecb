// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/tests/simulation.hpp"

#include "mrcd/config/reconcile.hpp"
#include "mrcd/tests/sample.hpp"

#include <fmt/format.h>

namespace mrc::daemon {
namespace {

std::string file_for(const Simulation::Shape &shape)
{
	std::string text = with_drains(sample(), shape.drains);
	std::string planes = "planes = [";
	std::string routes = "routes = [";

	for (unsigned plane = 0; plane < shape.planes; plane++)
		planes += fmt::format("{{ interface = 'plane{}' }},", plane);
	for (unsigned leaf = 1; leaf < shape.leaves; leaf++)
		routes += fmt::format(
			"{{ prefix = 'fd00:0:{0:x}::/48', ev_profile = 2, leaf = {0} }},", leaf);
	for (const std::string &list : {planes, routes}) {
		const auto start = text.find(list.substr(0, list.find('[')));
		text.replace(start, text.find(']', start) - start, list);
	}
	if (shape.has_peer)
		text = edited(text, "locator =", "peers = 'fd00:0:1:1::1'\nlocator =");
	return edited(text, "count = 2", fmt::format("count = {}", shape.spines));
}

std::vector<std::string> nodes_in(const Address &sid)
{
	std::vector<std::string> nodes;

	for (unsigned at = 32; at < 128 && sid.get({at, 16}); at += 16) {
		const auto role = sid.get({at, 3});
		const auto index = sid.get({at + 6, 10});

		nodes.push_back(role == 3 ? fmt::format("h{}", index)
					  : fmt::format("p{}{}{}", sid.get({at + 3, 3}),
							role == 1 ? "leaf" : "spine", index));
	}
	return nodes;
}

} // namespace

Simulation::Simulation(const Shape &shape, unsigned seed)
	: config_{parse_config(file_for(shape), "f.toml")}, random_{seed}
{
	restart();
}

void Simulation::restart()
{
	std::vector<netlink::Denial> denials = health_.denials();
	std::vector<netlink::Plane> planes;

	for (netlink::Denial &denial : denials)
		denial.owner = health_owner;
	while (planes.size() < config_.devices[0].planes.size())
		planes.push_back({.index = planes.size(),
				  .carrier = true,
				  .mtu = 4352,
				  .effective_rate_mbps = 100'000});

	reports_.clear();
	health_ = {};
	health_.configure(config_.devices[0], config_.probes, config_.hold_down);
	health_.set_planes(planes, true);
	health_.inherit(denials);
	health_.resolve_peers([this](const Address &peer) { return paths_to(peer); }, true);
	settle();
	log.clear();
}

void Simulation::set_link(const std::string &one, const std::string &other, double share)
{
	loss[one + ">" + other] = loss[other + ">" + one] = share;
}

std::vector<netlink::Path> Simulation::paths_to(const Address &peer) const
{
	const DeviceConfig &device = config_.devices[0];
	const netlink::EvProfile &profile = device.ev_profiles.at(1);
	std::vector<netlink::Path> paths;

	for (unsigned plane = 0; plane < device.planes.size(); plane++)
		for (unsigned spine = 0; spine < device.topology.value_or(LocalTopology{}).spines();
		     spine++)
			paths.push_back(
				{.peer = peer,
				 .ev_profile = profile.id,
				 .plane = static_cast<std::uint8_t>(plane),
				 .encap = netlink::Encap::seg6,
				 .sid = model::expand(profile,
						      {plane, spine, peer.get({32, 16}), peer})});
	return paths;
}

bool Simulation::crosses(const std::string &place, const netlink::Probe &probe, Time &rtt)
{
	const auto drops = [&](double share) {
		return std::bernoulli_distribution{share}(random_);
	};

	if (delays.contains(place))
		rtt += delays[place]();
	return !(loss.contains(place) && drops(loss[place])) &&
	       !(filters.contains(place) && drops(filters[place](probe)));
}

Answer Simulation::forward(const netlink::Probe &probe)
{
	std::vector<std::string> nodes = nodes_in(probe.sid.value_or(Address{}));
	std::string here = "h0";
	netlink::Probe packet = probe;
	Time rtt{};

	if (without_carrier.contains(probe.plane))
		return {Outcome::no_carrier};
	if (probe.segment && switches_read_srh)
		std::ranges::copy(nodes_in(*probe.segment), std::back_inserter(nodes));

	// A peer's answer is short, and goes over any spine.
	if (probe.peer) {
		const auto spines = config_.devices[0].topology.value_or(LocalTopology{}).spines();

		nodes.insert(nodes.end(),
			     {nodes.at(2),
			      fmt::format("p{}spine{}", probe.plane, random_() % spines),
			      nodes.at(0), "h0"});
	}

	for (const std::string &next : nodes) {
		if (!crosses(fmt::format("{}>{}", here, next), packet, rtt) ||
		    !crosses(next, packet, rtt))
			return {Outcome::lost};
		here = next;
		if (here.starts_with('h'))
			packet = {};
	}
	if (here != "h0")
		return {Outcome::lost};
	return {Outcome::answered, rtt + hop_delay * static_cast<int>(nodes.size())};
}

// As in the kernel, a batch is reported with its last answer, or else at its timeout.
void Simulation::send(const Batch &batch)
{
	std::vector<Answer> answers;
	Time wait{};

	for (const netlink::Probe &probe : batch.probes) {
		Answer &answer = answers.emplace_back(forward(probe));

		if (answer.rtt > batch.timeout)
			answer = {Outcome::lost};
		wait = std::max(wait, answer.outcome == Outcome::lost ? batch.timeout : answer.rtt);
	}
	probes += answers.size();
	health_.add_cost(probe_cost * static_cast<int>(answers.size()), batch);
	reports_.insert({now_ + wait, {batch.id, std::move(answers)}});
}

void Simulation::step(Time end)
{
	const Time next_report = reports_.empty() ? never : reports_.begin()->first;

	now_ = std::max(now_, std::min({end, next_report, health_.due()}));
	if (next_report <= now_) {
		auto [id, answers] = reports_.extract(reports_.begin()).mapped();
		health_.finish(id, std::move(answers), now_);
	} else if (const auto batch = health_.next_batch(now_)) {
		send(*batch);
	}
	settle();
}

void Simulation::settle()
{
	if (!health_.settle(now_))
		return;

	suspected_.clear();
	for (const FaultReport &fault : report().faults)
		suspected_.insert(fault.subject());
	ever_suspected.insert(suspected_.begin(), suspected_.end());
	for (const LogLine &line : health_.take_log())
		log.push_back(line.text);
}

bool Simulation::run_until(Time limit, const std::function<bool()> &condition)
{
	for (const Time end = now_ + limit; now_ < end; step(end))
		if (condition())
			return true;
	return false;
}

void Simulation::run(Time span)
{
	run_until(span, [] { return false; });
}

} // namespace mrc::daemon
