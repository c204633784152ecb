# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# Read ahead of each makefile of a debug kernel. Instrumented code is slow to compile and to
# emulate, so KASAN covers only the folders whose code handles our objects, and UBSAN none.
# Our modules are built without this file, and get both.

mrc-checked := drivers/net kernel kernel/locking kernel/rcu kernel/sched kernel/time lib
mrc-checked += net net/core net/ipv4 net/ipv6 net/netlink net/sched

KASAN_SANITIZE = $(if $(filter $(mrc-checked),$(obj)),y,n)
KASAN_SANITIZE_lockdep.o := n
KASAN_SANITIZE_stacktrace.o := n
KASAN_SANITIZE_debugobjects.o := n
UBSAN_SANITIZE := n
