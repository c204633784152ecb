// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc conn

#include "objects.hpp"

#include <fmt/core.h>

#include <cstring>
#include <numeric>

namespace mrc::ip {
namespace {

constexpr std::string_view usage =
	R"(Usage: ip mrc conn [ show [ dev DEV ] [ peer PREFIX ] [ port PORT ] [ type { stream | rdm } ]
                   [ state { idle | connecting | ready | failed | listening } ]
                   [ pid PID ] [ process NAME ] ]
)";

using netlink::Connection;
using netlink::ConnState;

struct Selector {
	DeviceName dev;
	std::optional<Prefix> peer;
	std::optional<std::uint16_t> port;
	std::optional<netlink::ConnType> type;
	std::optional<ConnState> state;
	std::optional<std::uint32_t> pid;
	std::optional<std::string> process;
};

Selector parse(Args &args)
{
	Selector wanted;
	const auto read_type = [&](Args &) {
		// The types are numbered from 1.
		const auto names = Keywords{netlink::names_of<netlink::ConnType>}.subspan(1);
		wanted.type = static_cast<netlink::ConnType>(args.choose("type", names) + 1);
	};

	args.options({
		option("dev", wanted.dev),
		peer_option(wanted.peer),
		option("port", wanted.port),
		{"type", read_type},
		option("state", wanted.state),
		option("pid", wanted.pid),
		option("process", wanted.process),
	});
	return wanted;
}

// The listeners that take connections on the chosen device, and then its connections.
std::vector<Connection> list(Session &session, const DeviceName &dev)
{
	const auto ifindex = session.devices(dev);
	const auto connections = session.kernel().connections(ifindex);
	auto all = session.kernel().listeners(ifindex);

	std::ranges::sort(all, {}, &Connection::local_port);
	all.insert(all.end(), connections.begin(), connections.end());
	return all;
}

bool matches(const Selector &wanted, const Connection &conn, const Style &style)
{
	const bool listens = conn.state == ConnState::listening;

	return (listens ? !wanted.peer : !wanted.peer || wanted.peer->contains(conn.peer)) &&
	       (listens ? conn.local.is_unspecified() || style.wants(conn.local)
			: style.wants(conn.peer)) &&
	       (passes(wanted.port, conn.local_port) || passes(wanted.port, conn.peer_port)) &&
	       passes(wanted.type, conn.type) && passes(wanted.state, conn.state);
}

bool matches(const Selector &wanted, std::span<const Process> holders)
{
	// The kernel keeps only the start of a long name.
	constexpr std::size_t name_max = 15;

	return (!wanted.pid && !wanted.process) ||
	       std::ranges::any_of(holders, [&](const Process &holder) {
		       return passes(wanted.pid, holder.pid) &&
			      (!wanted.process ||
			       wanted.process->substr(0, name_max) == holder.name);
	       });
}

void show(Session &session, Args &args)
{
	const auto wanted = parse(args);
	auto connections = list(session, wanted.dev);
	SocketHolders holders;
	std::vector<Record> records;

	std::erase_if(connections,
		      [&](const auto &conn) { return !matches(wanted, conn, session.style()); });
	for (const auto &conn : connections)
		holders[conn.inode];
	find_holders(holders);

	for (const auto &conn : connections)
		if (matches(wanted, holders[conn.inode]))
			records.push_back(describe(conn, session.name_of(conn.ifindex),
						   holders[conn.inode], session.style()));
	session.print(records);
}

void add_processes(Record &record, std::span<const Process> processes, const Style &style)
{
	std::vector<Record> records;

	for (const auto &process : processes) {
		if (style.json)
			records.emplace_back()
				.json("name", process.name)
				.json("pid", process.pid)
				.json("fd", process.fd);
		else
			record.text(fmt::format("process {}[{}]", process.name, process.pid));
	}
	record.json("processes", records);
}

void add_shares(Record &record, const netlink::Connection &conn, const Style &style)
{
	const auto &packets = conn.plane_packets;
	const auto total = std::accumulate(packets.begin(), packets.end(), std::uint64_t{});
	std::array<double, MRC_PLANES_MAX> shares{};

	if (total)
		record.line().text("shares");
	for (std::size_t plane = 0; plane < packets.size(); plane++) {
		if (packets.at(plane) == 0)
			continue;
		shares.at(plane) =
			static_cast<double>(packets.at(plane)) / static_cast<double>(total);
		if (!style.json && !style.brief)
			record.text(fmt::format("{}:{:.1f}%", plane, 100 * shares.at(plane)));
	}
	record.json("plane_shares", shares);
}

} // namespace

constexpr Object conn_object{"conn", usage, show};

Record describe(const netlink::Connection &conn, const std::string &dev,
		std::span<const Process> processes, const Style &style)
{
	const bool listens = conn.state == ConnState::listening;
	const bool full = !style.brief;
	Record record{style.json ? Form::json : Form::text};

	record.name("type", conn.type, full ? 0 : 6)
		.name("state", conn.state, full ? 0 : 10)
		.json("local", conn.local)
		.json("local_port", conn.local_port)
		.json("peer", conn.peer)
		.json("peer_port", conn.peer_port);
	if (!style.json)
		record.text(Endpoint{conn.local, conn.local_port}.text(), full ? 0 : 28)
			.text(full && !listens ? "peer" : "")
			.text(listens ? "" : Endpoint{conn.peer, conn.peer_port}.text(),
			      full ? 0 : 28);
	record.shown(full)
		.pair("dev", dev)
		.pair("queued", conn.queued)
		.pair("backlog", conn.backlog);
	record.pair("error", conn.error ? std::strerror(static_cast<int>(conn.error)) : "");
	add_processes(record.shown(true), processes, style);

	record.shown(full && !listens)
		.line()
		.time("rtt", conn.srtt_ns)
		.time("base_rtt", conn.base_rtt_ns)
		.size("cwnd", conn.cwnd)
		.size("inflight", conn.inflight)
		.pair("window", conn.window)
		.pair("pmtu", conn.pmtu);
	add_shares(record, conn, style);
	record.shown(full && style.details)
		.line()
		.time("target_delay", conn.target_delay_ns)
		.size("max_cwnd", conn.max_cwnd)
		.pair("local_qpn", conn.local_qpn)
		.pair("peer_qpn", conn.peer_qpn)
		.pair("uid", conn.uid)
		.pair("inode", conn.inode);
	record.shown(full && style.stats && !listens)
		.line()
		.pair("tx_bytes", conn.tx_bytes)
		.pair("rx_bytes", conn.rx_bytes)
		.pair("retransmits", conn.retransmits)
		.pair("plane_packets", conn.plane_packets);
	return record;
}

} // namespace mrc::ip
