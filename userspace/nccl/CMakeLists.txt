# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

find_package(Threads REQUIRED)

add_library(nccl-net-mrc MODULE connection.cpp listener.cpp memory.cpp network.cpp plugin.cpp)
target_link_libraries(nccl-net-mrc PRIVATE mrc_genl mrc_sock Threads::Threads)
# NCCL unloads a plug-in between communicators, and this one keeps its state for the next.
target_link_options(nccl-net-mrc PRIVATE LINKER:-z,nodelete)
mrc_isolate_library(nccl-net-mrc)

# RCCL looks for the same plug-in under its own prefix.
add_custom_command(TARGET nccl-net-mrc POST_BUILD
	COMMAND ${CMAKE_COMMAND} -E create_symlink libnccl-net-mrc.so librccl-net-mrc.so
	WORKING_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

# mrc-run names the private folder to the dynamic linker, which searches the one above by itself.
install(TARGETS nccl-net-mrc DESTINATION ${CMAKE_INSTALL_LIBDIR}/mrc)
install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/librccl-net-mrc.so
	DESTINATION ${CMAKE_INSTALL_LIBDIR}/mrc)
foreach(link IN ITEMS libnccl-net-mrc.so librccl-net-mrc.so)
	file(CREATE_LINK mrc/libnccl-net-mrc.so ${CMAKE_CURRENT_BINARY_DIR}/${link} SYMBOLIC)
	install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${link} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endforeach()
