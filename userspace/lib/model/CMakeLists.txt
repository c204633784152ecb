# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

add_library(mrc_model STATIC fabric.cpp host_files.cpp local_topology.cpp names.cpp
	path_template.cpp paths.cpp sid_layout.cpp topology.cpp
	${PROJECT_SOURCE_DIR}/kernel/proto/usid.c)
target_link_libraries(mrc_model PUBLIC mrc_common mrc_uapi PRIVATE mrc_shim)

mrc_add_test(model_test tests/model_test.cpp LIBS mrc_model)
