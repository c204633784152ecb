/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Path templates: bit fields written into a list of uSIDs, or into an EV.
 *
 * A path is a string of bits, counted from the most significant of its first
 * byte. Under SRv6 it is two IPv6 addresses, each a block and then uSIDs.
 */
#ifndef _MRC_PROTO_USID_H
#define _MRC_PROTO_USID_H

#include <linux/mrc_netlink.h>
#include <linux/types.h>

#define MRC_USID_LIST_LEN	32	/* bytes */

/**
 * struct mrc_field - bits of a path that vary
 * @base: added to the value of the source
 * @count: how many values an uplink has
 * @source: an &enum mrc_field_source
 * @offset: its first bit
 * @width: 1 to 32 bits
 * @peer_offset: the first bit that it takes from the peer's address
 */
struct mrc_field {
	u32 base;
	u32 count;
	u8 source;
	u8 offset;
	u8 width;
	u8 peer_offset;
};

struct mrc_template {
	struct mrc_field fields[MRC_FIELDS_MAX];
	u32 count;
};

/**
 * struct mrc_template_input - the values of the sources
 * @peer: the 16 bytes of the peer's address
 * @leaf: from the route
 * @way: selects a value of each uplink; the first of them varies fastest
 * @plane: the plane
 */
struct mrc_template_input {
	const u8 *peer;
	u32 leaf;
	u32 way;
	u8 plane;
};

/* Adds @field to a template for paths of @bits bits, or returns why it cannot. */
const char *mrc_template_add(struct mrc_template *tmpl, const struct mrc_field *field, u32 bits);

/* How many combinations the uplinks have; 1 if there are none. */
u32 mrc_template_ways(const struct mrc_template *tmpl);

/* Whether every field of @source can hold @value. */
bool mrc_template_fits(const struct mrc_template *tmpl, u8 source, u32 value);

/* Writes every field into @path. Returns false if a value does not fit. */
bool mrc_template_expand(const struct mrc_template *tmpl, const struct mrc_template_input *input,
			 u8 *path);

#define MRC_USIDS_MAX	(MRC_USID_LIST_LEN / 2)

/* Copies out the uSIDs of a list with blocks of @block_len bits. Returns how many. */
u32 mrc_usid_list_unpack(const u8 *list, u32 block_len, u16 usids[MRC_USIDS_MAX]);

/* Whether a list, with blocks of @block_len bits, holds @usid, and holds it next
 * to @beside unless that is 0.
 */
bool mrc_usid_list_has(const u8 *list, u32 block_len, u16 usid, u16 beside);

#endif /* _MRC_PROTO_USID_H */
