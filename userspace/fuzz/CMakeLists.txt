# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# libFuzzer targets, which scripts/fuzz builds with clang and runs. Any other build only compiles
# them, so that they keep up with the code.

option(MRC_FUZZ "Link the fuzzers; needs clang" OFF)

if(NOT BUILD_TESTING)
	return()
endif()

function(mrc_add_fuzzer name library)
	if(MRC_FUZZ)
		add_executable(fuzz-${name} ${name}.cpp)
		target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
	else()
		add_library(fuzz-${name} OBJECT ${name}.cpp)
	endif()
	target_link_libraries(fuzz-${name} PRIVATE ${library})
endfunction()

mrc_add_fuzzer(config mrcd_config)
foreach(name codec nscc paths usid windows)
	mrc_add_fuzzer(${name} mrc_proto)
endforeach()
