// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Which attribute carries which member of each object. Private to this library.

#pragma once

#include "genl/attributes.hpp"
#include "genl/objects.hpp"

#include <linux/genetlink.h>

namespace mrc::netlink {

template <typename Io>
constexpr bool reads = std::is_same_v<Io, Reader>;

template <typename Io>
void describe(Io &io, Device &device)
{
	io(MRC_A_DEV_IFINDEX, device.ifindex);
	io(MRC_A_DEV_UDP_PORT, device.udp_port);
	io(MRC_A_DEV_PKEY, device.pkey);
	io(MRC_A_DEV_DSCP_DATA, device.dscp_data);
	io(MRC_A_DEV_DSCP_RETX, device.dscp_retx);
	io(MRC_A_DEV_DSCP_NO_TRIM, device.dscp_no_trim);
	io(MRC_A_DEV_DSCP_CONTROL, device.dscp_control);
	io(MRC_A_DEV_DSCP_TRIMMED, device.dscp_trimmed);
	io(MRC_A_DEV_DSCP_TRIMMED_LAST_HOP, device.dscp_trimmed_last_hop);
	io.prefix(MRC_A_DEV_LOCATOR, MRC_A_DEV_LOCATOR_LEN, device.locator);
	if constexpr (reads<Io>) {
		io(MRC_A_DEV_IFNAME, device.ifname);
		io(MRC_A_DEV_ADDRESS, device.addresses);
		io(MRC_A_DEV_PLANES, device.planes);
		io(MRC_A_DEV_USABLE_PLANES, device.usable_planes);
		io.flag(MRC_A_DEV_SEG6, device.seg6);
	}
}

template <typename Io>
void describe(Io &io, Plane &plane)
{
	io(MRC_A_PLANE_IFINDEX, plane.ifindex);
	io(MRC_A_PLANE_INDEX, plane.index);
	io(MRC_A_PLANE_LINK, plane.link);
	io(MRC_A_PLANE_GATEWAY, plane.gateway);
	io(MRC_A_PLANE_RATE_MBPS, plane.rate_mbps);
	io(MRC_A_PLANE_ENABLED, plane.enabled);
	if constexpr (reads<Io>) {
		io(MRC_A_PLANE_LINK_NAME, plane.link_name);
		io(MRC_A_PLANE_CARRIER, plane.carrier);
		io(MRC_A_PLANE_RESOLVED, plane.resolved);
		io(MRC_A_PLANE_MTU, plane.mtu);
		io(MRC_A_PLANE_EFFECTIVE_RATE_MBPS, plane.effective_rate_mbps);
		io(MRC_A_PLANE_TX_PACKETS, plane.tx_packets);
		io(MRC_A_PLANE_TX_BYTES, plane.tx_bytes);
		io(MRC_A_PLANE_RX_PACKETS, plane.rx_packets);
		io(MRC_A_PLANE_RX_BYTES, plane.rx_bytes);
		io(MRC_A_PLANE_TX_DROPPED, plane.tx_dropped);
	}
}

template <typename Io>
void describe(Io &io, Route &route)
{
	io(MRC_A_ROUTE_IFINDEX, route.ifindex);
	io.prefix(MRC_A_ROUTE_PREFIX, MRC_A_ROUTE_PREFIX_LEN, route.prefix);
	io(MRC_A_ROUTE_EV_PROFILE, route.ev_profile);
	io(MRC_A_ROUTE_CC_PROFILE, route.cc_profile);
	io(MRC_A_ROUTE_LEAF, route.leaf);
	io(MRC_A_ROUTE_OWNER, route.owner);
}

template <typename Io>
void describe(Io &io, TemplateField &field)
{
	io(MRC_A_FIELD_SOURCE, field.source);
	io(MRC_A_FIELD_OFFSET, field.offset);
	io(MRC_A_FIELD_WIDTH, field.width);
	io(MRC_A_FIELD_BASE, field.base);
	io(MRC_A_FIELD_COUNT, field.count);
	io(MRC_A_FIELD_PEER_OFFSET, field.peer_offset);
}

template <typename Io>
void describe(Io &io, EvEntry &entry)
{
	io(MRC_A_ENTRY_PLANE, entry.plane);
	io(MRC_A_ENTRY_ENTROPY, entry.entropy);
	io(MRC_A_ENTRY_SID, entry.sid);
	io(MRC_A_ENTRY_SEGMENT, entry.segment);
}

template <typename Io>
void describe(Io &io, EvProfile &profile)
{
	io(MRC_A_EV_PROFILE_IFINDEX, profile.ifindex);
	io(MRC_A_EV_PROFILE_ID, profile.id);
	io(MRC_A_EV_PROFILE_OWNER, profile.owner);
	io(MRC_A_EV_PROFILE_TYPE, profile.type);
	io(MRC_A_EV_PROFILE_ENCAP, profile.encap);
	io(MRC_A_EV_PROFILE_EVS, profile.evs);
	io(MRC_A_EV_PROFILE_SPARES, profile.spares);
	io(MRC_A_EV_PROFILE_MIN_ACTIVE, profile.min_active);
	io(MRC_A_EV_PROFILE_ENTROPY, profile.entropy);
	io(MRC_A_EV_PROFILE_SID, profile.sid);
	io(MRC_A_EV_PROFILE_SEGMENT, profile.segment);
	io(MRC_A_EV_PROFILE_BLOCK_LEN, profile.block_len);
	io(MRC_A_EV_PROFILE_FIELD, profile.fields);
	io(MRC_A_EV_PROFILE_ENTRY, profile.entries);
}

template <typename Io>
void describe(Io &io, CcProfile &profile)
{
	io(MRC_A_CC_PROFILE_IFINDEX, profile.ifindex);
	io(MRC_A_CC_PROFILE_ID, profile.id);
	io(MRC_A_CC_PROFILE_OWNER, profile.owner);
	io(MRC_A_CC_PROFILE_BASE_RTT_NS, profile.base_rtt_ns);
	io(MRC_A_CC_PROFILE_TARGET_DELAY_NS, profile.target_delay_ns);
	io(MRC_A_CC_PROFILE_QA_THRESHOLD_NS, profile.qa_threshold_ns);
	io(MRC_A_CC_PROFILE_ADJUST_PERIOD_NS, profile.adjust_period_ns);
	io(MRC_A_CC_PROFILE_ADJUST_BYTES, profile.adjust_bytes);
	io(MRC_A_CC_PROFILE_MAX_CWND, profile.max_cwnd);
	io(MRC_A_CC_PROFILE_FI, profile.fi);
	io(MRC_A_CC_PROFILE_ETA, profile.eta);
	io(MRC_A_CC_PROFILE_FI_SCALE, profile.fi_scale);
	io(MRC_A_CC_PROFILE_GAMMA, profile.gamma);
	io(MRC_A_CC_PROFILE_MAX_MD_JUMP, profile.max_md_jump);
	io(MRC_A_CC_PROFILE_QA_GATE, profile.qa_gate);
	io.flag(MRC_A_CC_PROFILE_DISABLE_QA, profile.disable_qa);
}

template <typename Io>
void describe(Io &io, Denial &denial)
{
	io(MRC_A_DENIAL_IFINDEX, denial.ifindex);
	io(MRC_A_DENIAL_ID, denial.id);
	io(MRC_A_DENIAL_OWNER, denial.owner);
	io(MRC_A_DENIAL_REASON, denial.reason);
	io(MRC_A_DENIAL_PLANE, denial.plane);
	io(MRC_A_DENIAL_USID, denial.usid);
	io(MRC_A_DENIAL_NEXT_USID, denial.next_usid);
	io(MRC_A_DENIAL_SID, denial.sid);
	io(MRC_A_DENIAL_SID_MASK, denial.sid_mask);
	io(MRC_A_DENIAL_ENTROPY, denial.entropy);
	io(MRC_A_DENIAL_ENTROPY_MASK, denial.entropy_mask);
	io(MRC_A_DENIAL_EV_PROFILE, denial.ev_profile);
	io.prefix(MRC_A_DENIAL_PEER, MRC_A_DENIAL_PEER_LEN, denial.peer);
}

inline void describe(Reader &io, Path &path)
{
	io(MRC_A_PATH_IFINDEX, path.ifindex);
	io(MRC_A_PATH_PEER, path.peer);
	io(MRC_A_PATH_LOCAL, path.local);
	io(MRC_A_PATH_EV_PROFILE, path.ev_profile);
	io(MRC_A_PATH_PLANE, path.plane);
	io(MRC_A_PATH_ENTROPY, path.entropy);
	io(MRC_A_PATH_VARIANTS, path.variants);
	io(MRC_A_PATH_ENCAP, path.encap);
	io(MRC_A_PATH_SID, path.sid);
	io(MRC_A_PATH_SEGMENT, path.segment);
	io(MRC_A_PATH_STATE, path.state);
	io.flag(MRC_A_PATH_SPARE, path.spare);
	io(MRC_A_PATH_RTT_NS, path.rtt_ns);
	io(MRC_A_PATH_PACKETS, path.packets);
	io(MRC_A_PATH_LOSSES, path.losses);
}

inline void describe(Reader &io, Connection &conn)
{
	io(MRC_A_CONN_IFINDEX, conn.ifindex);
	io(MRC_A_CONN_TYPE, conn.type);
	io(MRC_A_CONN_STATE, conn.state);
	io(MRC_A_CONN_ERROR, conn.error);
	io(MRC_A_CONN_LOCAL, conn.local);
	io(MRC_A_CONN_LOCAL_PORT, conn.local_port);
	io(MRC_A_CONN_LOCAL_QPN, conn.local_qpn);
	io(MRC_A_CONN_PEER, conn.peer);
	io(MRC_A_CONN_PEER_PORT, conn.peer_port);
	io(MRC_A_CONN_PEER_QPN, conn.peer_qpn);
	io(MRC_A_CONN_UID, conn.uid);
	io(MRC_A_CONN_INODE, conn.inode);
	io(MRC_A_CONN_PMTU, conn.pmtu);
	io(MRC_A_CONN_SRTT_NS, conn.srtt_ns);
	io(MRC_A_CONN_BASE_RTT_NS, conn.base_rtt_ns);
	io(MRC_A_CONN_CWND, conn.cwnd);
	io(MRC_A_CONN_INFLIGHT, conn.inflight);
	io(MRC_A_CONN_WINDOW, conn.window);
	io(MRC_A_CONN_TX_BYTES, conn.tx_bytes);
	io(MRC_A_CONN_RX_BYTES, conn.rx_bytes);
	io(MRC_A_CONN_RETRANSMITS, conn.retransmits);
	io(MRC_A_CONN_PLANE_PACKETS, conn.plane_packets);
	io(MRC_A_CONN_QUEUED, conn.queued);
	io(MRC_A_CONN_BACKLOG, conn.backlog);
	io(MRC_A_CONN_TARGET_DELAY_NS, conn.target_delay_ns);
	io(MRC_A_CONN_MAX_CWND, conn.max_cwnd);
}

inline void describe(Reader &io, Counter &counter)
{
	io(MRC_A_COUNTER_NAME, counter.name);
	io(MRC_A_COUNTER_VALUE, counter.value);
}

inline void describe(Reader &io, Stats &stats)
{
	io(MRC_A_STATS_IFINDEX, stats.ifindex);
	io(MRC_A_STATS_COUNTER, stats.counters);
}

inline void describe(Request &io, Probe &probe)
{
	io(MRC_A_PROBE_PLANE, probe.plane);
	io(MRC_A_PROBE_PEER, probe.peer);
	io(MRC_A_PROBE_LOCAL, probe.local);
	io(MRC_A_PROBE_ENTROPY, probe.entropy);
	io(MRC_A_PROBE_SID, probe.sid);
	io(MRC_A_PROBE_SEGMENT, probe.segment);
	io(MRC_A_PROBE_ENCAP, probe.encap);
	io(MRC_A_PROBE_SIZE, probe.size);
	io(MRC_A_PROBE_DSCP, probe.dscp);
	io(MRC_A_PROBE_PORT_STATUS, probe.port_status);
}

inline void describe(Request &io, ProbeBatch &batch)
{
	io(MRC_A_BATCH_IFINDEX, batch.ifindex);
	io(MRC_A_BATCH_COOKIE, batch.cookie);
	io(MRC_A_BATCH_TIMEOUT_US, batch.timeout_us);
	io(MRC_A_BATCH_PROBE, batch.probes);
}

inline void describe(Reader &io, ProbeResult &result)
{
	io(MRC_A_RESULT_ERROR, result.error);
	io(MRC_A_RESULT_PLANE, result.plane);
	io(MRC_A_RESULT_RTT_NS, result.rtt_ns);
}

inline void describe(Reader &io, ProbeReport &report)
{
	io(MRC_A_BATCH_IFINDEX, report.ifindex);
	io(MRC_A_BATCH_COOKIE, report.cookie);
	io(MRC_A_BATCH_RESULT, report.results);
}

inline Request make_command(std::uint16_t family, std::uint8_t command)
{
	return {family, 0,
		genlmsghdr{.cmd = command, .version = MRC_FAMILY_VERSION, .reserved = 0}};
}

inline std::uint8_t command_of(nlmsghdr &message)
{
	return static_cast<genlmsghdr *>(nlmsg_data(&message))->cmd;
}

template <typename Object>
Request encode(std::uint16_t family, std::uint8_t command, Object object)
{
	auto request = make_command(family, command);

	describe(request, object);
	return request;
}

template <typename Object>
Object decode(nlmsghdr &message)
{
	Reader reader{message, GENL_HDRLEN};
	Object object;

	describe(reader, object);
	return object;
}

} // namespace mrc::netlink
