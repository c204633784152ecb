// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/health.hpp"

#include "mrcd/config/reconcile.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mrc::daemon {
namespace {

// Routes may lead to leaves that are still to come, and a detour cannot use those.
std::set<unsigned> leaves_with_hosts(const DeviceConfig &device)
{
	std::set<unsigned> leaves;

	if (!device.topology)
		return leaves;

	const auto &hosts = device.topology->names.hosts;
	for (const netlink::Route &route : device.routes)
		if (const auto host = hosts.lower_bound(route.prefix.address);
		    host != hosts.end() && route.prefix.contains(host->first))
			leaves.insert(route.leaf);
	return leaves;
}

bool denies_whole_plane(const netlink::Denial &denial, unsigned plane)
{
	return denial.plane == plane && !denial.usid && !denial.sid && !denial.entropy &&
	       !denial.ev_profile && !denial.peer;
}

} // namespace

void Health::say(Level level, const std::string &text)
{
	log_.push_back({level, fmt::format("{}: {}", name_, text)});
}

void Health::log_drains(const std::vector<Drain> &drains)
{
	for (const Drain &drain : drains)
		if (!std::ranges::count(drains_, drain.name, &Drain::name))
			say(Level::notice, drain.name + " is drained");
	for (const Drain &drain : drains_)
		if (!std::ranges::count(drains, drain.name, &Drain::name))
			say(Level::notice, drain.name + " is no longer drained");
}

void Health::configure(const DeviceConfig &device, const ProbeSettings &probes,
		       const HoldDownSettings &hold_down)
{
	name_ = device.name;
	mistakes_ = device.mistakes;
	lapsed_drains_ = device.lapsed_drains;
	lists_peers_ = !device.peers.empty();
	configured_drains_ = device.drains;
	built_leaves_ = leaves_with_hosts(device);
	probes_ = probes;
	// Every probe would be lost to the mistake, and every cable accused.
	probes_.enabled &= mistakes_.empty();
	scheduler_.configure(probes);
	inspector_.configure(probes);
	tracker_.configure(hold_down);
	drained_tracker_.configure({.time = {}});

	// A drained link to a host is probed by way of that host.
	std::vector<Address> peers = device.peers;
	for (const Drain &drain : device.drains)
		if (drain.element.host)
			peers.push_back(*drain.element.host);
	peers_.configure(device, peers);
	inspector_.change_terrain([&](Terrain &terrain) {
		terrain.topology = device.topology;
		terrain.settings = device.settings;
	});

	planes_.resize(device.planes.size());
	for (std::size_t index = 0; index < planes_.size(); index++)
		planes_[index].interface = device.planes[index].interface;
	update_scopes();
}

void Health::set_planes(const std::vector<netlink::Plane> &planes, bool device_up)
{
	if (std::exchange(device_up_, device_up) != device_up)
		say(Level::notice, device_up ? "is up again" : "has been set down");
	for (unsigned index = 0; index < planes_.size(); index++) {
		const auto found = std::ranges::find(planes, index, [](const auto &plane) {
			return plane.index.value_or(MRC_PLANES_MAX);
		});
		const bool present = found != planes.end();
		Plane &plane = planes_[index];

		if (present != plane.present.has_value())
			say(present ? Level::info : Level::warning,
			    fmt::format("plane {} {} {}", index, present ? "is on" : "has lost",
					plane.interface));
		if (plane.has_carrier() != (present && found->carrier))
			scheduler_.hurry({index});
		plane.present = present ? std::optional{*found} : std::nullopt;
	}
	update_scopes();
}

void Health::set_denials(const std::vector<netlink::Denial> &denials)
{
	std::vector<netlink::Denial> foreign = denials;

	std::erase_if(foreign, [](const netlink::Denial &denial) {
		return denial.owner == config_owner || denial.owner == health_owner;
	});
	if (std::exchange(foreign_denials_, foreign) != foreign)
		update_scopes();
}

void Health::gather_drains()
{
	std::vector<Drain> drains = configured_drains_;

	for (unsigned index = 0; index < planes_.size(); index++) {
		const auto &present = planes_[index].present;
		const auto name = fmt::format("plane {}", index);
		const auto denies_it = [&](const auto &denial) {
			return denies_whole_plane(denial, index);
		};

		if (((present && present->enabled == false) ||
		     std::ranges::any_of(foreign_denials_, denies_it)) &&
		    !std::ranges::count(drains, name, &Drain::canonical))
			drains.push_back({name, {index}, name});
	}
	log_drains(drains);
	drains_ = std::move(drains);
}

bool Health::is_drained(const Element &site) const
{
	return std::ranges::any_of(
		drains_, [&](const Drain &drain) { return drain.element.contains(site); });
}

void Health::update_scopes()
{
	std::map<unsigned, Terrain::Plane> probed;
	unsigned mtu = UINT16_MAX;

	gather_drains();
	in_service_.clear();
	for (unsigned index = 0; index < MRC_PLANES_MAX; index++) {
		const auto present = device_up_ && index < planes_.size() ? planes_[index].present
									  : std::nullopt;
		const bool is_swept = present && probes_.enabled && topology();
		Scope watched = watched_scope(index, drains_, topology());

		std::erase_if(watched.far_leaves, [&](unsigned leaf) {
			return !built_leaves_.empty() && !built_leaves_.contains(leaf);
		});
		if (const auto scope = scope_of(index, drains_, topology()); scope && present)
			in_service_[index] = *scope;
		if (present)
			mtu = std::min(mtu, present->mtu);
		if (present && present->carrier && probes_.enabled)
			probed[index] = {present->effective_rate_mbps, watched};

		scheduler_.plane(index).set_scope(is_swept ? std::optional{watched} : std::nullopt);
		// While probing, carrier comes from the probes' results: they are in order with the
		// losses, and arrive before the link event.
		if (!is_swept)
			scheduler_.plane(index).set_carrier(!present || present->carrier);
	}

	inspector_.change_terrain([&](Terrain &terrain) {
		terrain.planes = std::move(probed);
		terrain.mtu = mtu;
		terrain.drains.clear();
		for (const Drain &drain : drains_)
			terrain.drains.push_back(drain.element);
	});
	reconfigured_ = true;
}

void Health::inherit(const std::vector<netlink::Denial> &denials)
{
	for (const netlink::Denial &denial : denials) {
		const auto scope = in_service_.find(denial.plane.value_or(MRC_PLANES_MAX));

		if (denial.owner != health_owner || scope == in_service_.end())
			continue;

		std::vector<Subject> subjects{std::nullopt};
		subjects.insert(subjects.end(), scope->second.spines.begin(),
				scope->second.spines.end());
		for (const Subject &subject : subjects)
			if (same_conditions(denial,
					    denial_for({scope->first, subject}, topology())))
				scheduler_.plane(scope->first).inherit(subject);
	}
}

// The fault may lie anywhere on the way to that peer, so this is a hint, not evidence.
void Health::add_path_event(const netlink::Path &path, Time now)
{
	if (path.state != netlink::EvState::assumed_bad || path.plane >= planes_.size())
		return;

	planes_[path.plane].paths_retired++;
	scheduler_.hurry({path.plane, inspector_.terrain().way_of(path).spine});
	peers_.add(path.peer, now);
}

void Health::add_traffic(std::span<const netlink::Connection> connections,
			 const PathSource &counted, Time now)
{
	const Terrain &terrain = inspector_.terrain();

	for (const Address &peer : peers_.add_connections(connections, now))
		for (const TrafficLoss &loss :
		     peers_.add_counters(counted(peer), terrain, probes_.loss_limit, now))
			inspector_.add_traffic_loss(loss, now);
}

void Health::resolve_peers(const PathSource &resolve, bool all)
{
	std::map<Address, PeerPaths> peers;

	for (const auto &[address, payload] : peers_.watched()) {
		const auto known = inspector_.terrain().peers.find(address);
		const bool is_known = known != inspector_.terrain().peers.end() && !all;

		peers[address] = {is_known ? known->second.paths : resolve(address), payload};
	}
	inspector_.change_terrain([&](Terrain &terrain) {
		reconfigured_ |= std::ranges::any_of(terrain.peers, [&](const auto &entry) {
			return !peers.contains(entry.first);
		});
		terrain.peers = std::move(peers);
	});
}

std::optional<Batch> Health::next_batch(Time now)
{
	const auto loops = scheduler_.next_batch(now);
	const auto &fabric = topology();

	if (!loops || !fabric)
		return inspector_.next_batch(now);

	Batch batch{loops->id, loops->timeout, {}};
	for (const auto &[plane, loop] : loops->probes)
		batch.probes.push_back(fabric->probe(plane, loop));
	return batch;
}

void Health::add_cost(Time spent, const Batch &batch)
{
	if (batch.id >= Inspector::first_id)
		inspector_.add_cost(spent, batch.probes.size());
	else
		scheduler_.add_cost(spent, batch.probes.size());
}

void Health::finish(std::uint64_t id, std::vector<Answer> answers, Time now)
{
	if (id >= Inspector::first_id)
		inspector_.finish(id, std::move(answers), now);
	else
		scheduler_.finish(id, std::move(answers), now);
}

Time Health::due() const
{
	return std::min({scheduler_.due(), inspector_.due(), tracker_.due()});
}

void Health::log_change(const Change &change, Time now)
{
	const FaultReport fault = report(change.site, change.fault, now);

	if (is_drained(change.site))
		say(Level::info, "while drained: " + (change.kind == Change::Kind::restored
							      ? fault.subject() + " is repaired"
							      : fault.text));
	else if (change.kind == Change::Kind::restored)
		say(Level::notice, fault.subject() + " is repaired, and back in use");
	else
		say(change.kind == Change::Kind::found ? Level::warning : Level::notice,
		    fault.text);
}

std::map<Element, Diagnosis> Health::gather_diagnoses()
{
	std::map<Element, Diagnosis> diagnoses;
	std::set<Element> examined;
	std::set<Address> troubled;

	for (unsigned index = 0; index < MRC_PLANES_MAX; index++) {
		for (const auto &[subject, diagnosis] : scheduler_.plane(index).diagnoses()) {
			diagnoses[{index, subject}] = diagnosis;
			examined.insert({index, subject});
		}
	}
	inspector_.findings().set_diagnosed(std::move(examined));

	for (const auto &[site, diagnosis] : inspector_.findings().diagnoses()) {
		if (!device_up_ || !probes_.enabled || site.plane >= planes_.size() ||
		    !planes_[site.plane].present)
			continue;
		diagnoses[site] = diagnosis;
		if (site.host)
			troubled.insert(*site.host);
	}
	peers_.keep(std::move(troubled));
	return diagnoses;
}

bool Health::settle(Time now)
{
	std::map<Element, Diagnosis> in_use;
	std::map<Element, Diagnosis> drained;
	std::set<Element> inherited;

	for (const auto &[site, diagnosis] : gather_diagnoses())
		(is_drained(site) ? drained : in_use)[site] = diagnosis;
	for (unsigned index = 0; index < MRC_PLANES_MAX; index++)
		for (const Subject &subject : scheduler_.plane(index).inherited())
			inherited.insert({index, subject});

	// What has been drained or removed, or is no longer watched, has not been repaired.
	const auto is_gone = [&](const Element &site) {
		return !device_up_ || site.plane >= planes_.size() ||
		       !planes_[site.plane].present ||
		       (site.spine && site.spine >= (topology() ? topology()->spines() : 0)) ||
		       (site.host && !inspector_.terrain().peers.contains(*site.host));
	};
	if (reconfigured_) {
		tracker_.forget(
			[&](const Element &site) { return is_gone(site) || is_drained(site); });
		drained_tracker_.forget(
			[&](const Element &site) { return is_gone(site) || !is_drained(site); });
	}

	std::vector<Change> changes = tracker_.update(in_use, now);
	std::ranges::move(drained_tracker_.update(drained, now), std::back_inserter(changes));
	if (changes.empty() && inherited == inherited_ && !reconfigured_)
		return false;
	reconfigured_ = false;
	inherited_ = std::move(inherited);

	const auto before =
		std::exchange(denied_, choose_denials(tracker_, inherited_, in_service_));
	for (const Change &change : changes)
		log_change(change, now);
	// One fault can decide whether another may be denied.
	for (const auto &[site, fault] : tracker_.faults())
		if (before.contains(site) != denied_.contains(site) &&
		    !std::ranges::count(changes, site, &Change::site))
			log_change({Change::Kind::found, site, fault}, now);
	return true;
}

std::vector<netlink::Denial> Health::denials() const
{
	std::vector<netlink::Denial> denials;

	for (const Element &site : denied_) {
		const auto fault = tracker_.faults().find(site);
		const std::string reason = fault == tracker_.faults().end()
						   ? "an earlier fault, being checked"
						   : report(site, fault->second, {}).subject();

		denials.emplace_back(denial_for(site, topology())).reason =
			reason.substr(0, MRC_REASON_LEN);
	}
	return denials;
}

FaultReport Health::report(const Element &site, const Fault &fault, Time now) const
{
	FaultReport report =
		report_fault(topology(), planes_.at(site.plane).interface, site, fault, now);

	report.denied = denied_.contains(site);
	if (report.denied)
		report.text += "; its paths are denied";
	else if (fault.diagnosis.avoid && !is_drained(site) &&
		 (fault.held_until || fault.diagnosis.symptom != Symptom::no_carrier))
		report.text += "; not denied, as that would leave a peer no path";
	return report;
}

DrainReport Health::report(const Drain &drain, Time now) const
{
	DrainReport drained{drain.canonical, drain.element.plane};

	for (const auto &[site, fault] : drained_tracker_.faults()) {
		if (drain.element.contains(site)) {
			drained.state = DrainState::fails;
			drained.text = report(site, fault, now).text;
			return drained;
		}
	}
	if (inspector_.survey().has_answered(drain.element))
		drained.state = DrainState::passes;
	drained.text = drained.state == DrainState::passes ? "probes pass" : "no probe reaches it";
	return drained;
}

// Without a topology, only peers can tell that a plane is cut off.
bool Health::reaches_nobody(unsigned plane) const
{
	const auto is_silent = [&](const auto &entry) {
		return entry.first.plane == plane && !entry.second.held_until &&
		       entry.second.diagnosis.is_total() &&
		       (entry.first == Element{plane} ||
			!inspector_.survey().has_answered({plane}));
	};

	return std::ranges::any_of(tracker_.faults(), is_silent);
}

PlaneState Health::state_of(unsigned plane) const
{
	const auto scope = in_service_.find(plane);
	const auto is_on_it = [&](const auto &entry) { return entry.first.plane == plane; };

	if (!planes_[plane].present)
		return PlaneState::absent;
	if (!device_up_ || !mistakes_.empty())
		return PlaneState::down;
	if (scope == in_service_.end() ||
	    (scope->second.spines.empty() && !scope->second.drained_spines.empty()))
		return PlaneState::drained;
	if (reaches_nobody(plane))
		return PlaneState::down;
	return std::ranges::any_of(tracker_.faults(), is_on_it) ? PlaneState::degraded
								: PlaneState::up;
}

DeviceReport Health::report(Time now) const
{
	const auto &fabric = topology();
	DeviceReport device{name_, fabric ? fabric->host : ""};

	for (unsigned index = 0; index < planes_.size(); index++) {
		const Plane &plane = planes_[index];

		device.planes.push_back(
			{plane.interface, state_of(index), denied_.contains({index}),
			 plane.has_carrier() && scheduler_.plane(index).has_carrier(),
			 scheduler_.counters(index), plane.paths_retired});
	}
	for (const auto &[site, fault] : tracker_.faults())
		device.faults.push_back(report(site, fault, now));
	for (const Drain &drain : drains_)
		device.drains.push_back(report(drain, now));
	for (const Drain &drain : configured_drains_)
		device.listed_drains.push_back(drain.name);

	device.problems = mistakes_;
	std::ranges::copy(lapsed_drains_, std::back_inserter(device.problems));
	// With no plane that does better, no plane can be blamed.
	if (!fabric && lists_peers_ && inspector_.survey().is_unanswered())
		device.problems.emplace_back(
			R"(no peer answers on any plane; run "ip mrc doctor ADDRESS")");
	for (const netlink::Denial &denial : foreign_denials_)
		device.problems.push_back(describe_denial(denial));
	return device;
}

} // namespace mrc::daemon
