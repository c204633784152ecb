/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Denials: the paths that a controller forbids. */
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
 * struct mrc_denial_key - tells one denial from another; unused bytes are zero
 * @owner: who made it
 * @sid: the outer destination, within @sid_mask
 * @sid_mask: the bits of it that count
 * @peer: the prefix that holds the peer
 * @entropy: one of the path's EVs, within @entropy_mask
 * @entropy_mask: the bits of it that count
 * @ev_profile: the profile that made the path
 * @usid: a uSID on the path
 * @next_usid: one beside it, or 0
 * @peer_len: the length of @peer
 * @plane: the plane
 * @conditions: MRC_DENY_* flags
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
	struct mrc_denial_key key;
	u32 id;
	char reason[MRC_REASON_LEN + 1];
	struct rcu_head rcu;
};

void mrc_denials_init(struct mrc_dev *mdev);
void mrc_denials_destroy(struct mrc_dev *mdev);

/* Whether any denial covers a path that @profile made to @remote. Needs RCU. */
bool mrc_denials_cover(const struct mrc_dev *mdev, const struct mrc_ev_profile *profile,
		       const struct in6_addr *remote, const struct mrc_path *path);

/* These need RTNL. Setting returns 1 if it changed anything, 0 if not, or an
 * error, and fills in the id.
 */
struct mrc_denial *mrc_denial_find(struct mrc_dev *mdev, const struct mrc_denial_key *key);
struct mrc_denial *mrc_denial_get(struct mrc_dev *mdev, u32 id);
int mrc_denial_set(struct mrc_dev *mdev, struct mrc_denial *denial, struct netlink_ext_ack *extack);
void mrc_denial_del(struct mrc_dev *mdev, struct mrc_denial *denial);

#endif /* _MRC_FABRIC_DENIAL_H */
