# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

add_executable(selftest-callers main.cpp world.cpp socket_calls.cpp ring_calls.cpp)
target_link_libraries(selftest-callers PRIVATE mrc_common mrc_uapi fmt::fmt Threads::Threads)
target_compile_options(selftest-callers PRIVATE -Og)
