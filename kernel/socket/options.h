/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The options of level SOL_MRC that both socket types have. */
#ifndef _MRC_SOCKET_OPTIONS_H
#define _MRC_SOCKET_OPTIONS_H

#include <linux/mrc.h>
#include <linux/sockptr.h>

struct mrc_qp;

/* The value of each option, by its MRC_SO_* number. A listener's are read
 * without the socket lock.
 */
struct mrc_options {
	u32 value[MRC_SO_BACK_PRESSURE + 1];
};

void mrc_options_init(struct mrc_options *options);
void mrc_options_apply(const struct mrc_options *options, struct mrc_qp *qp);

/* These need the socket lock, and fail with -ENOPROTOOPT for a @name that is not
 * theirs. @qp may be NULL; an idle one follows each change.
 */
int mrc_options_set(struct mrc_options *options, struct mrc_qp *qp, int name, sockptr_t optval,
		    unsigned int optlen);
int mrc_options_get(const struct mrc_options *options, struct mrc_qp *qp, int name,
		    char __user *optval, int __user *optlen);

/* Reads the __u32 of a setsockopt(2). */
int mrc_option_read(u32 *value, sockptr_t optval, unsigned int optlen);

/* Answers a getsockopt(2) with as much of @value as the caller has room for. */
int mrc_option_write(const void *value, size_t size, char __user *optval, int __user *optlen);

#endif /* _MRC_SOCKET_OPTIONS_H */
