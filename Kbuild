# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# The objects are listed from the bottom up: each uses only those before it, and a lint checks that.

# "make CONFIG_MRC_FALLBACK=n" leaves out the sockets that fall back to TCP, which mrc-run needs.
CONFIG_MRC_FALLBACK ?= y

# The generated netlink files include <uapi/linux/mrc_netlink.h>.
ccflags-y += -I$(src)/kernel -I$(src)/uapi -I$(src)
ccflags-$(CONFIG_MRC_FALLBACK) += -DCONFIG_MRC_FALLBACK
include $(src)/kernel/compat/Kbuild.include

# For a genetlink-legacy family, ynl-gen writes a static table of groups that nothing can use.
CFLAGS_kernel/netlink/netlink-gen.o := -Wno-unused-const-variable

obj-m += mrc.o kernel/switch/sch_trim.o

mrc-y += $(addprefix kernel/compat/,check.o crc32.o genetlink.o)

mrc-y += $(addprefix kernel/proto/,wire.o icrc.o handshake.o usid.o recv_window.o send_window.o)
mrc-y += $(addprefix kernel/proto/,standing.o nscc_setup.o nscc_round.o nscc_pacing.o nscc.o)
mrc-y += $(addprefix kernel/proto/,path_set.o path_health.o path_probe.o plane_share.o)
mrc-y += $(addprefix kernel/proto/,sender.o loss.o deadline.o backlog.o train.o train_policy.o)

mrc-y += $(addprefix kernel/fabric/,change.o dev.o stats.o address.o profile.o route.o denial.o)
mrc-y += $(addprefix kernel/fabric/neigh/,discovery.o groups.o resolve.o)
mrc-y += $(addprefix kernel/fabric/,crc.o encap.o offload.o path.o inbox.o queue.o tx.o ip.o)
mrc-y += $(addprefix kernel/fabric/,prober.o deliver.o rx.o plane.o ethtool.o netdev.o)

mrc-y += $(addprefix kernel/transport/,net.o peer.o peer_paths.o inspect.o probe.o requester.o)
mrc-y += $(addprefix kernel/transport/,completer.o plan.o build.o xmit.o watchdog.o responder.o)
mrc-y += $(addprefix kernel/transport/,peer_table.o endpoint.o qp.o input.o)

mrc-y += $(addprefix kernel/cm/,absent.o owner.o connect.o listen.o cm.o)

mrc-y += $(addprefix kernel/netlink/,message.o dev.o plane.o route.o profile.o denial.o path.o)
mrc-y += $(addprefix kernel/netlink/,conn.o probe.o netlink-gen.o netlink.o)

mrc-y += $(addprefix kernel/socket/,sockaddr.o options.o port.o socket.o)
mrc-y += $(addprefix kernel/socket/stream/,memory.o rx.o tx.o stream.o)
mrc-y += $(addprefix kernel/socket/stream/,options.o listen.o io.o sock.o)
mrc-y += $(addprefix kernel/socket/rdm/,memlock.o mr.o domain.o cq.o)
mrc-y += $(addprefix kernel/socket/rdm/,send.o rings.o connect.o sock.o)
mrc-$(CONFIG_MRC_FALLBACK) += $(addprefix kernel/socket/fallback/,inner.o scout.o connect.o listen.o)
mrc-$(CONFIG_MRC_FALLBACK) += $(addprefix kernel/socket/fallback/,options.o sock.o inet.o)
mrc-y += kernel/socket/af_mrc.o kernel/main.o
