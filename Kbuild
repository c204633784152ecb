# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

ccflags-y += -I$(src)/kernel -I$(src)/uapi
include $(src)/kernel/compat/Kbuild.include

obj-m += mrc.o

mrc-y += kernel/main.o kernel/compat/check.o
mrc-y += $(addprefix kernel/proto/,ev_health.o ev_set.o ev_share.o handshake.o icrc.o nscc.o)
mrc-y += $(addprefix kernel/proto/,recv_window.o send_window.o usid.o wire.o)
mrc-y += $(addprefix kernel/fabric/,address.o crc.o denial.o dev.o discovery.o encap.o fabric.o)
mrc-y += $(addprefix kernel/fabric/,groups.o ip.o loopback.o path.o plane.o probe.o profile.o)
mrc-y += $(addprefix kernel/fabric/,reply.o resolve.o route.o rx.o stats.o tx.o)
mrc-y += $(addprefix kernel/transport/,claim.o completer.o connect.o cq.o domain.o host.o input.o)
mrc-y += $(addprefix kernel/transport/,inspect.o listen.o memlock.o mr.o net.o output.o peer.o)
mrc-y += $(addprefix kernel/transport/,probe.o qp.o requester.o responder.o watchdog.o)
mrc-y += $(addprefix kernel/socket/,address.o fallback.o fallback_connect.o inner.o options.o)
mrc-y += $(addprefix kernel/socket/,port.o rdm.o rdm_connect.o rdm_queues.o rdm_send.o socket.o)
mrc-y += $(addprefix kernel/socket/,stream.o stream_io.o stream_listen.o stream_memory.o)
mrc-y += $(addprefix kernel/socket/,stream_options.o stream_rx.o stream_sock.o stream_tx.o)
mrc-y += $(addprefix kernel/netlink/,cc_profile.o conn.o denial.o dev.o ev_profile.o message.o)
mrc-y += $(addprefix kernel/netlink/,netlink.o path.o plane.o probe.o profile.o route.o)

obj-m += kernel/switch/sch_trim.o
