/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How the transport tells the layer above that a path changed state. */
#ifndef _MRC_TRANSPORT_OBSERVER_H
#define _MRC_TRANSPORT_OBSERVER_H

#include <linux/types.h>

struct mrc_peer;

void mrc_observer_notify(struct mrc_peer *peer, u16 index);

#endif /* _MRC_TRANSPORT_OBSERVER_H */
