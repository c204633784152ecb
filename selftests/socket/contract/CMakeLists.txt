# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

pkg_check_modules(URING REQUIRED IMPORTED_TARGET liburing)

add_executable(selftest-contract main.cpp rig.cpp connecting.cpp moving.cpp closing.cpp own.cpp)
target_link_libraries(selftest-contract PRIVATE
	mrc_common mrc_uapi PkgConfig::URING Threads::Threads)
target_compile_options(selftest-contract PRIVATE -Og)
