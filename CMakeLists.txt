# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# Userspace only: the kernel modules are built by Kbuild.

cmake_minimum_required(VERSION 3.25)
project(mrc VERSION 0.1.0 DESCRIPTION "Multipath Reliable Connection for Linux" LANGUAGES C CXX)

option(BUILD_TESTING "Build the unit tests and the selftests' programs" ON)
option(MRC_WERROR "Treat compiler warnings as errors" OFF)

include(GNUInstallDirs)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(IBVERBS REQUIRED libibverbs)
pkg_check_modules(LIBNL REQUIRED IMPORTED_TARGET libnl-genl-3.0)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${MRC_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The programs mostly run in emulated guests, where unoptimised code crawls.
if(NOT CMAKE_BUILD_TYPE)
	add_compile_options(-O2)
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2
	"$<$<COMPILE_LANGUAGE:CXX>:-Wnon-virtual-dtor;-Woverloaded-virtual>")

# With paths made relative to the source tree, separate checkouts share their hits.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
	set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
	set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

add_library(mrc_uapi INTERFACE)
target_include_directories(mrc_uapi INTERFACE ${PROJECT_SOURCE_DIR}/uapi)

if(BUILD_TESTING)
	enable_testing()
	find_package(Catch2 2.13 REQUIRED)
endif()

# mrc_add_test(NAME SOURCE... [LIBS LIBRARY...])
#
# Adds a Catch2 program, <build>/tests/NAME. Catch2's library supplies main().
function(mrc_add_test name)
	if(NOT BUILD_TESTING)
		return()
	endif()
	cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBS)
	add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
	target_link_libraries(${name} PRIVATE ${arg_LIBS} Catch2::Catch2WithMain)
	# Assertion macros are slow to optimise, and gain nothing from it.
	target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Og>)
	set_target_properties(${name} PROPERTIES
		RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests MRC_UNIT_TEST ON)
	add_test(NAME ${name} COMMAND ${name})
endfunction()

# mrc_isolate_library(NAME)
#
# For a library that is loaded into other people's programs. It exports what the folder's
# exports.map allows. A shared libstdc++ would displace the newer one that a program brings, as
# those of conda do.
function(mrc_isolate_library name)
	set(map ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
	target_link_options(${name} PRIVATE -static-libstdc++
		LINKER:--gc-sections,--exclude-libs=ALL,-Bsymbolic-functions
		LINKER:--version-script=${map},--no-undefined,--as-needed)
	set_target_properties(${name} PROPERTIES LINK_DEPENDS ${map})
endfunction()

# Makes the target "programs" build all that a folder defines but its unit tests.
function(mrc_collect_programs folder)
	get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
	foreach(target IN LISTS targets)
		get_target_property(type ${target} TYPE)
		get_target_property(unit_test ${target} MRC_UNIT_TEST)
		get_target_property(excluded ${target} EXCLUDE_FROM_ALL)
		if(type MATCHES "EXECUTABLE|SHARED|MODULE" AND NOT unit_test AND NOT excluded)
			add_dependencies(programs ${target})
		endif()
	endforeach()
	get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
	foreach(child IN LISTS children)
		mrc_collect_programs(${child})
	endforeach()
endfunction()

file(GLOB lists CONFIGURE_DEPENDS userspace/lib/*/CMakeLists.txt userspace/*/CMakeLists.txt)
if(BUILD_TESTING)
	file(GLOB selftests CONFIGURE_DEPENDS selftests/CMakeLists.txt)
endif()
foreach(list IN LISTS lists selftests)
	cmake_path(GET list PARENT_PATH folder)
	add_subdirectory(${folder})
endforeach()
add_subdirectory(Documentation)
add_subdirectory(scripts/packaging)

add_custom_target(programs)
mrc_collect_programs(${PROJECT_SOURCE_DIR})
