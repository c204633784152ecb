# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

# mrc-run preloads this into every program, so it loads libibverbs only if that is used.
add_library(mrc-verbs SHARED context.cpp cq.cpp device.cpp device_calls.cpp forward.cpp
	object_calls.cpp plain_calls.cpp provider.cpp qp.cpp sysfs.cpp)
target_compile_definitions(mrc-verbs PRIVATE MRC_VERSION="${PROJECT_VERSION}")
target_include_directories(mrc-verbs PUBLIC ${IBVERBS_INCLUDE_DIRS})
target_link_libraries(mrc-verbs PRIVATE mrc_genl mrc_shim mrc_sock ${CMAKE_DL_LIBS})
mrc_isolate_library(mrc-verbs)

install(TARGETS mrc-verbs EXPORT mrc-config
	LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/mrc COMPONENT libmrc)
