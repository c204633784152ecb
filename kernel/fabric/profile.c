// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A device's tables of EV profiles and congestion profiles. */

#include <net/ipv6.h>

#include "fabric/change.h"
#include "fabric/profile.h"

static void *mrc_profile_alloc(enum mrc_profile_kind kind, size_t size)
{
	struct mrc_profile *profile = kvzalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);

	if (profile) {
		profile->size = size;
		profile->kind = kind;
	}
	return profile;
}

struct mrc_ev_profile *mrc_ev_profile_alloc(unsigned int entry_count)
{
	struct mrc_ev_profile *profile;

	profile = mrc_profile_alloc(MRC_PROFILE_EV, struct_size(profile, entries, entry_count));
	if (profile) {
		profile->evs = MRC_ECMP_EVS_DEFAULT;
		profile->spares = MRC_ECMP_EVS_DEFAULT / 2;
		profile->min_active = 1;
		profile->block_len = MRC_BLOCK_LEN_DEFAULT;
		profile->entry_count = entry_count;
	}
	return profile;
}

struct mrc_cc_profile *mrc_cc_profile_alloc(void)
{
	return mrc_profile_alloc(MRC_PROFILE_CC, sizeof(struct mrc_cc_profile));
}

static const struct mrc_ev_profile *mrc_profile_as_ev(const struct mrc_profile *profile)
{
	if (!profile || profile->kind != MRC_PROFILE_EV)
		return NULL;
	return container_of(profile, struct mrc_ev_profile, head);
}

static bool mrc_profile_is_srv6(const struct mrc_profile *profile)
{
	const struct mrc_ev_profile *ev = mrc_profile_as_ev(profile);

	return ev && ev->type == MRC_EV_TYPE_SRV6;
}

int mrc_ev_profile_check_route(const struct mrc_ev_profile *profile, const struct mrc_route *route,
			       struct netlink_ext_ack *extack)
{
	if (profile->type != MRC_EV_TYPE_ECMP && ipv6_addr_v4mapped(&route->key.prefix)) {
		NL_SET_ERR_MSG(extack, "an IPv4 route can only use an EV profile of type ecmp");
		return -EINVAL;
	}
	if (!mrc_template_fits(&profile->fields, MRC_FIELD_SOURCE_LEAF, route->leaf)) {
		NL_SET_ERR_MSG(extack, "a route's leaf does not fit the EV profile's leaf field");
		return -ERANGE;
	}
	return 0;
}

static int mrc_profile_check_routes(struct mrc_dev *mdev, const struct mrc_profile *profile,
				    struct netlink_ext_ack *extack)
{
	const struct mrc_ev_profile *ev = mrc_profile_as_ev(profile);
	const struct mrc_route *route;
	unsigned long index;
	int err;

	if (!ev)
		return 0;

	xa_for_each(&mdev->routes.list, index, route) {
		if (route->profiles[MRC_PROFILE_EV] != profile->id)
			continue;
		err = mrc_ev_profile_check_route(ev, route, extack);
		if (err)
			return err;
	}
	return 0;
}

static bool mrc_profile_equal(const struct mrc_profile *a, const struct mrc_profile *b)
{
	const size_t start = offsetofend(struct mrc_profile, rcu);

	return a->size == b->size &&
	       !memcmp((const u8 *)a + start, (const u8 *)b + start, a->size - start);
}

static int mrc_profile_store(struct mrc_dev *mdev, struct mrc_profile *profile,
			     struct netlink_ext_ack *extack)
{
	struct mrc_profile *old = mrc_profile_get(mdev, profile->kind, profile->id);
	int err = 0;

	if (old && mrc_profile_equal(old, profile))
		return 0;

	if (old) {
		err = mrc_profile_check_routes(mdev, profile, extack);
	} else if (mdev->profile_count[profile->kind] == MRC_PROFILES_MAX) {
		NL_SET_ERR_MSG(extack, "a device has at most 4096 profiles of each kind");
		err = -ENOSPC;
	}
	if (!err)
		err = xa_err(xa_store(&mdev->profiles[profile->kind], profile->id, profile,
				      GFP_KERNEL));
	if (err)
		return err;

	mdev->srv6_profiles += mrc_profile_is_srv6(profile) - mrc_profile_is_srv6(old);
	if (old)
		kvfree_rcu(old, rcu);
	else
		mdev->profile_count[profile->kind]++;
	return 1;
}

static void mrc_profile_changed(struct mrc_dev *mdev, const struct mrc_profile *profile)
{
	const struct mrc_change change = {
		.kind = MRC_CHANGE_PROFILE,
		.profile = { profile->kind, profile->id },
	};

	mrc_dev_reconfigure(mdev, &change);
}

int mrc_profile_set(struct mrc_dev *mdev, struct mrc_profile *profile,
		    struct netlink_ext_ack *extack)
{
	int changed = mrc_profile_store(mdev, profile, extack);

	if (changed > 0)
		mrc_profile_changed(mdev, profile);
	else
		kvfree(profile);
	return changed;
}

int mrc_profile_reset(struct mrc_dev *mdev, enum mrc_profile_kind kind)
{
	void *profile;

	if (kind == MRC_PROFILE_EV)
		profile = mrc_ev_profile_alloc(0);
	else
		profile = mrc_cc_profile_alloc();
	return profile ? mrc_profile_set(mdev, profile, NULL) : -ENOMEM;
}

bool mrc_profile_is_used(struct mrc_dev *mdev, const struct mrc_profile *profile)
{
	const struct mrc_route *route;
	unsigned long index;

	xa_for_each(&mdev->routes.list, index, route) {
		if (route->profiles[profile->kind] == profile->id)
			return true;
	}
	return false;
}

void mrc_profile_del(struct mrc_dev *mdev, struct mrc_profile *profile)
{
	xa_erase(&mdev->profiles[profile->kind], profile->id);
	mdev->profile_count[profile->kind]--;
	mdev->srv6_profiles -= mrc_profile_is_srv6(profile);
	mrc_profile_changed(mdev, profile);
	kvfree_rcu(profile, rcu);
}

int mrc_profiles_init(struct mrc_dev *mdev)
{
	int kind, err;

	for (kind = 0; kind < MRC_PROFILE_KINDS; kind++) {
		xa_init_flags(&mdev->profiles[kind], XA_FLAGS_ACCOUNT);
		err = mrc_profile_reset(mdev, kind);
		if (err < 0)
			return err;
	}
	return 0;
}

void mrc_profiles_destroy(struct mrc_dev *mdev)
{
	struct mrc_profile *profile;
	unsigned long id;
	int kind;

	for (kind = 0; kind < MRC_PROFILE_KINDS; kind++) {
		if (!mdev->profile_count[kind])
			continue;
		xa_for_each(&mdev->profiles[kind], id, profile)
			kvfree(profile);
		xa_destroy(&mdev->profiles[kind]);
	}
}
