// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include <mrc.h>

int main(void)
{
	uint32_t version = 0;

	mrc_query_version(&version, NULL, NULL, NULL);
	return version != MRC_API_CURRENT_VERSION || !ibv_wc_status_str(IBV_WC_SUCCESS);
}
