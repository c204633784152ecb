# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

ccflags-y += -I$(src)/kernel -I$(src)/uapi

obj-m += mrc.o

mrc-y += kernel/main.o

obj-m += kernel/switch/sch_trim.o
