# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# Somebody else's project, which knows only the installed library.

cmake_minimum_required(VERSION 3.25)
project(consumer C)

find_package(mrc REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE mrc::mrc)
