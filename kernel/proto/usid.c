// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Path templates and lists of uSIDs. */

#include <linux/types.h>
#include <linux/unaligned.h>

#include "proto/usid.h"

#define MRC_ADDRESS_LEN		16
#define MRC_ADDRESS_BITS	128U

static u64 mrc_bits_max(u32 width)
{
	return (1ULL << width) - 1;
}

/* The at most five bytes that hold a field, as one number. */
static u64 mrc_bits_load(const u8 *bytes, u32 offset, u32 width)
{
	u64 word = 0;
	u32 i;

	for (i = offset / 8; i * 8 < offset + width; i++)
		word = word << 8 | bytes[i];
	return word;
}

static u32 mrc_bits_get(const u8 *bytes, u32 offset, u32 width)
{
	u32 shift = -(offset + width) % 8;

	return (mrc_bits_load(bytes, offset, width) >> shift) & mrc_bits_max(width);
}

static void mrc_bits_set(u8 *bytes, u32 offset, u32 width, u64 value)
{
	u64 word = mrc_bits_load(bytes, offset, width);
	u32 shift = -(offset + width) % 8;
	u32 i = (offset + width + 7) / 8;

	word = (word & ~(mrc_bits_max(width) << shift)) | value << shift;
	for (; i > offset / 8; word >>= 8)
		bytes[--i] = word & 0xff;
}

static bool mrc_field_fits(const struct mrc_field *field, u32 value)
{
	return (u64)field->base + value <= mrc_bits_max(field->width);
}

static bool mrc_field_overlaps(const struct mrc_field *a, const struct mrc_field *b)
{
	return a->offset < b->offset + b->width && b->offset < a->offset + a->width;
}

static const char *mrc_field_check(const struct mrc_field *field, u32 bits)
{
	bool uplink = field->source == MRC_FIELD_SOURCE_UPLINK;
	u32 width = field->width;

	if (field->source > MRC_FIELD_SOURCE_PEER)
		return "the field has an unknown source";
	if (!width || width > 32)
		return "a field is 1 to 32 bits wide";
	if (field->offset + width > bits)
		return "the field runs past the end of the template";
	if (uplink != !!field->count)
		return "an uplink field needs a count, and no other takes one";
	if (!mrc_field_fits(field, uplink ? field->count - 1 : 0))
		return "the field is too narrow for its base and count";
	if (field->peer_offset + width > MRC_ADDRESS_BITS)
		return "the field runs past the end of the peer's address";
	return NULL;
}

const char *mrc_template_add(struct mrc_template *tmpl, const struct mrc_field *field, u32 bits)
{
	const char *why = mrc_field_check(field, bits);
	u32 i;

	if (why)
		return why;
	if (tmpl->count == MRC_FIELDS_MAX)
		return "a template has at most 24 fields";
	if ((u64)mrc_template_ways(tmpl) * field->count > MRC_WAYS_MAX)
		return "the uplinks have more than 16777216 combinations";
	for (i = 0; i < tmpl->count; i++) {
		if (mrc_field_overlaps(field, &tmpl->fields[i]))
			return "the field overlaps another";
	}

	tmpl->fields[tmpl->count++] = *field;
	return NULL;
}

u32 mrc_template_ways(const struct mrc_template *tmpl)
{
	u32 ways = 1;
	u32 i;

	for (i = 0; i < tmpl->count; i++) {
		if (tmpl->fields[i].source == MRC_FIELD_SOURCE_UPLINK)
			ways *= tmpl->fields[i].count;
	}
	return ways;
}

bool mrc_template_fits(const struct mrc_template *tmpl, u8 source, u32 value)
{
	u32 i;

	for (i = 0; i < tmpl->count; i++) {
		if (tmpl->fields[i].source == source && !mrc_field_fits(&tmpl->fields[i], value))
			return false;
	}
	return true;
}

bool mrc_template_expand(const struct mrc_template *tmpl, const struct mrc_template_input *input,
			 u8 *path)
{
	u32 way = input->way;
	u32 i, value;

	for (i = 0; i < tmpl->count; i++) {
		const struct mrc_field *field = &tmpl->fields[i];

		switch (field->source) {
		case MRC_FIELD_SOURCE_PLANE:
			value = input->plane;
			break;
		case MRC_FIELD_SOURCE_UPLINK:
			value = way % field->count;
			way /= field->count;
			break;
		case MRC_FIELD_SOURCE_LEAF:
			value = input->leaf;
			break;
		default:
			value = mrc_bits_get(input->peer, field->peer_offset, field->width);
		}

		if (!mrc_field_fits(field, value))
			return false;
		mrc_bits_set(path, field->offset, field->width, field->base + value);
	}
	return true;
}

u32 mrc_usid_list_unpack(const u8 *list, u32 block_len, u16 usids[MRC_USIDS_MAX])
{
	u32 start, at, count = 0;

	for (start = 0; start < MRC_USID_LIST_LEN; start += MRC_ADDRESS_LEN) {
		for (at = block_len / 8; at < MRC_ADDRESS_LEN; at += sizeof(*usids)) {
			u16 usid = get_unaligned_be16(list + start + at);

			if (!usid)
				break;
			usids[count++] = usid;
		}
	}
	return count;
}

bool mrc_usid_list_has(const u8 *list, u32 block_len, u16 usid, u16 beside)
{
	u16 usids[MRC_USIDS_MAX];
	u32 i, count = mrc_usid_list_unpack(list, block_len, usids);

	for (i = 0; i < count; i++) {
		if (usids[i] == usid && (!beside || (i && usids[i - 1] == beside) ||
					 (i + 1 < count && usids[i + 1] == beside)))
			return true;
	}
	return false;
}
