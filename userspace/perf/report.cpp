// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "perf/report.hpp"

#include "common/check.hpp"
#include "common/units.hpp"
#include "perf/channel.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

namespace mrc::perf {

namespace {

using Json = nlohmann::ordered_json;

void flush()
{
	check(std::fflush(stdout), "write the result");
}

void emit(const Json &object)
{
	fmt::print("{}\n", object.dump(-1, ' ', false, Json::error_handler_t::replace));
	flush();
}

void line(std::string_view label, std::string_view text)
{
	fmt::print("{:<15}{}\n", label, text);
	flush();
}

Json heading(std::string_view test, std::string_view transport, bool verified = true)
{
	return {{"test", test}, {"transport", transport}, {"verified", verified}};
}

void add(Json &object, const Outcome &outcome)
{
	const Delivery &delivery = outcome.delivery;

	object["bytes"] = delivery.bytes;
	object["measured_bytes"] = delivery.measured_bytes;
	object["duration_ns"] = delivery.duration.count();
	object["gbps"] = gbps(delivery.measured_bytes, delivery.duration);
	object["longest_pause_ns"] = delivery.longest_pause.count();
	object["start_ns"] = outcome.start.count();
	object["connection_bytes"] = delivery.connection_bytes;
}

void add(Json &object, const Counters &counters)
{
	object["packets"] = counters.packets;
	object["retransmits"] = counters.retransmits;
	if (counters.subflows > 0)
		object["subflows"] = counters.subflows;
	if (counters.zerocopy_sends > 0) {
		object["zerocopy_sends"] = counters.zerocopy_sends;
		object["zerocopy_copied"] = counters.zerocopy_copied;
	}
	if (!counters.plane_packets.empty()) {
		object["plane_packets"] = counters.plane_packets;
		object["plane_shares"] = plane_shares(counters);
	}
}

Json to_json(const Summary &summary)
{
	return {{"min", summary.min.count()},
		{"median", summary.median.count()},
		{"p99", summary.p99.count()},
		{"max", summary.max.count()}};
}

Json to_json(const Standing &standing)
{
	Json object{{"transport", name_of(standing.transport)}, {"zerocopy", standing.zerocopy}};

	if (standing.transfer) {
		add(object, standing.transfer->outcome);
		add(object, standing.transfer->counters);
	}
	if (standing.latency)
		object["latency_ns"] = to_json(*standing.latency);
	if (standing.churn)
		object["per_second"] = standing.churn->per_second();
	if (standing.error)
		object["error"] = *standing.error;
	return object;
}

using Cells = std::array<std::string, 6>;

Cells to_cells(const Standing &standing)
{
	Cells cells{standing.title, "-", "-", "-", "-", standing.error ? "failed" : ""};

	if (standing.transfer) {
		const Delivery &delivery = standing.transfer->outcome.delivery;
		const Counters &counters = standing.transfer->counters;

		cells[1] = fmt::format("{:.2f}", gbps(delivery.measured_bytes, delivery.duration));
		if (!standing.error && counters.subflows > 0)
			cells[5] = fmt::format("subflows: {}", counters.subflows);
		if (counters.zerocopy_copied > 0)
			cells[5] = fmt::format("{} of {} sends copied", counters.zerocopy_copied,
					       counters.zerocopy_sends);
	}
	if (standing.latency) {
		cells[2] = format_time(standing.latency->median);
		cells[3] = format_time(standing.latency->p99);
	}
	if (standing.churn)
		cells[4] = fmt::format("{:.0f}", standing.churn->per_second());
	return cells;
}

void table_line(const Cells &cells)
{
	fmt::print("{:<24}{:>8}{:>11}{:>11}{:>15}{}{}\n", cells[0], cells[1], cells[2], cells[3],
		   cells[4], cells[5].empty() ? "" : "  ", cells[5]);
	flush();
}

// The text may be the peer's, which must not command the terminal or add a line to a log.
void complain(std::string_view test, std::string text)
{
	const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0; };

	std::ranges::replace_if(text, is_control, '?');
	fmt::print(stderr, "mrc-perf {}: {}\n", test, text);
}

void describe(const Delivery &delivery, bool verified)
{
	const double rate = gbps(delivery.measured_bytes, delivery.duration) * 1e9;

	line("delivered",
	     fmt::format("{} bytes, {} verified", delivery.bytes, verified ? "all" : "not"));
	if (delivery.measured_bytes == 0)
		return;
	line("rate", fmt::format("{} for {}", format_rate(static_cast<std::uint64_t>(rate)),
				 format_time(delivery.duration)));
}

void describe(const Counters &counters)
{
	std::string shares;

	line("resent", fmt::format("{} of {} packets", counters.retransmits, counters.packets));
	for (const double share : plane_shares(counters))
		shares += fmt::format("{}{:.1f}%", shares.empty() ? "" : " ", share * 100);
	if (!shares.empty())
		line("plane shares", shares);
	if (counters.subflows > 0)
		line("subflows", std::to_string(counters.subflows));
	if (counters.zerocopy_sends > 0)
		line("zero-copy", fmt::format("{} sends, of which {} were copied",
					      counters.zerocopy_sends, counters.zerocopy_copied));
}

} // namespace

void Report::print(const TransferResult &result) const
{
	const Delivery &delivery = result.outcome.delivery;

	if (!json) {
		describe(delivery, result.verified);
		line("longest pause", format_time(delivery.longest_pause));
		describe(result.counters);
		for (std::size_t i = 0; i < delivery.series.size(); i++)
			line(format_time(static_cast<Time::rep>(i) * result.interval),
			     fmt::format("{:.3f}Gbit", gbps(delivery.series[i], result.interval)));
		return;
	}

	Json object = heading(test, transport, result.verified);
	add(object, result.outcome);
	add(object, result.counters);
	if (result.interval > Time{}) {
		object["series"]["interval_ns"] = result.interval.count();
		object["series"]["bytes"] = delivery.series;
		if (!result.counters.plane_packets.empty())
			object["series"]["plane_packets"] = result.plane_series;
	}
	emit(object);
}

void Report::print(const RoundsResult &result) const
{
	const Summary summary = summarise(result.rounds);
	const bool latency = test == "lat";

	if (!json) {
		line(latency ? "messages" : "steps",
		     fmt::format("{} of {} bytes, all verified", result.rounds.size(),
				 result.size));
		line(latency ? "latency" : "step time",
		     fmt::format("min {}, median {}, 99% {}, max {}", format_time(summary.min),
				 format_time(summary.median), format_time(summary.p99),
				 format_time(summary.max)));
		describe(result.counters);
		return;
	}

	Json object = heading(test, transport);
	object["size"] = result.size;
	object["count"] = result.rounds.size();
	object["start_ns"] = result.start.count();
	object[latency ? "latency_ns" : "step_ns"] = to_json(summary);
	if (!latency)
		for (const Time step : result.rounds)
			object["steps_ns"].push_back(step.count());
	add(object, result.counters);
	emit(object);
}

void Report::print(const ChurnResult &result) const
{
	if (!json) {
		line("connections",
		     fmt::format("{} in {}", result.count, format_time(result.duration)));
		line("rate", fmt::format("{:.0f} a second", result.per_second()));
		return;
	}

	emit({{"test", test},
	      {"transport", transport},
	      {"count", result.count},
	      {"start_ns", result.start.count()},
	      {"duration_ns", result.duration.count()},
	      {"per_second", result.per_second()}});
}

void Report::print(const std::vector<Standing> &standings) const
{
	if (json) {
		Json object{{"test", test}};

		for (const Standing &standing : standings)
			object["results"].push_back(to_json(standing));
		emit(object);
	} else {
		table_line({"", "Gb/s", "latency", "99%", "connections/s", ""});
		for (const Standing &standing : standings)
			table_line(to_cells(standing));
	}
	for (const Standing &standing : standings)
		if (standing.error)
			complain(test, standing.title + ": " + *standing.error);
}

// Only the client can tell that everything arrived, so the server does not say "verified".
void Report::print(const Served &served) const
{
	if (!json) {
		line("served",
		     fmt::format("{}: {} bytes", served.test, served.outcome.delivery.bytes));
		return;
	}

	Json object{{"test", served.test}, {"transport", transport}};
	if (served.test == "lat" || served.test == "connect")
		object["bytes"] = served.outcome.delivery.bytes;
	else
		add(object, served.outcome);
	emit(object);
}

void Report::print_error(std::string_view text) const
{
	complain(test, std::string{text});
	if (json)
		emit({{"error", text}});
}

} // namespace mrc::perf
