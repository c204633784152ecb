// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc ping and ip mrc trace: probes along one path to a peer, or along all of them.

#include "model/paths.hpp"
#include "names.hpp"
#include "objects.hpp"
#include "probing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <thread>

namespace mrc::ip {
namespace {

using namespace std::chrono;
using Topology = std::optional<model::LocalTopology>;
using netlink::Path;
using netlink::Probe;
using netlink::ProbeResult;

constexpr std::string_view ping_usage =
	R"(Usage: ip mrc ping ADDRESS [ all | PATH ] [ dev DEV ] [ profile ID ] [ size BYTES ]
                   [ timeout TIME ] [ count COUNT ] [ interval TIME ]
PATH := [ plane INDEX ] [ via SWITCH ] [ entropy EV ] [ sid ADDRESS [ segment ADDRESS ] ]
)";

constexpr std::string_view trace_usage =
	R"(Usage: ip mrc trace ADDRESS [ all | PATH ] [ dev DEV ] [ profile ID ] [ size BYTES ]
                    [ timeout TIME ]
PATH := [ plane INDEX ] [ via SWITCH ] [ entropy EV ] [ sid ADDRESS [ segment ADDRESS ] ]
)";

struct Request {
	Address peer;
	DeviceName dev;
	bool all = false;
	std::optional<std::uint8_t> plane;
	std::optional<std::string> via;
	std::optional<std::uint32_t> entropy;
	std::optional<Address> sid;
	std::optional<Address> segment;
	std::optional<std::uint32_t> profile;
	std::optional<std::uint16_t> size;
	microseconds timeout = default_probe_timeout;
	std::optional<std::uint32_t> count;
	std::optional<nanoseconds> interval;
};

Request parse_request(Args &args)
{
	Request request;
	const auto timeout = [&](Args &) {
		const auto time = args.time("timeout", microseconds{MRC_PROBE_TIMEOUT_MAX});
		request.timeout = std::max(ceil<microseconds>(time), 1us);
	};

	read_leading_device(args, request.dev);
	request.peer = args.host("ADDRESS");
	args.options({
		option("all", request.all),
		option("dev", request.dev),
		plane_option(request.plane),
		option("entropy", request.entropy),
		option("sid", request.sid),
		option("segment", request.segment),
		option("profile", request.profile),
		option("size", request.size),
		{"timeout", timeout},
		option("count", request.count, 1, 1'000'000),
		{"interval", [&](Args &) { request.interval = args.time("interval", 1h); }},
		option("via", request.via),
	});
	if (request.all && (request.plane || request.entropy || request.sid || request.via))
		throw UsageError{R"(Error: "all" and the choice of a path exclude each other.)"};
	if (request.segment && !request.sid)
		throw UsageError{R"(Error: "segment" needs "sid".)"};
	return request;
}

bool is_chosen(const Path &path, const Request &request)
{
	return passes(request.plane, path.plane) && passes(request.sid, path.sid) &&
	       passes(request.segment, path.segment) &&
	       (!request.entropy || *request.entropy - path.entropy < path.variants);
}

// A path that the peer's profile does not yield can be probed too, if it is given in full.
std::vector<Path> choose_paths(Session &session, Ifindex ifindex, const Request &request,
			       const Topology &topology)
{
	auto paths = session.kernel().resolve(ifindex, request.peer, request.profile);
	const auto encap = paths.empty() ? netlink::Encap::none : paths.front().encap;
	const bool needs_sid = encap != netlink::Encap::none;

	std::erase_if(paths, [&](const Path &path) {
		return !is_chosen(path, request) ||
		       !crosses(request.via, switches_on(path, topology));
	});
	if (paths.empty() && !request.via && request.plane &&
	    (request.sid || (request.entropy && !needs_sid)))
		paths.push_back({.ifindex = ifindex,
				 .peer = request.peer,
				 .plane = *request.plane,
				 .entropy = 0xc000,
				 .encap = needs_sid ? encap : netlink::Encap::seg6_reduced,
				 .sid = request.sid,
				 .segment = request.segment});
	if (paths.empty())
		throw UsageError{
			fmt::format(R"(Error: no such path; "ip mrc ev get {}" lists them.)",
				    request.peer.text())};
	for (auto &path : paths)
		path.entropy = request.entropy.value_or(path.entropy);
	return paths;
}

Record name_path(const Path &path, const std::vector<std::string> &switches = {})
{
	return Record{}
		.pair("plane", path.plane)
		.pair("via", switches.empty() ? std::nullopt : std::optional{switches})
		.pair("sid", path.sid)
		.pair("segment", path.segment)
		.shown(!path.sid)
		.hex("entropy", path.entropy)
		.shown(true)
		.flag("denied", path.state == netlink::EvState::denied);
}

std::string why_not(std::uint32_t error)
{
	switch (error) {
	case 0:
		return {};
	case ETIMEDOUT:
		return "no answer";
	case ENETDOWN:
		return "no carrier";
	case ENODEV:
		return "no such plane";
	case EMSGSIZE:
		return "larger than the plane's MTU";
	default:
		return std::strerror(static_cast<int>(error));
	}
}

// Both commands end with a count, and fail if a path that may carry data does not answer.
class Outcome {
public:
	void add(const Path &path, bool answered, const Record &record)
	{
		answered_ += answered ? 1 : 0;
		failed_ = failed_ || (!answered && path.state != netlink::EvState::denied);
		all_.push_back(record);
		if (!answered)
			silent_.push_back(record);
	}

	// The summary, if there is one, takes the place of the paths.
	void print(Session &session, std::span<const Record> summary = {}) const
	{
		const auto &style = session.style();

		if (style.brief && !style.json)
			session.print(silent_);
		else
			session.print(summary.empty() ? all_ : summary);
		if (!style.json)
			session.print_text(
				fmt::format("{} of {} paths answered", answered_, all_.size()));
		if (failed_ || !answered_)
			session.report_failure();
	}

private:
	std::vector<Record> all_;
	std::vector<Record> silent_;
	unsigned answered_ = 0;
	bool failed_ = false;
};

struct Tally {
	std::uint32_t sent = 0;
	std::uint32_t received = 0;
	std::uint32_t error = 0;
	std::uint64_t min_ns = UINT64_MAX;
	std::uint64_t max_ns = 0;
	std::uint64_t sum_ns = 0;

	void add(const ProbeResult &result)
	{
		sent++;
		if (result.error) {
			error = result.error;
			return;
		}
		received++;
		min_ns = std::min(min_ns, result.rtt_ns);
		max_ns = std::max(max_ns, result.rtt_ns);
		sum_ns += result.rtt_ns;
	}
};

Record describe(Record record, const Tally &tally)
{
	record.pair("sent", tally.sent).pair("received", tally.received);
	if (!tally.received)
		return record.json("error", why_not(tally.error))
			.text("(" + why_not(tally.error) + ")");

	const auto mean_ns = tally.sum_ns / tally.received;
	return record.json("rtt_min_ns", tally.min_ns)
		.json("rtt_avg_ns", mean_ns)
		.json("rtt_max_ns", tally.max_ns)
		.text(fmt::format("rtt {}/{}/{}", format_ns(tally.min_ns), format_ns(mean_ns),
				  format_ns(tally.max_ns)));
}

// A line for each plane; and under it, if the plane works at all, those of its paths that do not.
std::vector<Record> summarise(std::span<const Path> paths, std::span<const Tally> tallies,
			      const std::map<unsigned, Tally> &planes, const Topology &topology)
{
	std::vector<Record> records;

	for (const auto &[plane, total] : planes) {
		const auto count =
			static_cast<std::size_t>(std::ranges::count(paths, plane, &Path::plane));
		std::vector<Record> silent;

		for (std::size_t i = 0; i < paths.size(); i++)
			if (paths[i].plane == plane && tallies[i].received == 0)
				silent.push_back(describe(
					name_path(paths[i], switches_on(paths[i], topology)),
					tallies[i]));
		records.push_back(describe(Record{}.pair("plane", plane)
						   .pair("paths", count)
						   .pair("answered", count - silent.size()),
					   total));
		if (total.received != 0)
			records.back().lines("silent", silent);
	}
	return records;
}

void ping(Session &session, Args &args)
{
	const auto request = parse_request(args);
	const auto ifindex = session.device(request.dev);
	const auto topology = find_topology(session.kernel(), ifindex);
	const auto paths = choose_paths(session, ifindex, request, topology);
	std::vector<Probe> probes;
	std::vector<Tally> tallies(paths.size());
	std::map<unsigned, Tally> planes;
	netlink::Prober prober;
	Outcome outcome;

	for (const auto &path : paths)
		probes.emplace_back(model::probe_along(path)).size = request.size;
	for (std::uint32_t round = 0; round < request.count.value_or(3); round++) {
		if (round)
			std::this_thread::sleep_for(request.interval.value_or(10ms));
		const auto results = prober.run(ifindex, probes, request.timeout);
		for (std::size_t i = 0; i < paths.size(); i++) {
			tallies[i].add(results[i]);
			planes[paths[i].plane].add(results[i]);
		}
	}
	for (std::size_t i = 0; i < paths.size(); i++)
		outcome.add(
			paths[i], tallies[i].received,
			describe(name_path(paths[i], switches_on(paths[i], topology)), tallies[i]));
	if (is_summarised(paths.size(), session.style()))
		outcome.print(session, summarise(paths, tallies, planes, topology));
	else
		outcome.print(session);
}

struct Hop {
	std::string node;
	Probe probe;
};

// A switch cannot answer a probe, so the probe for it is routed back to this host from there.
std::vector<Hop> hops_of(const Path &path, const Topology &topology)
{
	std::vector<Hop> hops;

	if (topology && path.sid) {
		const auto [plane, spine, leaf, host] = topology->way_of(path);

		hops.push_back(
			{topology->name_leaf(plane, topology->leaf), topology->probe(plane, {})});
		if (spine && leaf) {
			hops.push_back({topology->name_spine(plane, *spine),
					topology->probe(plane, model::loop_to({plane, spine}))});
			hops.push_back(
				{topology->name_leaf(plane, *leaf),
				 topology->probe(plane, model::loop_to({plane, spine, leaf}))});
		}
	}
	hops.push_back({path.peer.text(), model::probe_along(path)});
	return hops;
}

Record describe(const Path &path, std::span<const Hop> hops, std::span<const ProbeResult> results)
{
	auto record = name_path(path).json("reached", !results.back().error);
	std::vector<Record> lines;

	for (std::size_t i = 0; i < hops.size(); i++) {
		auto &line = lines.emplace_back().name("hop", i + 1).name("node", hops[i].node, 16);
		if (const auto why = why_not(results[i].error); !why.empty())
			line.json("error", why).text("* (" + why + ")");
		else
			line.time("rtt", results[i].rtt_ns);
	}
	return record.lines("hops", lines);
}

void trace(Session &session, Args &args)
{
	const auto request = parse_request(args);
	if (request.count || request.interval)
		throw UsageError{R"(Error: "count" and "interval" are for "ip mrc ping".)"};

	const auto ifindex = session.device(request.dev);
	const auto topology = find_topology(session.kernel(), ifindex);
	const auto paths = choose_paths(session, ifindex, request, topology);
	std::vector<std::vector<Hop>> hops;
	std::vector<Probe> probes;

	for (const auto &path : paths)
		for (const auto &hop : hops.emplace_back(hops_of(path, topology)))
			probes.emplace_back(hop.probe).size = request.size;

	netlink::Prober prober;
	const auto results = probe_with_retries(prober, ifindex, probes, request.timeout);
	std::span rest{results};
	Outcome outcome;

	for (std::size_t i = 0; i < paths.size(); i++) {
		const auto own = rest.first(hops[i].size());
		outcome.add(paths[i], !own.back().error, describe(paths[i], hops[i], own));
		rest = rest.subspan(own.size());
	}
	outcome.print(session);
}

} // namespace

constexpr Object ping_object{"ping", ping_usage, ping, {}, true};
constexpr Object trace_object{"trace", trace_usage, trace, {}, true};

} // namespace mrc::ip
