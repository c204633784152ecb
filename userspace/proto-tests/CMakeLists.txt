# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# The module's own protocol files, compiled unchanged against the headers of lib/shim.

if(NOT BUILD_TESTING)
	return()
endif()

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernel/proto/*.c)
add_library(mrc_proto STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(mrc_proto PUBLIC mrc_shim)
# Kbuild judges the warnings; here the sanitizers judge the behaviour.
target_compile_options(mrc_proto PRIVATE -w -O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
target_link_options(mrc_proto INTERFACE -fsanitize=address,undefined)

mrc_add_test(proto_test codec_test.cpp path_set_test.cpp loss_test.cpp nscc_test.cpp usid_test.cpp
	train_test.cpp window_test.cpp LIBS mrc_proto)
target_compile_definitions(proto_test PRIVATE
	MRC_SAMPLE_PACKETS="${PROJECT_SOURCE_DIR}/userspace/wireshark/tests/packets.txt")
