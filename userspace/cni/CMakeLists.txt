# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

add_executable(mrc-cni config.cpp ipam.cpp main.cpp pod.cpp)
target_link_libraries(mrc-cni PRIVATE mrc_genl nlohmann_json::nlohmann_json)
# This code waits for the kernel, so time spent on optimising it is wasted.
target_compile_options(mrc-cni PRIVATE -Og)
install(TARGETS mrc-cni DESTINATION lib/cni)
