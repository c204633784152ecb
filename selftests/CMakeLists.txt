# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# Each FOLDER/NAME.cpp is a program that selftests run, <build>/bin/selftest-NAME. One that needs
# more than fmt and the uapi headers names its libraries on a line "// libs: TARGET...".
# A program of several files has a folder with its own CMakeLists.txt.

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
foreach(source IN LISTS sources)
	cmake_path(GET source STEM name)
	string(REPLACE _ - program selftest-${name})
	file(STRINGS ${source} line REGEX "^// libs: " LIMIT_COUNT 1)
	string(REPLACE "// libs: " "" line "${line}")
	separate_arguments(libraries UNIX_COMMAND "${line}")
	add_executable(${program} ${source})
	target_link_libraries(${program} PRIVATE ${libraries} mrc_uapi fmt::fmt Threads::Threads)
endforeach()

file(GLOB lists CONFIGURE_DEPENDS */*/CMakeLists.txt)
foreach(list IN LISTS lists)
	cmake_path(GET list PARENT_PATH folder)
	add_subdirectory(${folder})
endforeach()
