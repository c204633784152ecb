# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

ccflags-y += -I$(src)/kernel -I$(src)/uapi
include $(src)/kernel/compat/Kbuild.include

obj-m += mrc.o

mrc-y += kernel/main.o
mrc-y += $(addprefix kernel/proto/,icrc.o usid.o wire.o)
mrc-y += $(addprefix kernel/fabric/,address.o crc.o denial.o dev.o discovery.o encap.o fabric.o)
mrc-y += $(addprefix kernel/fabric/,groups.o ip.o loopback.o path.o plane.o probe.o profile.o)
mrc-y += $(addprefix kernel/fabric/,resolve.o route.o rx.o stats.o tx.o)

obj-m += kernel/switch/sch_trim.o
