// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Gives the processes of chosen cgroups IPPROTO_MRC where they ask socket(2) for TCP.

#include <linux/bpf.h>
#include <linux/in.h>

#include <bpf/bpf_helpers.h>

#define AF_INET 2
#define AF_INET6 10
#define SOCK_STREAM 1
#define SOCK_TYPE_MASK 0xf
#define LEVELS_MAX 64

struct inet_protosw {
	unsigned short protocol;
} __attribute__((preserve_access_index));

// The switched cgroups, by id.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 16384);
	__type(key, __u64);
	__type(value, __u8);
} cgroups SEC(".maps");

// IPPROTO_MRC, which the loader fills in.
const volatile int mrc_protocol;

// While the module is out, a switched program must get TCP, and not an error.
int unloaded;

static __always_inline int is_switched(void)
{
	for (int level = 0; level < LEVELS_MAX; level++) {
		__u64 id = bpf_get_current_ancestor_cgroup_id(level);

		if (!id)
			return 0;
		if (bpf_map_lookup_elem(&cgroups, &id))
			return 1;
	}
	return 0;
}

// 0 leaves the choice to other programs. MPTCP counts as TCP, since Go listens with it unasked.
SEC("fmod_ret/update_socket_protocol")
int mrc_switch(const __u64 *arguments)
{
	int family = arguments[0];
	int type = arguments[1];
	int protocol = arguments[2];

	if ((family != AF_INET && family != AF_INET6) || (type & SOCK_TYPE_MASK) != SOCK_STREAM)
		return 0;
	if (protocol && protocol != IPPROTO_TCP && protocol != IPPROTO_MPTCP)
		return 0;
	return !unloaded && is_switched() ? mrc_protocol : 0;
}

SEC("fexit/inet_register_protosw")
int mrc_loaded(struct inet_protosw *const *arguments)
{
	if (arguments[0]->protocol == mrc_protocol)
		unloaded = 0;
	return 0;
}

SEC("fentry/inet_unregister_protosw")
int mrc_unloaded(struct inet_protosw *const *arguments)
{
	if (arguments[0]->protocol == mrc_protocol)
		unloaded = 1;
	return 0;
}

char mrc_license[] SEC("license") = "Dual BSD/GPL";
