# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

add_library(q_trim MODULE q_trim.cpp)
target_link_libraries(q_trim PRIVATE mrc_uapi)
set_target_properties(q_trim PROPERTIES
	PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tc)
install(TARGETS q_trim DESTINATION ${CMAKE_INSTALL_LIBDIR}/tc)
