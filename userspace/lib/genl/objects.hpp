// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The objects of the "mrc" netlink family, as plain values. <linux/mrc_netlink.h> says what each
// member means. An empty member is not sent, so the kernel keeps its value or takes the default.

#pragma once

#include "common/address.hpp"

#include <linux/mrc_netlink.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mrc::netlink {

using Ifindex = std::uint32_t;

enum class EvType : std::uint8_t {
	ecmp = MRC_EV_TYPE_ECMP,
	structured = MRC_EV_TYPE_STRUCTURED,
	srv6 = MRC_EV_TYPE_SRV6,
};

enum class Encap : std::uint8_t {
	none = MRC_ENCAP_NONE,
	seg6 = MRC_ENCAP_SEG6,
	seg6_reduced = MRC_ENCAP_SEG6_REDUCED,
};

enum class FieldSource : std::uint8_t {
	plane = MRC_FIELD_SOURCE_PLANE,
	uplink = MRC_FIELD_SOURCE_UPLINK,
	leaf = MRC_FIELD_SOURCE_LEAF,
	peer = MRC_FIELD_SOURCE_PEER,
};

enum class EvState : std::uint8_t {
	good = MRC_EV_STATE_GOOD,
	skip = MRC_EV_STATE_SKIP,
	assumed_bad = MRC_EV_STATE_ASSUMED_BAD,
	denied = MRC_EV_STATE_DENIED,
};

enum class ConnType : std::uint8_t {
	stream = MRC_CONN_TYPE_STREAM,
	rdm = MRC_CONN_TYPE_RDM,
};

enum class ConnState : std::uint8_t {
	idle = MRC_CONN_STATE_IDLE,
	connecting = MRC_CONN_STATE_CONNECTING,
	ready = MRC_CONN_STATE_READY,
	failed = MRC_CONN_STATE_FAILED,
	listening = MRC_CONN_STATE_LISTENING,
};

struct Device {
	static constexpr std::uint16_t min_pkey = 0x8001;
	static constexpr std::uint16_t default_pkey = 0xffff;
	static constexpr std::uint8_t default_dscp_data = 10;
	static constexpr std::uint8_t default_dscp_retx = 12;
	static constexpr std::uint8_t default_dscp_no_trim = 0;
	static constexpr std::uint8_t default_dscp_control = 48;
	static constexpr std::uint8_t default_dscp_trimmed = 49;
	static constexpr std::uint8_t default_dscp_trimmed_last_hop = 50;

	Ifindex ifindex = 0;
	std::optional<std::uint16_t> udp_port{};
	std::optional<std::uint16_t> pkey{};
	std::optional<std::uint8_t> dscp_data{};
	std::optional<std::uint8_t> dscp_retx{};
	std::optional<std::uint8_t> dscp_no_trim{};
	std::optional<std::uint8_t> dscp_control{};
	std::optional<std::uint8_t> dscp_trimmed{};
	std::optional<std::uint8_t> dscp_trimmed_last_hop{};
	std::optional<Prefix> locator{};

	// Only reported.
	std::string ifname{};
	std::vector<Address> addresses{};
	std::uint32_t planes = 0;
	std::uint32_t usable_planes = 0;
	bool seg6 = false;

	bool operator==(const Device &) const = default;
};

struct Plane {
	Ifindex ifindex = 0;
	std::optional<std::uint8_t> index{};
	std::optional<Ifindex> link{};
	std::optional<Address> gateway{}; // Address{} makes the plane on-link
	std::optional<std::uint32_t> rate_mbps{};
	std::optional<bool> enabled{};

	// Only reported.
	std::string link_name{};
	bool carrier = false;
	bool resolved = false;
	std::uint32_t mtu = 0;
	std::uint32_t effective_rate_mbps = 0;
	std::uint64_t tx_packets = 0;
	std::uint64_t tx_bytes = 0;
	std::uint64_t rx_packets = 0;
	std::uint64_t rx_bytes = 0;
	std::uint64_t tx_dropped = 0;

	bool operator==(const Plane &) const = default;
};

struct Route {
	Ifindex ifindex = 0;
	Prefix prefix{};
	std::uint32_t ev_profile = 0;
	std::uint32_t cc_profile = 0;
	std::uint32_t leaf = 0;
	std::string owner{};

	bool operator==(const Route &) const = default;
};

struct TemplateField {
	FieldSource source = FieldSource::plane;
	std::uint8_t offset = 0;
	std::uint8_t width = 0;
	std::uint32_t base = 0;
	std::optional<std::uint32_t> count{};
	std::optional<std::uint8_t> peer_offset{};

	bool operator==(const TemplateField &) const = default;
};

struct EvEntry {
	std::uint8_t plane = 0;
	std::optional<std::uint32_t> entropy{};
	std::optional<Address> sid{};
	std::optional<Address> segment{};

	bool operator==(const EvEntry &) const = default;
};

struct EvProfile {
	Ifindex ifindex = 0;
	std::uint32_t id = 0;
	std::string owner{};
	EvType type = EvType::ecmp;
	std::optional<Encap> encap{};
	std::optional<std::uint16_t> evs{};
	std::optional<std::uint16_t> spares{};
	std::optional<std::uint16_t> min_active{};
	std::optional<std::uint32_t> entropy{};
	std::optional<Address> sid{};
	std::optional<Address> segment{};
	std::optional<std::uint8_t> block_len{};
	std::vector<TemplateField> fields{};
	std::vector<EvEntry> entries{};

	// Whether any path has more uSIDs than fit in one address.
	[[nodiscard]] bool has_segment() const
	{
		return segment || std::ranges::any_of(entries, [](const auto &entry) {
			       return entry.segment.has_value();
		       });
	}

	bool operator==(const EvProfile &) const = default;
};

struct CcProfile {
	Ifindex ifindex = 0;
	std::uint32_t id = 0;
	std::string owner{};
	std::optional<std::uint32_t> base_rtt_ns{};
	std::optional<std::uint32_t> target_delay_ns{};
	std::optional<std::uint32_t> qa_threshold_ns{};
	std::optional<std::uint32_t> adjust_period_ns{};
	std::optional<std::uint32_t> adjust_bytes{};
	std::optional<std::uint32_t> max_cwnd{};
	std::optional<std::uint32_t> fi{};
	std::optional<std::uint32_t> eta{};
	std::optional<std::uint32_t> fi_scale{}; // this and the next two in thousandths
	std::optional<std::uint32_t> gamma{};
	std::optional<std::uint32_t> max_md_jump{};
	std::optional<std::uint8_t> qa_gate{};
	bool disable_qa = false;

	bool operator==(const CcProfile &) const = default;
};

struct Denial {
	Ifindex ifindex = 0;
	std::optional<std::uint32_t> id{}; // reported; if given, all that removal looks at
	std::string owner{};
	std::string reason{};
	std::optional<std::uint8_t> plane{};
	std::optional<std::uint16_t> usid{};
	std::optional<std::uint16_t> next_usid{};
	std::optional<Address> sid{};
	std::optional<Address> sid_mask{};
	std::optional<std::uint32_t> entropy{};
	std::optional<std::uint32_t> entropy_mask{};
	std::optional<std::uint32_t> ev_profile{};
	std::optional<Prefix> peer{};

	bool operator==(const Denial &) const = default;
};

struct Path {
	Ifindex ifindex = 0;
	Address peer{};
	Address local{};
	std::uint32_t ev_profile = 0;
	std::uint8_t plane = 0;
	std::uint32_t entropy = 0;
	std::uint16_t variants = 1;
	Encap encap = Encap::none;
	std::optional<Address> sid{};
	std::optional<Address> segment{};
	EvState state = EvState::good;
	bool spare = false;
	std::uint64_t rtt_ns = 0;
	std::uint64_t packets = 0;
	std::uint64_t losses = 0;
};

struct Connection {
	Ifindex ifindex = 0;
	ConnType type = ConnType::stream;
	ConnState state = ConnState::idle;
	std::uint32_t error = 0;
	Address local{};
	std::uint16_t local_port = 0;
	std::optional<std::uint32_t> local_qpn{};
	Address peer{};
	std::uint16_t peer_port = 0;
	std::optional<std::uint32_t> peer_qpn{};
	std::uint32_t uid = 0;
	std::uint64_t inode = 0;
	std::uint32_t pmtu = 0;
	std::uint64_t srtt_ns = 0;
	std::uint64_t base_rtt_ns = 0;
	std::uint32_t cwnd = 0;
	std::uint32_t inflight = 0;
	std::uint32_t window = 0;
	std::uint64_t tx_bytes = 0;
	std::uint64_t rx_bytes = 0;
	std::uint64_t retransmits = 0;
	std::array<std::uint64_t, MRC_PLANES_MAX> plane_packets{};
	std::optional<std::uint32_t> queued{}; // only a listener has these two
	std::optional<std::uint32_t> backlog{};
	std::optional<std::uint32_t> target_delay_ns{};
	std::optional<std::uint32_t> max_cwnd{};
};

struct Counter {
	std::string name{};
	std::uint64_t value = 0;
};

struct Stats {
	Ifindex ifindex = 0;
	std::vector<Counter> counters{};
};

struct Probe {
	std::uint8_t plane = 0;
	std::optional<Address> peer{}; // with none, `sid` must lead back to this host
	std::optional<Address> local{};
	std::optional<std::uint32_t> entropy{};
	std::optional<Address> sid{};
	std::optional<Address> segment{};
	std::optional<Encap> encap{};
	std::optional<std::uint16_t> size{};
	std::optional<std::uint8_t> dscp{};
	std::optional<std::uint32_t> port_status{};
};

struct ProbeResult {
	std::uint32_t error = 0; // a positive errno
	std::uint8_t plane = 0;
	std::uint64_t rtt_ns = 0;
};

struct ProbeBatch {
	Ifindex ifindex = 0;
	std::uint64_t cookie = 0;
	std::optional<std::uint32_t> timeout_us{};
	std::vector<Probe> probes{};
};

struct ProbeReport {
	Ifindex ifindex = 0;
	std::uint64_t cookie = 0;
	std::vector<ProbeResult> results{}; // in the order of the batch's probes
};

// The words for an enumeration's values, as commands and files spell them, indexed by value.
template <typename Enum>
inline constexpr auto names_of = nullptr;

template <>
inline constexpr auto names_of<EvType> = std::to_array<std::string_view>({"ecmp", "structured",
									  "srv6"});
template <>
inline constexpr auto names_of<Encap> = std::to_array<std::string_view>({"none", "seg6",
									 "seg6-reduced"});
template <>
inline constexpr auto names_of<FieldSource> = std::to_array<std::string_view>({"plane", "uplink",
									       "leaf", "peer"});
template <>
inline constexpr auto names_of<EvState> =
	std::to_array<std::string_view>({"good", "skip", "assumed-bad", "denied"});
template <>
inline constexpr auto names_of<ConnType> = std::to_array<std::string_view>({"unknown", "stream",
									    "rdm"});
template <>
inline constexpr auto names_of<ConnState> =
	std::to_array<std::string_view>({"idle", "connecting", "ready", "failed", "listening"});

// A newer kernel may report a value that has no name here.
template <typename Enum>
[[nodiscard]] constexpr std::string_view name_of(Enum value)
{
	const auto index = static_cast<std::size_t>(value);
	return index < names_of<Enum>.size() ? names_of<Enum>[index] : "unknown";
}

} // namespace mrc::netlink
