// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc profile and ip mrc cc: the two kinds of numbered profile.

#include "common/units.hpp"
#include "model/paths.hpp"
#include "objects.hpp"
#include "proto/nscc_profile.h"

#include <charconv>
#include <cmath>

namespace mrc::ip {
namespace {

using namespace std::chrono_literals;
using netlink::CcProfile;
using netlink::EvProfile;
using netlink::IfExists;
using Setting = std::optional<std::uint32_t>;

constexpr std::string_view ev_usage = R"(Usage: ip mrc profile [ show [ ID ] [ dev DEV ] ]
       ip mrc profile { add | replace } ID [ dev DEV ] [ type { ecmp | structured | srv6 } ]
                      [ encap { seg6 | seg6-reduced } ] [ evs COUNT ] [ spares COUNT ]
                      [ min-active COUNT ] [ entropy EV ] [ sid ADDRESS [ segment ADDRESS ] ]
                      [ block-len BITS ] [ owner NAME ] [ field FIELD ]... [ entry ENTRY ]...
       ip mrc profile delete ID [ dev DEV ]
FIELD := { plane | uplink | leaf | peer } offset BITS width BITS [ base NUMBER ] [ count NUMBER ]
         [ peer-offset BITS ]
ENTRY := plane INDEX [ entropy EV ] [ sid ADDRESS [ segment ADDRESS ] ]
)";

constexpr std::string_view cc_usage = R"(Usage: ip mrc cc [ show [ ID ] [ dev DEV ] ]
       ip mrc cc { add | replace } ID [ dev DEV ] [ base-rtt TIME ] [ target-delay TIME ]
                 [ qa-threshold TIME ] [ adjust-period TIME ] [ adjust-bytes SIZE ]
                 [ max-cwnd SIZE ] [ fi SIZE ] [ eta SIZE ] [ fi-scale FACTOR ] [ gamma FACTOR ]
                 [ max-md-jump FACTOR ] [ qa-gate NUMBER ] [ disable-qa ] [ owner NAME ]
       ip mrc cc delete ID [ dev DEV ]
)";

constexpr std::uint64_t size_max = 256 << 20;
constexpr double thousand = 1000;

std::uint32_t parse_id(Args &args)
{
	return args.number("ID", 0, UINT32_MAX);
}

netlink::TemplateField parse_field(Args &args)
{
	netlink::TemplateField field{.source = args.choice<netlink::FieldSource>("field")};
	std::optional<std::uint8_t> offset;

	args.some_options({option("offset", offset), option("width", field.width, 1, 32),
			   option("base", field.base), option("count", field.count, 1, UINT32_MAX),
			   option("peer-offset", field.peer_offset, 0, Prefix::max_length - 1)});
	if (!offset || !field.width)
		args.refuse_incomplete(R"(a field needs "offset" and "width")");
	field.offset = *offset;
	return field;
}

netlink::EvEntry parse_entry(Args &args)
{
	netlink::EvEntry entry;
	std::optional<std::uint8_t> plane;

	args.some_options({plane_option(plane), option("entropy", entry.entropy),
			   option("sid", entry.sid), option("segment", entry.segment)});
	if (!plane)
		args.refuse_incomplete(R"(an entry needs "plane")");
	entry.plane = *plane;
	return entry;
}

Option time_option(std::string_view keyword, Setting &ns)
{
	return {keyword, [keyword, &ns](Args &args) { ns = args.time(keyword, 1s).count(); }};
}

Option size_option(std::string_view keyword, Setting &bytes)
{
	return {keyword, [keyword, &bytes](Args &args) {
			const auto size = args.value(keyword, parse_size);
			if (size > size_max)
				Args::refuse_value(keyword,
						   "the maximum is " + format_size(size_max));
			bytes = size;
		}};
}

Option factor_option(std::string_view keyword, Setting &thousandths, int max)
{
	return {keyword, [keyword, &thousandths, max](Args &args) {
			const auto text = args.word(keyword);
			const char *last = text.data() + text.size();
			double factor = 0;
			const auto [end, error] = std::from_chars(text.data(), last, factor);

			if (error != std::errc{} || end != last ||
			    !(factor >= 1 / thousand && factor <= max))
				Args::refuse_value(
					keyword, "\"" + text + "\" is not a number from 0.001 to " +
							 std::to_string(max));
			thousandths = std::lround(factor * thousand);
		}};
}

std::optional<double> factor_of(Setting thousandths)
{
	return thousandths ? std::optional{*thousandths / thousand} : std::nullopt;
}

template <typename Profile>
Parsed<Profile> parse_key(Args &args)
{
	Parsed<Profile> parsed;

	parsed.object.id = parse_id(args);
	args.options({option("dev", parsed.dev)});
	return parsed;
}

template <typename Profile, auto Get, auto List>
std::vector<Profile> select(Session &session, Args &args)
{
	DeviceName dev;

	if (args.empty() || args.next_is("dev")) {
		args.options({option("dev", dev)});
		return (session.kernel().*List)(session.devices(dev));
	}

	const auto key = parse_key<Profile>(args).in(session);
	return {(session.kernel().*Get)(key.ifindex, key.id)};
}

// What is derived depends on the round trip, and so differs from peer to peer.
void add_values_in_effect(Session &session, const CcProfile &profile, Record &record)
{
	const auto routes = session.kernel().routes(profile.ifindex);
	std::map<Address, Record> by_peer;
	std::vector<Record> peers;

	for (const auto &conn : session.kernel().connections(profile.ifindex)) {
		const auto *route = model::longest_match(routes, conn.peer);

		if (conn.state == netlink::ConnState::ready &&
		    (route ? route->cc_profile : 0) == profile.id)
			by_peer[conn.peer] =
				Record{}.pair("peer", conn.peer)
					.time("base_rtt",
					      profile.base_rtt_ns.value_or(conn.base_rtt_ns))
					.time("target_delay", conn.target_delay_ns)
					.size("max_cwnd", conn.max_cwnd);
	}
	peers.reserve(by_peer.size());
	for (const auto &entry : by_peer)
		peers.push_back(entry.second);

	const auto fixed =
		Record{}.pair("gamma", factor_of(profile.gamma.value_or(MRC_NSCC_GAMMA)))
			.pair("max_md_jump",
			      factor_of(profile.max_md_jump.value_or(MRC_NSCC_MAX_MD_JUMP)))
			.pair("qa_gate", profile.qa_gate.value_or(MRC_NSCC_QA_GATE));
	record.shown(session.style().details).line().text("in effect:").text(fixed.as_text());
	record.text(peers.empty() ? "(the rest is derived for each peer, once there is one)" : "");
	record.json("in_effect", fixed).lines("peers", peers);
}

void show_cc(Session &session, Args &args)
{
	std::vector<Record> records;

	for (const auto &profile :
	     select<CcProfile, &netlink::Client::cc_profile, &netlink::Client::cc_profiles>(session,
											    args)) {
		records.push_back(
			describe(profile, session.name_of(profile.ifindex), session.style()));
		if (session.style().details || session.style().json)
			add_values_in_effect(session, profile, records.back());
	}
	session.print(records);
}

template <typename Profile, auto Parse>
constexpr auto verbs = std::to_array<Verb>({{"add", set_parsed<Parse, IfExists::fail>},
					    {"replace", set_parsed<Parse, IfExists::replace>},
					    {"delete", remove_parsed<parse_key<Profile>>}});

Record describe(const netlink::TemplateField &field)
{
	return Record{}
		.text("field")
		.name("source", field.source)
		.pair("offset", field.offset)
		.pair("width", field.width)
		.shown(field.base != 0)
		.pair("base", field.base)
		.shown(true)
		.pair("count", field.count)
		.pair("peer_offset", field.peer_offset);
}

Record describe(const netlink::EvEntry &entry)
{
	return Record{}
		.text("entry")
		.pair("plane", entry.plane)
		.hex("entropy", entry.entropy)
		.pair("sid", entry.sid)
		.pair("segment", entry.segment);
}

std::vector<Record> describe_all(const auto &parts)
{
	std::vector<Record> records;

	records.reserve(parts.size());
	for (const auto &part : parts)
		records.push_back(describe(part));
	return records;
}

} // namespace

constexpr Object profile_object{
	"profile", ev_usage,
	show_selected<
		select<EvProfile, &netlink::Client::ev_profile, &netlink::Client::ev_profiles>>,
	verbs<EvProfile, parse_ev_profile>};
constexpr Object cc_object{"cc", cc_usage, show_cc, verbs<CcProfile, parse_cc_profile>};

Parsed<EvProfile> parse_ev_profile(Args &args)
{
	Parsed<EvProfile> parsed;
	auto &profile = parsed.object;

	profile.id = parse_id(args);
	args.options({
		option("dev", parsed.dev),
		option("type", profile.type),
		option("encap", profile.encap),
		option("evs", profile.evs, 1, MRC_EVS_MAX),
		option("spares", profile.spares, 0, MRC_SPARES_MAX),
		option("min-active", profile.min_active, 0, MRC_EVS_MAX),
		option("entropy", profile.entropy),
		option("sid", profile.sid),
		option("segment", profile.segment),
		option("block-len", profile.block_len, 16, 112),
		owner_option(profile.owner),
		{"field", [&](Args &) { profile.fields.push_back(parse_field(args)); }, true},
		{"entry", [&](Args &) { profile.entries.push_back(parse_entry(args)); }, true},
	});
	return parsed;
}

Parsed<CcProfile> parse_cc_profile(Args &args)
{
	Parsed<CcProfile> parsed;
	auto &profile = parsed.object;

	profile.id = parse_id(args);
	args.options({
		option("dev", parsed.dev),
		time_option("base-rtt", profile.base_rtt_ns),
		time_option("target-delay", profile.target_delay_ns),
		time_option("qa-threshold", profile.qa_threshold_ns),
		time_option("adjust-period", profile.adjust_period_ns),
		size_option("adjust-bytes", profile.adjust_bytes),
		size_option("max-cwnd", profile.max_cwnd),
		size_option("fi", profile.fi),
		size_option("eta", profile.eta),
		factor_option("fi-scale", profile.fi_scale, 64),
		factor_option("gamma", profile.gamma, 1),
		factor_option("max-md-jump", profile.max_md_jump, 1),
		option("qa-gate", profile.qa_gate, 0, 8),
		option("disable-qa", profile.disable_qa),
		owner_option(profile.owner),
	});
	return parsed;
}

Record describe(const EvProfile &profile, const std::string &dev, const Style &style)
{
	return Record{}
		.name("id", profile.id)
		.pair("dev", dev)
		.pair("type", profile.type)
		.shown(profile.encap != netlink::Encap::none)
		.pair("encap", profile.encap)
		.shown(true)
		.pair("evs", profile.evs)
		.shown(!style.brief)
		.pair("spares", profile.spares)
		.pair("min_active", profile.min_active)
		.hex("entropy", profile.entropy)
		.pair("sid", profile.sid)
		.pair("segment", profile.segment)
		.pair("block_len", profile.block_len)
		.pair("owner", profile.owner)
		.lines("fields", describe_all(profile.fields))
		.lines("entries", describe_all(profile.entries));
}

Record describe(const CcProfile &profile, const std::string &dev, const Style &style)
{
	return Record{}
		.name("id", profile.id)
		.pair("dev", dev)
		.shown(!style.brief)
		.time("base_rtt", profile.base_rtt_ns)
		.time("target_delay", profile.target_delay_ns)
		.time("qa_threshold", profile.qa_threshold_ns)
		.time("adjust_period", profile.adjust_period_ns)
		.pair("adjust_bytes", profile.adjust_bytes)
		.pair("max_cwnd", profile.max_cwnd)
		.pair("fi", profile.fi)
		.pair("eta", profile.eta)
		.pair("fi_scale", factor_of(profile.fi_scale))
		.pair("gamma", factor_of(profile.gamma))
		.pair("max_md_jump", factor_of(profile.max_md_jump))
		.pair("qa_gate", profile.qa_gate)
		.flag("disable_qa", profile.disable_qa)
		.pair("owner", profile.owner);
}

} // namespace mrc::ip
