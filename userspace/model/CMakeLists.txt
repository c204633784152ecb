# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

add_library(mrc_model STATIC fabric.cpp host_files.cpp host_plan.cpp sid_plan.cpp topology.cpp)
target_link_libraries(mrc_model PUBLIC mrc_common)

mrc_add_test(model_test tests/model_test.cpp LIBS mrc_model)
