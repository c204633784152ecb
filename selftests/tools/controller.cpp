// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// libs: mrc mrc_genl Catch2::Catch2WithMain
//
// Each call of the controller API, checked against what the kernel then holds. controller.sh runs
// the cases on h0 of its lab.

#include "common/check.hpp"
#include "genl/client.hpp"

#include <catch2/catch.hpp>
#include <mrc_ctl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <set>
#include <thread>

using namespace mrc;

namespace {

// The published header's layout, where pointers have 64 bits.
static_assert(sizeof(void *) != 8 ||
	      (sizeof(mrc_ctl_device_attr) == 72 && sizeof(mrc_ctl_ev_fmt_profile_attr) == 168 &&
	       sizeof(mrc_ctl_ev_profile_attr) == 216 && sizeof(mrc_ctl_cc_profile_attr) == 152 &&
	       sizeof(mrc_ctl_ev_op_entry) == 76 && sizeof(mrc_ctl_cc_nscc_cfg) == 52 &&
	       sizeof(mrc_ctl_ev_event) == 56 && sizeof(mrc_ctl_ep_req) == 88 &&
	       sizeof(mrc_ctl_ep_rsp) == 12));

constexpr const char *peer = "fd00:0:1::1";
constexpr std::uint64_t format_id = 13;
constexpr std::uint32_t profile_id = 40;

using Entries = std::vector<mrc_ctl_ev_op_entry>;
using Fields = std::vector<mrc_ctl_ev_field>;

int error_of(int status)
{
	return status ? errno : 0;
}

void run(std::vector<const char *> words)
{
	pid_t child = 0;
	int status = 0;

	words.push_back(nullptr);
	REQUIRE(posix_spawnp(&child, words[0], nullptr, nullptr, const_cast<char **>(words.data()),
			     environ) == 0);
	REQUIRE(waitpid(child, &status, 0) == child);
	REQUIRE(status == 0);
}

mrc_ctl_ev number_ev(std::uint32_t value, std::uint8_t port)
{
	mrc_ctl_ev ev{{}, port};
	std::memcpy(ev.val, &value, sizeof(value));
	return ev;
}

// The lab's way to h1.
mrc_ctl_ev srv6_ev(unsigned plane, unsigned spine)
{
	auto sid = Address::parse("5f00:0:2000:4000:2001:6000::").with({54, 10}, spine);
	mrc_ctl_ev ev{{}, static_cast<std::uint8_t>(plane + 1)};

	for (const unsigned offset : {35, 51, 67, 83})
		sid = sid.with({offset, 3}, plane);
	std::ranges::copy(sid.bytes(), ev.val);
	return ev;
}

ibv_context *open_device()
{
	const std::unique_ptr<ibv_device *, Deleter<ibv_free_device_list>> list{
		ibv_get_device_list(nullptr)};

	REQUIRE((list && *list));
	return ibv_open_device(*list);
}

struct Host {
	~Host()
	{
		for (const auto &denial : kernel.denials())
			kernel.remove(denial);
		for (const auto &profile : kernel.ev_profiles())
			if (profile.id == profile_id)
				kernel.remove(profile);
	}

	int move_format(mrc_ctl_profile_state state) const
	{
		mrc_ctl_ev_fmt_profile_attr attr{};
		attr.profile_state = state;
		return error_of(mrc_ctl_modify_ev_fmt_profile(ctx.get(), format_id, &attr,
							      MRC_CTL_EV_FMT_PROFILE_STATE));
	}

	int draft_format(mrc_ctl_ev_fmt_mode mode, std::vector<mrc_ctl_ev_fmt_field> slots) const
	{
		mrc_ctl_ev_fmt_profile_attr attr{};
		attr.profile_state = MRC_CTL_PROFILE_OFFLINE;
		attr.ev_fmt_mode = mode;
		attr.ev_fmt_op = {MRC_CTL_EV_FMT_OP_MODIFY_FIELDS, slots.data(),
				  static_cast<int>(slots.size())};
		return error_of(mrc_ctl_modify_ev_fmt_profile(ctx.get(), format_id, &attr,
							      MRC_CTL_EV_FMT_PROFILE_STATE |
								      MRC_CTL_EV_FMT_PROFILE_MODE |
								      MRC_CTL_EV_FMT_PROFILE_OP));
	}

	void make_format(mrc_ctl_ev_fmt_mode mode,
			 const std::vector<mrc_ctl_ev_fmt_field> &slots) const
	{
		REQUIRE(draft_format(mode, slots) == 0);
		REQUIRE(move_format(MRC_CTL_PROFILE_ONLINE) == 0);
	}

	int modify(mrc_ctl_ev_profile_attr &attr, int mask, std::uint64_t id = profile_id) const
	{
		return error_of(mrc_ctl_modify_ev_profile(ctx.get(), id, &attr, mask));
	}

	int move(mrc_ctl_profile_state state, std::uint64_t id = profile_id) const
	{
		mrc_ctl_ev_profile_attr attr{};
		attr.profile_state = state;
		return modify(attr, MRC_CTL_EV_PROFILE_STATE, id);
	}

	int draft(mrc_ctl_ev_mode mode, std::uint32_t count, Fields fields = {}) const
	{
		mrc_ctl_ev_profile_attr attr{};
		attr.profile_state = MRC_CTL_PROFILE_OFFLINE;
		attr.ev_mode = mode;
		attr.ev_fmt_profile_id = format_id;
		attr.ev_count = count;
		attr.ev_min_active = count / 4;
		attr.ev_event_mask = MRC_CTL_EV_GOOD | MRC_CTL_EV_ASSUMED_BAD;
		attr.ev_fields_op = {MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS, fields.data(),
				     static_cast<int>(fields.size())};
		return modify(attr, MRC_CTL_EV_PROFILE_STATE | MRC_CTL_EV_PROFILE_MODE |
					    MRC_CTL_EV_PROFILE_FMT_ID | MRC_CTL_EV_PROFILE_COUNT |
					    MRC_CTL_EV_PROFILE_MIN_ACTIVE |
					    MRC_CTL_EV_PROFILE_EVENT_MASK |
					    (fields.empty() ? 0 : MRC_CTL_EV_PROFILE_EV_FIELDS_OP));
	}

	int change(mrc_ctl_ev_op op, mrc_ctl_ev_op_entry entry) const
	{
		mrc_ctl_ev_profile_attr attr{};
		attr.ev_op = {op, &entry, 1};
		return modify(attr, MRC_CTL_EV_PROFILE_EV_OP);
	}

	int replace(const mrc_ctl_ev &from, const mrc_ctl_ev &to) const
	{
		return change(MRC_CTL_EV_OP_REPLACE_EV, {from, to, MRC_CTL_EV_GOOD, 0});
	}

	int set_state(const mrc_ctl_ev &ev, mrc_ctl_ev_state state) const
	{
		return change(MRC_CTL_EV_OP_MODIFY_EV_STATE, {ev, {}, state, 0});
	}

	// Asks first for the size, as a caller that does not know it would.
	Entries array() const
	{
		mrc_ctl_ev_profile_attr attr{};
		attr.ev_op.op = MRC_CTL_EV_OP_QUERY_EV_ARRAY;
		REQUIRE(error_of(mrc_ctl_query_ev_profile(ctx.get(), profile_id, &attr,
							  MRC_CTL_EV_PROFILE_EV_OP)) == E2BIG);

		Entries entries(attr.ev_op.entry_count);
		attr.ev_op.entries = entries.data();
		REQUIRE(mrc_ctl_query_ev_profile(ctx.get(), profile_id, &attr,
						 MRC_CTL_EV_PROFILE_EV_OP) == 0);
		return entries;
	}

	std::vector<netlink::Path> paths()
	{
		return kernel.resolve(ifindex, Address::parse(peer), profile_id);
	}

	std::unique_ptr<ibv_context, Deleter<ibv_close_device>> verbs{open_device()};
	std::unique_ptr<mrc_context, Deleter<mrc_destroy_context>> ctx{
		mrc_create_context(verbs.get(), nullptr)};
	netlink::Client kernel;
	netlink::Ifindex ifindex = kernel.devices().at(0).ifindex;
};

} // namespace

TEST_CASE_METHOD(Host, "the device reports its versions and limits")
{
	mrc_ctl_device_attr attr{};
	std::uint32_t version = 0;
	int supported = 0;

	mrc_ctl_query_version(&version, nullptr, nullptr, nullptr);
	CHECK(version == MRC_CTL_API_VER(1, 0, 1));
	REQUIRE(mrc_ctl_query_device(verbs.get(), &attr) == 0);
	CHECK(attr.phy_port_mask == 0b110);
	CHECK(attr.ev.ev_max_count_profile == 256);
	CHECK(attr.cc.algorithms[0] == std::string{"uet-1.0-nscc"});
	CHECK(mrc_ctl_query_device_ex(verbs.get(), ctx.get(), &attr, &supported) == 0);
	CHECK(supported);
	CHECK(error_of(mrc_ctl_query_device(verbs.get(), nullptr)) == EINVAL);
}

TEST_CASE_METHOD(Host, "a disabled port is a drained plane")
{
	for (const auto state : {MRC_CTL_PORT_ADMIN_DISABLED, MRC_CTL_PORT_ADMIN_ENABLED}) {
		mrc_ctl_port_attr set{state};
		mrc_ctl_port_attr got{};

		REQUIRE(mrc_ctl_modify_port(ctx.get(), 2, &set, MRC_CTL_PORT_ADMIN_STATE) == 0);
		REQUIRE(mrc_ctl_query_port(ctx.get(), 2, &got, MRC_CTL_PORT_ADMIN_STATE) == 0);
		CHECK(got.port_admin_state == state);
		CHECK(kernel.device(ifindex).usable_planes == (state ? 0b11 : 0b01));
		CHECK(error_of(mrc_ctl_modify_port(ctx.get(), 3, &set, MRC_CTL_PORT_ADMIN_STATE)) ==
		      EINVAL);
	}
}

TEST_CASE_METHOD(Host, "a format follows its states and limits")
{
	std::array<mrc_ctl_ev_fmt_field, 4> slots{};
	mrc_ctl_ev_fmt_profile_attr attr{};

	CHECK(move_format(MRC_CTL_PROFILE_ONLINE) == EINVAL);
	CHECK(draft_format(MRC_CTL_EV_FMT_MODE_UDP, {{16}, {1}}) == E2BIG);
	make_format(MRC_CTL_EV_FMT_MODE_STEV, {{8}, {4}, {4}});
	CHECK(move_format(MRC_CTL_PROFILE_INIT) == EINVAL);

	attr.ev_fmt_op = {MRC_CTL_EV_FMT_OP_QUERY_FIELDS, slots.data(), slots.size()};
	REQUIRE(mrc_ctl_query_ev_fmt_profile(ctx.get(), format_id, &attr,
					     MRC_CTL_EV_FMT_PROFILE_STATE |
						     MRC_CTL_EV_FMT_PROFILE_MODE |
						     MRC_CTL_EV_FMT_PROFILE_OP) == 0);
	CHECK(attr.profile_state == MRC_CTL_PROFILE_ONLINE);
	CHECK(attr.ev_fmt_mode == MRC_CTL_EV_FMT_MODE_STEV);
	CHECK(attr.ev_fmt_op.fmt_field_count == 3);
	CHECK(slots[0].width == 8);

	REQUIRE(draft(MRC_CTL_EV_MODE_GEN, 4, {{8, 0, 0, 255, 0xff}}) == 0);
	REQUIRE(move(MRC_CTL_PROFILE_ONLINE) == 0);
	CHECK(move_format(MRC_CTL_PROFILE_OFFLINE) == EBUSY);
	CHECK(move(MRC_CTL_PROFILE_OFFLINE) == 0);
	CHECK(move_format(MRC_CTL_PROFILE_OFFLINE) == 0);
	CHECK(move_format(MRC_CTL_PROFILE_INIT) == 0);
}

TEST_CASE_METHOD(Host, "explicit EVs are installed and denied and replaced")
{
	const auto ev = [](std::uint32_t i) { return number_ev(i << 16 | i, i % 2 + 1); };
	const auto denied = [&] {
		return std::ranges::count(paths(), netlink::EvState::denied, &netlink::Path::state);
	};

	make_format(MRC_CTL_EV_FMT_MODE_STEV, {{16}, {16}});
	CHECK(draft(MRC_CTL_EV_MODE_EXP, 257) == E2BIG);
	REQUIRE(draft(MRC_CTL_EV_MODE_EXP, 256) == 0);
	CHECK(move(MRC_CTL_PROFILE_ONLINE) == EINVAL);
	for (std::uint32_t i = 0; i < 256; i++)
		REQUIRE(replace(MRC_CTL_EV_UNPOPULATED, ev(i)) == 0);
	REQUIRE(set_state(ev(13), MRC_CTL_EV_DENIED) == 0);
	REQUIRE(move(MRC_CTL_PROFILE_ONLINE) == 0);
	CHECK(paths().size() == 256);
	CHECK(denied() == 1);

	CHECK(set_state(ev(42), MRC_CTL_EV_DENIED) == 0);
	CHECK(set_state(ev(300), MRC_CTL_EV_DENIED) == ENOENT);
	CHECK(denied() == 2);
	CHECK(replace(ev(13), ev(301)) == 0);
	CHECK(denied() == 1);
	CHECK(std::ranges::count(paths(), 301 << 16 | 301, &netlink::Path::entropy) == 1);

	// Another context finds the profile as this one left it.
	ctx.reset(mrc_create_context(verbs.get(), nullptr));
	CHECK(array().at(42).state == MRC_CTL_EV_DENIED);
	CHECK(array().at(13).ev.val[1] == 301 >> 8);
	CHECK(move(MRC_CTL_PROFILE_OFFLINE) == 0);
	CHECK(kernel.denials().empty());
	CHECK_THROWS(kernel.ev_profile(ifindex, profile_id));
	CHECK(move(MRC_CTL_PROFILE_INIT) == 0);
}

TEST_CASE_METHOD(Host, "fields expand a compact EV into an address")
{
	make_format(MRC_CTL_EV_FMT_MODE_SRV6, {{32}, {16}, {16}});
	CHECK(draft(MRC_CTL_EV_MODE_EXP, 1, {{32, 0, 0, 4, 3}}) == EINVAL);
	REQUIRE(draft(MRC_CTL_EV_MODE_EXP, 1,
		      {{32, 0x5f000000, 0, 0, 0},
		       {16, 0x200, 0, 0, 0xff},
		       {16, 0x1000, 0, 0, 0xf0f}}) == 0);
	REQUIRE(replace(MRC_CTL_EV_UNPOPULATED, {{0x05, 0xa7}, 2}) == 0);
	REQUIRE(move(MRC_CTL_PROFILE_ONLINE) == 0);
	CHECK(paths().at(0).sid == Address::parse("5f00:0:205:1a07::"));
	CHECK(paths().at(0).plane == 1);
}

TEST_CASE_METHOD(Host, "generated EVs differ and keep to their ranges")
{
	std::array<mrc_ctl_ev_field, 10> fields{};
	mrc_ctl_ev_profile_attr attr{};
	std::set<std::pair<unsigned, unsigned>> seen;

	make_format(MRC_CTL_EV_FMT_MODE_STEV, {{8}, {4}, {4}});
	REQUIRE(draft(MRC_CTL_EV_MODE_GEN, 256,
		      {{8, 0, 10, 179, 0xff}, {4, 0, 0, 15, 0xf}, {4, 9, 0, 0, 0}}) == 0);
	REQUIRE(move(MRC_CTL_PROFILE_ONLINE) == 0);
	for (const auto &path : paths())
		if (path.entropy >> 24 >= 10 && path.entropy >> 24 <= 179 &&
		    (path.entropy & 0xfffff) == 0x90000)
			seen.emplace(path.plane, path.entropy);
	CHECK(seen.size() == 256);
	for (const auto &[ev, unused, state, flags] : array())
		REQUIRE(seen.contains({ev.port - 1, ev.val[0] << 24 | ev.val[1] << 16 | 0x90000}));

	attr.ev_fields_op = {MRC_CTL_EV_FIELDS_OP_QUERY_FIELDS, fields.data(), fields.size()};
	REQUIRE(mrc_ctl_query_ev_profile(ctx.get(), profile_id, &attr,
					 MRC_CTL_EV_PROFILE_MODE | MRC_CTL_EV_PROFILE_COUNT |
						 MRC_CTL_EV_PROFILE_EV_FIELDS_OP) == 0);
	CHECK(attr.ev_mode == MRC_CTL_EV_MODE_GEN);
	CHECK(attr.ev_count == 256);
	CHECK(attr.ev_fields_op.field_count == 3);
	CHECK(fields[0].max_val == 179);
}

TEST_CASE_METHOD(Host, "an automatic profile is ECMP and an operator's is left alone")
{
	REQUIRE(draft(MRC_CTL_EV_MODE_AUTO, 16) == 0);
	REQUIRE(move(MRC_CTL_PROFILE_ONLINE) == 0);
	CHECK(kernel.ev_profile(ifindex, profile_id).evs == 16);
	CHECK(move(MRC_CTL_PROFILE_OFFLINE,
		   kernel.route_to(ifindex, Address::parse(peer)).ev_profile) == EBUSY);
	CHECK(move(MRC_CTL_PROFILE_OFFLINE, 1ULL << 32) == EINVAL);
}

TEST_CASE_METHOD(Host, "an id that an operator takes meanwhile is left alone")
{
	const netlink::EvProfile theirs{.ifindex = ifindex, .id = profile_id, .owner = "admin"};

	REQUIRE(draft(MRC_CTL_EV_MODE_AUTO, 16) == 0);
	kernel.set(theirs);
	CHECK(move(MRC_CTL_PROFILE_ONLINE) == EBUSY);
	kernel.remove(theirs);
	REQUIRE(move(MRC_CTL_PROFILE_ONLINE) == 0);
	kernel.set(theirs);
	CHECK(move(MRC_CTL_PROFILE_OFFLINE) == EBUSY);
	kernel.remove(theirs);
	CHECK(draft(MRC_CTL_EV_MODE_AUTO, 16) == 0);

	const netlink::CcProfile their_cc{.ifindex = ifindex, .id = profile_id, .owner = "admin"};
	const mrc_ctl_cc_nscc_cfg config{};
	mrc_ctl_cc_profile_attr attr{MRC_CTL_PROFILE_OFFLINE, {}, "uet-1.0-nscc", &config, {}};
	const int mask =
		MRC_CTL_CC_PROFILE_STATE | MRC_CTL_CC_PROFILE_ALGORITHM | MRC_CTL_CC_PROFILE_CONFIG;

	REQUIRE(mrc_ctl_modify_cc_profile(ctx.get(), profile_id, &attr, mask) == 0);
	kernel.set(their_cc);
	attr.profile_state = MRC_CTL_PROFILE_ONLINE;
	CHECK(error_of(mrc_ctl_modify_cc_profile(ctx.get(), profile_id, &attr, mask)) == EBUSY);
	kernel.remove(their_cc);
}

TEST_CASE_METHOD(Host, "a profile that the kernel refuses leaves no denial")
{
	const mrc_ctl_ev multicast{{0xff}, 1};

	make_format(MRC_CTL_EV_FMT_MODE_SRV6, {{32}});
	REQUIRE(draft(MRC_CTL_EV_MODE_EXP, 1) == 0);
	REQUIRE(replace(MRC_CTL_EV_UNPOPULATED, multicast) == 0);
	REQUIRE(set_state(multicast, MRC_CTL_EV_DENIED) == 0);
	CHECK(move(MRC_CTL_PROFILE_ONLINE) == EINVAL);
	CHECK(kernel.denials().empty());
}

TEST_CASE_METHOD(Host, "a congestion profile reaches the kernel")
{
	mrc_ctl_cc_nscc_cfg config{};
	mrc_ctl_cc_profile_attr attr{MRC_CTL_PROFILE_OFFLINE, {}, "reno", &config, {}};
	const auto apply = [&](int mask) {
		return error_of(mrc_ctl_modify_cc_profile(ctx.get(), 7, &attr,
							  MRC_CTL_CC_PROFILE_STATE | mask));
	};

	CHECK(apply(MRC_CTL_CC_PROFILE_ALGORITHM) == EINVAL);
	attr.algorithm = "uet-1.0-nscc";
	REQUIRE(apply(MRC_CTL_CC_PROFILE_ALGORITHM) == 0);
	attr.profile_state = MRC_CTL_PROFILE_ONLINE;
	CHECK(apply(0) == EINVAL);
	config.gamma = 0.75F;
	config.target_delay = 9000;
	REQUIRE(apply(MRC_CTL_CC_PROFILE_CONFIG) == 0);
	CHECK(kernel.cc_profile(ifindex, 7).gamma == 750U);

	mrc_ctl_cc_profile_attr got{};
	REQUIRE(mrc_ctl_query_cc_profile(ctx.get(), 7, &got,
					 MRC_CTL_CC_PROFILE_STATE | MRC_CTL_CC_PROFILE_CONFIG) ==
		0);
	CHECK(got.profile_state == MRC_CTL_PROFILE_ONLINE);
	CHECK(static_cast<const mrc_ctl_cc_nscc_cfg *>(got.cc_config)->target_delay == 9000);

	attr.profile_state = MRC_CTL_PROFILE_OFFLINE;
	CHECK(apply(0) == 0);
	CHECK_THROWS(kernel.cc_profile(ifindex, 7));
}

TEST_CASE_METHOD(Host, "probes are answered on the paths that exist")
{
	std::array<mrc_ctl_ep_req, 3> requests{};
	std::array<mrc_ctl_ep_rsp, 3> responses{};
	int count = 0;
	const auto send = [&](mrc_ctl_ep_op_type type, int number) {
		return error_of(mrc_ctl_ep_batch_send_wait(ctx.get(), 48, type, requests.data(),
							   number, 500'000'000, responses.data(),
							   &count));
	};

	// There is no spine 2.
	for (std::size_t spine = 0; spine < requests.size(); spine++) {
		requests[spine] = {static_cast<std::uint16_t>(100 + spine),
				   {},
				   {},
				   MRC_CTL_EV_FMT_MODE_SRV6,
				   srv6_ev(1, spine),
				   {{0b110}}};
		std::ranges::copy(Address::parse(peer).bytes(), requests[spine].dgid.raw);
	}
	CHECK(send(MRC_CTL_EP_OP_EV_PROBE, 3) == ETIMEDOUT);
	REQUIRE(count == 2);
	CHECK(responses[0].req_id + responses[1].req_id == 201);
	CHECK((responses[0].rtt > 0 && responses[0].rtt <= responses[1].rtt));
	CHECK(responses[0].port == 2);
	CHECK(send(MRC_CTL_EP_OP_PORT_STATUS_UPDATE, 1) == 0);
	CHECK(count == 1);
}

TEST_CASE_METHOD(Host, "an EV that loses packets raises an event")
{
	const auto dead = srv6_ev(0, 2);
	const netlink::Route route{
		.ifindex = ifindex, .prefix = Prefix::parse(peer), .ev_profile = profile_id};
	std::array<mrc_ctl_ev_event, 4> events{};

	make_format(MRC_CTL_EV_FMT_MODE_SRV6, {{32}});
	REQUIRE(draft(MRC_CTL_EV_MODE_EXP, 4) == 0);
	for (const auto &ev : {srv6_ev(0, 0), dead, srv6_ev(1, 0), srv6_ev(1, 1)})
		REQUIRE(replace(MRC_CTL_EV_UNPOPULATED, ev) == 0);
	REQUIRE(move(MRC_CTL_PROFILE_ONLINE) == 0);

	auto *queue = mrc_ctl_create_ev_event_cq(ctx.get(), 128, nullptr, nullptr, 0);
	REQUIRE(queue);
	CHECK(mrc_ctl_poll_ev_event(queue, events.size(), events.data()) == 0);

	kernel.set(route);
	run({"mrc-perf", "bw", peer, "--transport", "stream", "--bytes", "1m"});
	CHECK(array().at(1).state == MRC_CTL_EV_ASSUMED_BAD);
	CHECK(move(MRC_CTL_PROFILE_OFFLINE) == EBUSY);
	// The event follows once the path's probes have timed out too, which depends on the RTT.
	int count = 0;
	for (int tries = 0; tries < 600 && count == 0; tries++) {
		std::this_thread::sleep_for(std::chrono::milliseconds{100});
		count = mrc_ctl_poll_ev_event(queue, events.size(), events.data());
	}
	kernel.remove(route);

	REQUIRE(count >= 1);
	CHECK(events[0].profile_id == profile_id);
	CHECK(events[0].state == MRC_CTL_EV_ASSUMED_BAD);
	CHECK(std::memcmp(&events[0].ev, &dead, sizeof(dead)) == 0);
	CHECK(mrc_ctl_poll_ev_event(nullptr, 1, events.data()) == -EINVAL);
	CHECK(mrc_destroy_cq(queue) == 0);
}
