/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Changes to the configuration, on their way to the peers' paths. */
#ifndef _MRC_FABRIC_CHANGE_H
#define _MRC_FABRIC_CHANGE_H

#include "fabric/denial.h"

enum mrc_change_kind {
	MRC_CHANGE_ROUTE,
	MRC_CHANGE_PROFILE,
	MRC_CHANGE_DENIAL_ADDED,
	MRC_CHANGE_DENIAL_REMOVED,
};

/* A change that may leave most peers alone. */
struct mrc_change {
	struct list_head node;
	enum mrc_change_kind kind;
	union {
		struct mrc_route_key route;
		struct {
			enum mrc_profile_kind kind;
			u32 id;
		} profile;
		struct mrc_denial_key added;
		u32 removed_id;
	};
};

void mrc_changes_init(struct mrc_dev *mdev);
void mrc_changes_destroy(struct mrc_dev *mdev);

/* These need RTNL. A NULL @change may touch any peer. */
void mrc_change_paths(struct mrc_dev *mdev, const struct mrc_change *change);
void mrc_change_carrier(struct mrc_dev *mdev);

/* Waits until the peers have taken in all changes so far. Sleeps. */
void mrc_changes_flush(struct mrc_dev *mdev);

#endif /* _MRC_FABRIC_CHANGE_H */
