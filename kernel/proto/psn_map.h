/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One bit for each PSN of a window, in a ring. */
#ifndef _MRC_PROTO_PSN_MAP_H
#define _MRC_PROTO_PSN_MAP_H

#include "proto/psn.h"

struct mrc_psn_map {
	u64 *words;
	u32 mask;
};

/* The words that a window of @mpr needs: a power of two. */
static inline u32 mrc_psn_map_words(u8 mpr)
{
	u32 words = 1;

	while (words * 64 < mpr * MRC_MPR_UNIT)
		words *= 2;
	return words;
}

/* @words is zeroed, and mrc_psn_map_words() long. */
static inline void mrc_psn_map_init(struct mrc_psn_map *map, u64 *words, u8 mpr)
{
	map->words = words;
	map->mask = mrc_psn_map_words(mpr) - 1;
}

static inline u64 *mrc_psn_map_word(const struct mrc_psn_map *map, u32 psn)
{
	return &map->words[psn / 64 & map->mask];
}

static inline bool mrc_psn_map_test(const struct mrc_psn_map *map, u32 psn)
{
	return *mrc_psn_map_word(map, psn) >> (psn & 63) & 1;
}

static inline void mrc_psn_map_set(struct mrc_psn_map *map, u32 psn)
{
	*mrc_psn_map_word(map, psn) |= 1ULL << (psn & 63);
}

static inline void mrc_psn_map_clear(struct mrc_psn_map *map, u32 psn)
{
	*mrc_psn_map_word(map, psn) &= ~(1ULL << (psn & 63));
}

static inline bool mrc_psn_map_test_and_clear(struct mrc_psn_map *map, u32 psn)
{
	bool was_set = mrc_psn_map_test(map, psn);

	mrc_psn_map_clear(map, psn);
	return was_set;
}

/* The bits of the 64 PSNs from @psn, which is bit 0. */
static inline u64 mrc_psn_map_read(const struct mrc_psn_map *map, u32 psn)
{
	u64 bits = *mrc_psn_map_word(map, psn) >> (psn & 63);

	if (psn & 63)
		bits |= *mrc_psn_map_word(map, psn + 64) << (64 - (psn & 63));
	return bits;
}

#endif /* _MRC_PROTO_PSN_MAP_H */
