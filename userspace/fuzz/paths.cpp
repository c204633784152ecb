// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The set of paths, under any order of losses, answers, verdicts and reconfigurations.

#include "input.hpp"

#include <vector>

extern "C" {
#include "proto/sender.h"
}

namespace mrc::fuzz {
namespace {

class Paths : mrc_path_set {
public:
	explicit Paths(Input &input) : mrc_path_set{}, input_{input}
	{
		changed = [](mrc_path_set *set, u16 ev) {
			require(ev == MRC_PATH_NONE || ev < set->count, "a change names a path");
		};
		probe_budget = &budget_;
		mtu = 4188;
		random = input.any<u32>() | 1;
		load();
		mrc_path_set_carrier(this, ~input.any(), now_);
	}

	void step()
	{
		const u32 choice = input_.below(16);
		const u8 plane = input_.below(MRC_MAX_PLANES);

		now_ += 1 + input_.scaled(1ULL << 42);
		if (choice == 0)
			load();
		else if (choice == 1)
			mrc_path_set_carrier(this, up ^ 1U << plane, now_);
		else if (choice == 2)
			mrc_path_set_retire_plane(this, plane, now_);
		else if (choice == 3)
			mrc_path_set_sweep(this, input_.flag() ? MRC_PROBE_SWEEP : MRC_PROBE_BEHIND,
					   now_);
		else if (choice == 4)
			require(mrc_path_set_poll(this, probe, now_) > now_,
				"polling comes to rest");
		else if (choice == 5)
			pick(plane);
		else
			learn(input_.below(count), now_ - 1 - input_.scaled(now_ - 2));
		check();
	}

private:
	static void probe(mrc_path_set *set, u16 ev, u64 /*now*/)
	{
		require(ev < set->count && set->paths[ev].state != MRC_EV_STATE_DENIED,
			"a probe takes a path that is allowed");
	}

	// As a peer does it: paths that stay keep their state, and the array is a new one.
	void load()
	{
		std::vector<mrc_path_state> fresh;

		for (u8 plane = 0; plane < MRC_MAX_PLANES; plane++) {
			const u32 shape = input_.any();

			planes[plane].rate_mbps = 1 + input_.scaled(99'999'999);
			for (u32 i = 0; i < shape % 6 + (plane == 0); i++) {
				mrc_path_state ev = i < planes[plane].count
							    ? paths[planes[plane].first + i]
							    : mrc_path_state{};

				mrc_path_configure(&ev, plane, shape >> 4 == i);
				fresh.push_back(ev);
			}
		}
		storage_ = {fresh.begin(), fresh.end()};
		per_plane = 1 + input_.below(4);
		min_active = input_.below(4);
		base_rtt_ns = input_.scaled(1'000'000'000);
		mrc_path_set_load(this, storage_.data(), storage_.size());
	}

	void pick(u8 plane)
	{
		const u32 hash = input_.any<u32>();

		mrc_path_set_touch(this, now_);
		full = input_.any();
		planes[plane].inflight = input_.scaled(1 << 28);
		for (const u16 ev :
		     {mrc_path_set_pick(this, input_.scaled(1 << 28), hash),
		      mrc_path_set_pick_any(this, plane, hash),
		      mrc_path_set_pick_reverse(this, plane), mrc_path_set_pick_flow(this, hash)})
			require(ev == MRC_PATH_NONE ||
					(ev < count && paths[ev].state != MRC_EV_STATE_DENIED &&
					 up >> paths[ev].plane & 1),
				"no packet takes a denied path or a plane without carrier");
	}

	void learn(u16 ev, u64 sent_ns)
	{
		switch (input_.below(11)) {
		case 0:
			mrc_path_set_measure(this, paths[ev].plane, now_ - sent_ns, mtu, now_);
			mrc_path_set_delivered(this, ev, input_.below(mtu), sent_ns,
					       now_ - sent_ns);
			break;
		case 1:
			mrc_path_set_trimmed(this, ev, sent_ns);
			break;
		case 2:
			mrc_path_set_loss_age_ns(this, paths[ev].plane, input_.flag());
			mrc_path_set_lost(this, ev, input_.below(mtu), sent_ns, now_);
			break;
		case 3:
			mrc_path_set_answered(this, ev, sent_ns, now_);
			break;
		case 4:
			mrc_path_set_revive(this, ev, sent_ns, now_);
			break;
		case 5:
			mrc_path_set_retire(this, ev, now_);
			break;
		case 6:
			mrc_path_set_skip(this, ev);
			break;
		case 7:
			mrc_path_set_check(this, ev, now_ - sent_ns, now_);
			break;
		case 8:
			mrc_path_set_unanswered(this, ev, input_.below(mtu), sent_ns, now_);
			break;
		case 9:
			mrc_path_set_excuse(this, paths[ev].plane, input_.any(), now_);
			break;
		default:
			judge(ev, sent_ns);
		}
	}

	void judge(u16 ev, u64 sent_ns)
	{
		mrc_sender sender{static_cast<mrc_path_set &>(*this), {}, 0, {}};
		mrc_packet packet{};
		u64 next_ns = MRC_NEVER;

		packet.sent_ns = sent_ns;
		packet.path = ev;
		packet.plane = paths[ev].plane;
		packet.tries = 2;
		packet.loss = input_.below(MRC_LOSS_LOCAL + 1);
		mrc_loss_check(&sender, &packet, 0, now_, &next_ns);
		require(next_ns > now_, "a packet that is not lost is looked at later");
		mrc_loss_review(&sender, &packet, nullptr, now_);
		static_cast<mrc_path_set &>(*this) = sender.paths;
	}

	// The rotation would never end on a usable plane with no active path.
	void check() const
	{
		for (u8 plane = 0; plane < MRC_MAX_PLANES; plane++) {
			const mrc_plane_state &p = planes[plane];
			u16 good = 0;
			u16 active = 0;

			for (const mrc_path_state &ev : std::span{paths + p.first, p.count}) {
				require(!ev.active || mrc_path_is_good(&ev),
					"an active path is good");
				require(!ev.suspect || ev.state == MRC_EV_STATE_ASSUMED_BAD,
					"a suspended path is out of use");
				good += mrc_path_is_good(&ev);
				active += ev.active;
			}
			require(active == p.active && active == std::min(good, per_plane),
				"spares fill the rotation");
			require((usable >> plane & 1) == (active && up >> plane & 1),
				"a usable plane has carrier and a path");
		}
	}

	Input &input_;
	std::vector<mrc_path_state> storage_;
	mrc_probe_budget budget_{};
	u64 now_ = 1000;
};

} // namespace
} // namespace mrc::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size)
{
	mrc::fuzz::Input input{{data, size}};
	mrc::fuzz::Paths paths{input};

	while (!input.empty())
		paths.step();
	return 0;
}
