# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# The makefile of each folder. A test is a script whose header names its guests. The other
# files go with the tests, but for the C++, which CMake builds.

TEST_PROGS := $(shell grep -lE '^. (long-)?guests:' /dev/null $(wildcard *.sh *.py))
sources := %.cpp %.hpp %.mk $(patsubst %/CMakeLists.txt,%,$(wildcard */CMakeLists.txt))
TEST_FILES := $(filter-out $(TEST_PROGS) $(sources) __pycache__,$(wildcard *)) ../settings ../config

include $(KSELFTEST)/lib.mk
