# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

add_library(mrcd_client STATIC control_client.cpp)
target_link_libraries(mrcd_client PUBLIC mrc_common)
