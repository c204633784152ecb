// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The health of a device as it is shown, and the words for its faults.

#pragma once

#include "mrcd/health/faults.hpp"
#include "mrcd/health/scheduler.hpp"

namespace mrc::daemon {

enum class PlaneState { up, degraded, down, drained, absent };
// What probes make of a drained element.
enum class DrainState { passes, fails, unknown };

constexpr auto plane_state_names =
	std::to_array<std::string_view>({"up", "degraded", "down", "drained", "absent"});
constexpr auto drain_state_names = std::to_array<std::string_view>({"passes", "fails", "unknown"});
constexpr auto symptom_names = std::to_array<std::string_view>(
	{"no-carrier", "silent", "lossy", "length", "class", "delay", "load"});

struct PlaneReport {
	std::string interface;
	PlaneState state = PlaneState::absent;
	bool denied = false;
	bool carrier = false;
	PlaneCounters probes;
	std::uint64_t paths_retired = 0;
};

struct FaultReport {
	Element site;
	Diagnosis diagnosis;
	std::vector<std::string> suspects;
	std::vector<std::string> ports{}; // at the ends of the first suspect, if they have names
	bool denied = false;
	Time age{};
	Time held{};
	std::string text{};

	// "link h0 p1leaf0 or switch p1leaf0"
	[[nodiscard]] std::string subject() const;
};

struct DrainReport {
	std::string element;
	unsigned plane = 0;
	DrainState state = DrainState::unknown;
	std::string text{};
};

struct DeviceReport {
	std::string name;
	std::string host;
	std::vector<PlaneReport> planes{};
	std::vector<FaultReport> faults{};
	// Those that the daemon was given, and then the planes that are set aside in the kernel.
	std::vector<DrainReport> drains{};
	std::vector<std::string> listed_drains{}; // the former, as they were written
	// What is wrong, but is no fault of a link or switch.
	std::vector<std::string> problems{};

	[[nodiscard]] bool is_healthy() const;
};

// The possible causes: "link p0leaf0 p0spine1", "switch p0spine1". `port` is the plane's interface.
[[nodiscard]] std::vector<std::string> suspects(const std::optional<LocalTopology> &topology,
						const std::string &port, const Element &site,
						Blame blame);

// All but whether the fault is denied.
[[nodiscard]] FaultReport report_fault(const std::optional<LocalTopology> &topology,
				       const std::string &port, const Element &site,
				       const Fault &fault, Time now);

[[nodiscard]] std::string describe_denial(const netlink::Denial &denial);

} // namespace mrc::daemon
