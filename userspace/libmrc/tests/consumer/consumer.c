// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include <linux/mrc.h>
#include <linux/mrc_netlink.h>
#include <linux/mrc_rdm.h>
#include <mrc.h>
#include <mrc_ctl.h>

_Static_assert(sizeof(struct sockaddr_mrc) == sizeof(struct sockaddr_in6), "they are alike");

int main(void)
{
	uint32_t version = 0;

	mrc_query_version(&version, NULL, NULL, NULL);
	return version != MRC_API_CURRENT_VERSION || !ibv_wc_status_str(IBV_WC_SUCCESS);
}
