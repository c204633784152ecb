# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# Installs the modules' sources where DKMS looks for them.

set(sources src/${PROJECT_NAME}-${PROJECT_VERSION})

configure_file(dkms.conf.in dkms.conf @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/dkms.conf ${PROJECT_SOURCE_DIR}/Kbuild
	DESTINATION ${sources})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/kernel ${PROJECT_SOURCE_DIR}/uapi DESTINATION ${sources}
	FILES_MATCHING PATTERN *.[ch] PATTERN Kbuild* PATTERN *.mod.c EXCLUDE)
