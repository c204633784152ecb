# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# The man pages.

find_program(SPHINX sphinx-build)
if(NOT SPHINX)
	message(WARNING "There is no sphinx-build, so no man pages will be installed.")
	return()
endif()

file(GLOB sources CONFIGURE_DEPENDS man/*.rst)
foreach(source IN LISTS sources)
	cmake_path(GET source STEM LAST_ONLY page)
	string(REGEX MATCH "[0-9]$" section ${page})
	list(APPEND pages ${CMAKE_CURRENT_BINARY_DIR}/${page})
	install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page}
		DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()

add_custom_command(OUTPUT ${pages} DEPENDS ${sources} conf.py COMMENT "Writing the man pages"
	COMMAND ${SPHINX} -q -b man -D version=${PROJECT_VERSION} ${CMAKE_CURRENT_SOURCE_DIR} .)
add_custom_target(man ALL DEPENDS ${pages})
