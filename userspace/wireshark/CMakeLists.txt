# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

install(FILES mrc.lua DESTINATION ${CMAKE_INSTALL_LIBDIR}/wireshark/plugins)

if(BUILD_TESTING)
	add_test(NAME dissector_test
		COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/tests/dissector_test.py)
endif()
