// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// EV format profiles, which the kernel never sees.

#include "libmrc/ctl/controller.hpp"

using namespace mrc::api;

namespace {

using Attr = mrc_ctl_ev_fmt_profile_attr;

constexpr int known_attributes = MRC_CTL_EV_FMT_PROFILE_STATE | MRC_CTL_EV_FMT_PROFILE_CUR_STATE |
				 MRC_CTL_EV_FMT_PROFILE_MODE | MRC_CTL_EV_FMT_PROFILE_OP |
				 MRC_CTL_EV_FMT_VENDOR_CFG;

EvFormat find(const Controller &controller, std::uint64_t id)
{
	const auto found = controller.formats.find(id);
	return found == controller.formats.end() ? EvFormat{} : found->second;
}

bool has_op(const Attr &attr, int mask, mrc_ctl_ev_fmt_op op)
{
	if (!(mask & MRC_CTL_EV_FMT_PROFILE_OP))
		return false;
	require(attr.ev_fmt_op.op <= MRC_CTL_EV_FMT_OP_QUERY_FIELDS);
	return attr.ev_fmt_op.op == op;
}

void report_slots(const EvFormat &format, Attr &attr)
{
	auto &op = attr.ev_fmt_op;
	std::ranges::copy(format.slots,
			  room_for(format.slots.size(), op.fmt_fields, op.fmt_field_count).begin());
}

bool is_in_use(const Controller &controller, std::uint64_t id)
{
	return std::ranges::any_of(controller.ev_profiles, [&](const auto &entry) {
		const EvDraft &draft = entry.second;
		return draft.state == MRC_CTL_PROFILE_ONLINE && !draft.format.slots.empty() &&
		       draft.format_id == id;
	});
}

void modify(Controller &controller, std::uint64_t id, Attr &attr, int mask)
{
	auto format = find(controller, id);
	const auto was = format.state;
	const bool sets_mode = mask & MRC_CTL_EV_FMT_PROFILE_MODE;
	const bool sets_slots = has_op(attr, mask, MRC_CTL_EV_FMT_OP_MODIFY_FIELDS);

	format.state = next_state(was, attr, mask);
	if (was == MRC_CTL_PROFILE_INIT)
		require(sets_mode == (format.state == MRC_CTL_PROFILE_OFFLINE));
	if (sets_mode || sets_slots)
		require(was == MRC_CTL_PROFILE_OFFLINE || format.state == MRC_CTL_PROFILE_OFFLINE);
	if (sets_mode)
		format.mode = attr.ev_fmt_mode;
	if (sets_slots) {
		const auto slots =
			array_of(attr.ev_fmt_op.fmt_fields, attr.ev_fmt_op.fmt_field_count);
		format.slots.assign(slots.begin(), slots.end());
	}
	validate(format);

	if (format.state == MRC_CTL_PROFILE_ONLINE)
		require(!format.slots.empty());
	else
		require(!is_in_use(controller, id), EBUSY);
	if (has_op(attr, mask, MRC_CTL_EV_FMT_OP_QUERY_FIELDS))
		report_slots(format, attr);

	if (format.state == MRC_CTL_PROFILE_INIT)
		controller.formats.erase(id);
	else
		controller.formats[id] = std::move(format);
}

} // namespace

int mrc_ctl_modify_ev_fmt_profile(mrc_context *mrc_ctx, uint64_t ev_fmt_profile_id, Attr *attr,
				  int attr_mask)
{
	return control(mrc_ctx, attr, attr_mask, known_attributes, [&](Controller &controller) {
		modify(controller, ev_fmt_profile_id, *attr, attr_mask);
	});
}

int mrc_ctl_query_ev_fmt_profile(mrc_context *mrc_ctx, uint64_t ev_fmt_profile_id, Attr *attr,
				 int attr_mask)
{
	return control(mrc_ctx, attr, attr_mask, known_attributes, [&](Controller &controller) {
		const auto format = find(controller, ev_fmt_profile_id);

		require(!has_op(*attr, attr_mask, MRC_CTL_EV_FMT_OP_MODIFY_FIELDS));
		report_state(format.state, *attr, attr_mask);
		if (attr_mask & MRC_CTL_EV_FMT_PROFILE_MODE)
			attr->ev_fmt_mode = format.mode;
		if (attr_mask & MRC_CTL_EV_FMT_PROFILE_OP)
			report_slots(format, *attr);
	});
}
