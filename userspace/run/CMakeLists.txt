# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

# These are loaded into other people's programs, so they need nothing but the C library.
foreach(name IN ITEMS sockets report)
	add_library(mrc-${name} MODULE ${name}.cpp)
	target_link_libraries(mrc-${name} PRIVATE mrc_uapi ${CMAKE_DL_LIBS})
	target_compile_options(mrc-${name} PRIVATE -fno-exceptions -fno-threadsafe-statics)
	set_target_properties(mrc-${name} PROPERTIES LINKER_LANGUAGE C CXX_VISIBILITY_PRESET hidden)
endforeach()

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/mrc)

pkg_check_modules(RUN REQUIRED IMPORTED_TARGET libcap-ng libelf libseccomp)

add_executable(mrc-run escapes.cpp main.cpp trap.cpp)
target_link_libraries(mrc-run PRIVATE mrc_common mrc_uapi PkgConfig::RUN)
target_compile_definitions(mrc-run PRIVATE
	MRC_LIBRARIES="${libraries}" MRC_VERSION="${PROJECT_VERSION}")
add_dependencies(mrc-run mrc-sockets mrc-report nccl-net-mrc)

install(TARGETS mrc-run)
install(TARGETS mrc-sockets mrc-report DESTINATION ${CMAKE_INSTALL_LIBDIR}/mrc)
