/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Denials: rules with which a controller, such as mrcd, forbids paths. */
#ifndef _MRC_FABRIC_DENIAL_H
#define _MRC_FABRIC_DENIAL_H

#include "fabric/profile.h"

/* Which conditions a denial has. */
#define MRC_DENY_PLANE		BIT(0)
#define MRC_DENY_USID		BIT(1)
#define MRC_DENY_SID		BIT(2)
#define MRC_DENY_ENTROPY	BIT(3)
#define MRC_DENY_EV_PROFILE	BIT(4)
#define MRC_DENY_PEER		BIT(5)

/**
 * struct mrc_denial_key - the conditions that a denied path meets; unused bytes are zero
 * @owner: a label for whoever added the denial; not a condition
 * @sid: the path's outer destination, under @sid_mask
 * @sid_mask: the bits of @sid to compare
 * @peer: a prefix that contains the peer
 * @entropy: any of the path's EVs, under @entropy_mask
 * @entropy_mask: the bits of @entropy to compare
 * @ev_profile: the profile that generated the path
 * @usid: a uSID on the path
 * @next_usid: a uSID adjacent to @usid on the path, or 0
 * @peer_len: the length of @peer
 * @plane: the path's plane
 * @conditions: MRC_DENY_* flags for the fields that apply
 */
struct mrc_denial_key {
	char owner[MRC_OWNER_LEN + 1];
	struct in6_addr sid;
	struct in6_addr sid_mask;
	struct in6_addr peer;
	u32 entropy;
	u32 entropy_mask;
	u32 ev_profile;
	u16 usid;
	u16 next_usid;
	u8 peer_len;
	u8 plane;
	u16 conditions;
};

struct mrc_denial {
	struct list_head node;
	struct hlist_node usid_node;
	struct mrc_denial_key key;
	u32 id;
	char reason[MRC_REASON_LEN + 1];
	struct rcu_head rcu;
};

void mrc_denials_init(struct mrc_dev *mdev);
void mrc_denials_destroy(struct mrc_dev *mdev);

/* Whether @key covers a path to @remote that @profile generated. */
bool mrc_denial_covers(const struct mrc_denial_key *key, const struct mrc_ev_profile *profile,
		       const struct in6_addr *remote, const struct mrc_path *path);

/* The id of a denial that covers such a path, or 0. Needs RCU. */
u32 mrc_denials_cover(const struct mrc_dev *mdev, const struct mrc_ev_profile *profile,
		      const struct in6_addr *remote, const struct mrc_path *path);

/* These need RTNL. Setting returns 1 if it changed anything, 0 if not, or an
 * error, and fills in the id.
 */
struct mrc_denial *mrc_denial_find(struct mrc_dev *mdev, const struct mrc_denial_key *key);
struct mrc_denial *mrc_denial_get(struct mrc_dev *mdev, u32 id);
int mrc_denial_set(struct mrc_dev *mdev, struct mrc_denial *denial, struct netlink_ext_ack *extack);
void mrc_denial_del(struct mrc_dev *mdev, struct mrc_denial *denial);

#endif /* _MRC_FABRIC_DENIAL_H */
