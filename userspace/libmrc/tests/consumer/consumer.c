// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include <linux/mrc.h>
#include <linux/mrc_netlink.h>
#include <linux/mrc_rdm.h>
#include <mrc.h>
#include <mrc_ctl.h>

_Static_assert(sizeof(struct sockaddr_mrc) == sizeof(struct sockaddr_in6), "they are alike");

_Static_assert(sizeof(struct mrc_attr) == sizeof(struct mrc_device_attr), "so are these");

#pragma GCC diagnostic error "-Wincompatible-pointer-types"

int main(void)
{
	struct mrc_device_attr attr;
	struct mrc_attr old;
	int supported = 0;
	uint32_t version = 0;

	mrc_query_version(&version, NULL, NULL, NULL);
	if (!mrc_query_device(NULL, &attr, &supported) || !mrc_query_device(NULL, &old, &supported))
		return 1;
	return version != MRC_API_CURRENT_VERSION || !ibv_wc_status_str(IBV_WC_SUCCESS);
}
