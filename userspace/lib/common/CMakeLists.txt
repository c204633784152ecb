# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

# address.cpp, module.cpp and units.cpp go without libfmt. They are part of libraries that are loaded
# into other people's programs, and libfmt would bring the system's libstdc++ with it.
add_library(mrc_common STATIC address.cpp file.cpp module.cpp mrcd_client.cpp netns.cpp suggest.cpp
	units.cpp)
target_include_directories(mrc_common PUBLIC .. ../..)
target_link_libraries(mrc_common PUBLIC fmt::fmt PRIVATE mrc_uapi)

mrc_add_test(common_test tests/common_test.cpp LIBS mrc_common)
