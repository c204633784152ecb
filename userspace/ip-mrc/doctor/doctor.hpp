// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// "ip mrc doctor" gathers facts in a survey. judge() then finds causes and remedies, with no I/O.

#pragma once

#include "genl/client.hpp"
#include "genl/firewall.hpp"
#include "genl/links.hpp"

#include <map>
#include <set>

namespace mrc::ip {

struct HostSurvey {
	bool module_loaded = false;
	bool module_installed = false;
	bool modules_disabled = false;
	std::string kernel_release{};
	std::string kernel_log{};
	std::optional<std::uint64_t> locked_memory{}; // in bytes; empty if unlimited
};

// A link that was probed, or a whole path where the links are not known.
struct Stretch {
	enum class Kind { host_link, inner_link, path };
	// Why its silence is no error.
	enum class Excuse { none, drained, unbuilt };

	// A limit that was not measured, because too many links have one.
	static constexpr unsigned unmeasured = 0;

	Kind kind = Kind::host_link;
	unsigned plane = 0;
	std::string name{};
	bool answers = false;
	// The largest packet that crossed it, if the planes allow larger ones.
	std::optional<unsigned> limit{};
	Excuse excuse = Excuse::none;
};

// An address of the fabric that the IP routing table does not send by the mrc device.
struct Detour {
	Prefix to{};		// a peer, or one of the device's subnets
	std::string link{};	// where the route leads; empty if there is none
	bool mrc_route = false; // a route of the device's own covers it, so MRC gets through
	bool filtered = false;	// rp_filter drops what comes from there by the mrc device
};

struct PeerSurvey {
	Address address;
	int error = 0; // of a connection to a port where nothing should listen
	bool answers_tcp = false;
	// Set if no path is left. With no denial in it, the planes are drained.
	std::optional<std::vector<netlink::Denial>> denied_by{};
	// By DSCP, the planes on which only the control class gets there.
	std::map<unsigned, std::set<unsigned>> lost_classes{};
};

struct DeviceSurvey {
	netlink::Device device{};
	bool up = false;
	std::vector<netlink::Plane> planes{};
	std::vector<netlink::EvProfile> profiles{}; // those in use
	std::vector<Detour> detours{};
	// Each is probed only if the links that lead to it carry packets of every size.
	std::vector<Stretch> stretches{};
	// Maps a miscabled plane to the plane that its cable leads into.
	std::map<unsigned, unsigned> cabled_to{};
	// What could not be probed, and why.
	std::string unprobed{};
	std::vector<netlink::Denial> denials{}; // but for those of mrcd's faults
	std::set<unsigned> drained_planes{};
	std::vector<netlink::Chain> firewall{};
	// Those that overflowed during the survey.
	std::vector<netlink::NeighbourTable> full_tables{};
	std::optional<PeerSurvey> peer{};

	[[nodiscard]] unsigned smallest_mtu() const;
};

[[nodiscard]] inline unsigned index_of(const netlink::Plane &plane)
{
	return plane.index.value_or(0);
}

[[nodiscard]] HostSurvey survey_host();
[[nodiscard]] PeerSurvey knock(netlink::Ifindex ifindex, const Address &peer);
[[nodiscard]] DeviceSurvey survey_device(netlink::Client &kernel, netlink::Links &links,
					 const netlink::Device &device,
					 const std::optional<Address> &peer);

enum class Severity { ok, skipped, warning, error };

struct Finding {
	Severity severity = Severity::ok;
	std::string_view check; // a permanent name, for scripts
	std::string cause{};
	std::string remedy{};
};

[[nodiscard]] std::vector<Finding> judge(const HostSurvey &host);
[[nodiscard]] std::vector<Finding> judge(const DeviceSurvey &survey);

} // namespace mrc::ip
