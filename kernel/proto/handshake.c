// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Builds and parses the messages of the handshake. */

#include <linux/errno.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "proto/handshake.h"
#include "proto/psn.h"
#include "proto/wire.h"

/* Writes the %MRC_HANDSHAKE_LEN bytes that follow the BTH. */
void mrc_handshake_build(u8 *buf, const struct mrc_handshake *msg)
{
	buf[0] = MRC_HANDSHAKE_VERSION;
	buf[1] = msg->type;
	buf[2] = msg->service;
	buf[3] = msg->caps;
	put_unaligned_be64(msg->token, buf + 4);
	put_unaligned_be64(msg->cookie, buf + 12);
	put_unaligned_be32(msg->source_qpn, buf + 20);
	put_unaligned_be32(msg->dest_qpn, buf + 24);
	put_unaligned_be32(msg->psn & MRC_PSN_MASK, buf + 28);
	put_unaligned_be16(msg->source_port, buf + 32);
	put_unaligned_be16(msg->dest_port, buf + 34);
	put_unaligned_be16(msg->pmtu, buf + 36);
	put_unaligned_be16(msg->max_wimm, buf + 38);
	buf[40] = msg->mpr;
	buf[41] = msg->attempt;
	buf[42] = msg->reason;
	buf[43] = msg->plane;
	memcpy(buf + 44, msg->data, sizeof(msg->data));
}

/* Reads the @len bytes that follow the BTH. Returns 0 or -EBADMSG. */
int mrc_handshake_parse(struct mrc_handshake *msg, const u8 *buf, u32 len)
{
	if (len < MRC_HANDSHAKE_LEN || buf[0] != MRC_HANDSHAKE_VERSION)
		return -EBADMSG;

	msg->type = buf[1];
	msg->service = buf[2];
	msg->caps = buf[3];
	msg->token = get_unaligned_be64(buf + 4);
	msg->cookie = get_unaligned_be64(buf + 12);
	msg->source_qpn = get_unaligned_be24(buf + 21);
	msg->dest_qpn = get_unaligned_be24(buf + 25);
	msg->psn = get_unaligned_be24(buf + 29);
	msg->source_port = get_unaligned_be16(buf + 32);
	msg->dest_port = get_unaligned_be16(buf + 34);
	msg->pmtu = get_unaligned_be16(buf + 36);
	msg->max_wimm = get_unaligned_be16(buf + 38);
	msg->mpr = buf[40];
	msg->attempt = buf[41];
	msg->reason = buf[42];
	msg->plane = buf[43];
	memcpy(msg->data, buf + 44, sizeof(msg->data));

	switch (msg->type) {
	case MRC_HANDSHAKE_REQUEST:
	case MRC_HANDSHAKE_ACCEPT:
	case MRC_HANDSHAKE_LIMITS:
		if (!msg->mpr || !mrc_wire_pmtu_is_valid(msg->pmtu) ||
		    msg->source_qpn <= MRC_QPN_ENDPOINT)
			return -EBADMSG;
		return 0;
	case MRC_HANDSHAKE_CHALLENGE:
	case MRC_HANDSHAKE_REJECT:
	case MRC_HANDSHAKE_CLOSE:
	case MRC_HANDSHAKE_PING:
	case MRC_HANDSHAKE_PONG:
	case MRC_HANDSHAKE_QUERY:
		return 0;
	default:
		return -EBADMSG;
	}
}
