// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The health of one device: its planes, its faults, and the denials that these call for. The caller
// supplies the time and the kernel's reports; there is no I/O here.

#pragma once

#include "mrcd/health/inspector.hpp"
#include "mrcd/health/report.hpp"
#include "mrcd/log.hpp"

#include <functional>

namespace mrc::daemon {

struct LogLine {
	Level level;
	std::string text;
};

// Asks the kernel about one peer.
using PathSource = std::function<std::vector<netlink::Path>(const Address &)>;

class Health {
public:
	void configure(const DeviceConfig &device, const ProbeSettings &probes,
		       const HoldDownSettings &hold_down);
	void set_planes(const std::vector<netlink::Plane> &planes, bool device_up);
	// Notes the denials that others have made.
	void set_denials(const std::vector<netlink::Denial> &denials);
	// Keeps the denials of an earlier run until they have been checked.
	void inherit(const std::vector<netlink::Denial> &denials);

	void add_path_event(const netlink::Path &path, Time now);
	// `counted` gives the paths in use, with their counters.
	void add_traffic(std::span<const netlink::Connection> connections,
			 const PathSource &counted, Time now);
	// Finds the paths to the peers that are newly watched, or to all of them.
	void resolve_peers(const PathSource &resolve, bool all);

	[[nodiscard]] const std::string &name() const { return name_; }
	[[nodiscard]] bool is_probing() const { return probes_.enabled; }

	// The probes that are due, if any. Call finish() for each batch, with no answers if it
	// could not be sent.
	[[nodiscard]] std::optional<Batch> next_batch(Time now);
	void add_cost(Time spent, const Batch &batch);
	void finish(std::uint64_t id, std::vector<Answer> answers, Time now);

	// Updates the faults from the diagnoses. Returns whether denials() may have changed.
	bool settle(Time now);
	[[nodiscard]] Time due() const;

	[[nodiscard]] std::vector<netlink::Denial> denials() const;
	[[nodiscard]] DeviceReport report(Time now) const;
	[[nodiscard]] std::vector<LogLine> take_log() { return std::exchange(log_, {}); }

private:
	struct Plane {
		std::string interface;
		std::optional<netlink::Plane> present{};
		std::uint64_t paths_retired = 0;

		[[nodiscard]] bool has_carrier() const { return present && present->carrier; }
	};

	[[nodiscard]] const std::optional<LocalTopology> &topology() const
	{
		return inspector_.terrain().topology;
	}
	[[nodiscard]] bool is_drained(const Element &site) const;
	[[nodiscard]] std::map<Element, Diagnosis> gather_diagnoses();
	void gather_drains();
	void update_scopes();
	void log_drains(const std::vector<Drain> &drains);
	void log_change(const Change &change, Time now);
	void say(Level level, const std::string &text);
	[[nodiscard]] FaultReport report(const Element &site, const Fault &fault, Time now) const;
	[[nodiscard]] DrainReport report(const Drain &drain, Time now) const;
	[[nodiscard]] bool reaches_nobody(unsigned plane) const;
	[[nodiscard]] PlaneState state_of(unsigned plane) const;

	std::string name_;
	std::vector<std::string> mistakes_;
	std::vector<std::string> lapsed_drains_;
	bool lists_peers_ = false;
	std::vector<Drain> configured_drains_;
	std::vector<Drain> drains_; // with the planes that have been set aside in the kernel
	std::vector<netlink::Denial> foreign_denials_;
	std::set<unsigned> built_leaves_; // empty if that is not known
	ProbeSettings probes_;
	bool device_up_ = true;
	std::vector<Plane> planes_;
	std::map<unsigned, Scope> in_service_;
	ProbeScheduler scheduler_;
	Inspector inspector_;
	Peers peers_;
	FaultTracker tracker_;
	FaultTracker drained_tracker_; // planned work is no fault, and is not held down
	std::set<Element> inherited_;
	std::set<Element> denied_;
	bool reconfigured_ = false;
	std::vector<LogLine> log_;
};

} // namespace mrc::daemon
