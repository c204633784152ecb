# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# The selftests as a kselftest collection, on the kernel's own lib.mk and runner.
#
#   make install      puts the collection in INSTALL_PATH, where it needs no source tree
#   make run_tests    installs it, and runs every test on this host
#
# KERNEL_SOURCE is a Linux source tree. By default it is Debian's, from the scripts' cache.

FOLDERS := abi apps docs fabric overload robustness socket tools transport

ROOT := $(abspath ..)
BUILD := $(ROOT)/build
INSTALL_PATH ?= $(BUILD)/kselftest

scripts = bash -c 'source "$(ROOT)/scripts/lib/common.sh" && $(1)'

ifndef KERNEL_SOURCE
KERNEL_SOURCE := $(shell $(call scripts,need_kernel_source && echo "$$KERNEL_SOURCE"))
endif
export KSELFTEST := $(abspath $(KERNEL_SOURCE))/tools/testing/selftests
ifeq ($(wildcard $(KSELFTEST)/lib.mk),)
$(error there is no $(KSELFTEST)/lib.mk; set KERNEL_SOURCE to a Linux source tree)
endif

# The kernel's Python client for netlink, which moved after Linux 6.12 and is not in 6.1.
pyynl := $(firstword $(wildcard $(addprefix $(KERNEL_SOURCE)/tools/net/ynl/,pyynl/lib lib)))

top := $(abspath $(INSTALL_PATH))
in-folder = $(MAKE) -s -C $(1) -f $(CURDIR)/lib/folder.mk OUTPUT=$(CURDIR)/$(1) \
	INSTALL_PATH=$(top)/mrc/$(1) COLLECTION=mrc/$(1)

all:
	@$(call scripts,need_packages kselftest && build_programs)

install: all
	@$(foreach folder,$(FOLDERS) lib,$(call in-folder,$(folder)) install &&) true
	@mkdir -p $(top)/kselftest $(top)/mrc/build
	@rsync -a --exclude '*.a' $(BUILD)/bin $(BUILD)/lib $(top)/mrc/build
	@$(if $(pyynl),rsync -a $(pyynl)/*.py $(top)/mrc/build/pyynl/)
	@rsync -a $(KSELFTEST)/kselftest $(KSELFTEST)/run_kselftest.sh $(top)
	@{ $(foreach folder,$(FOLDERS),$(call in-folder,$(folder)) emit_tests &&) true; } \
		>$(top)/kselftest-list.txt

run_tests: install
	@$(top)/run_kselftest.sh

clean:
	$(RM) -r $(BUILD)/kselftest

.PHONY: all install run_tests clean
