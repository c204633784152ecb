# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

add_executable(example-stream stream.cpp)
target_link_libraries(example-stream PRIVATE mrc_uapi)

add_executable(example-rdm rdm.cpp)
target_link_libraries(example-rdm PRIVATE mrc_uapi)
