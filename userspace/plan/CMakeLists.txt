# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

pkg_check_modules(PUGIXML REQUIRED IMPORTED_TARGET pugixml)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)
find_library(LIBCSV csv REQUIRED)

add_library(mrc_plan STATIC cabling.cpp frr.cpp ip_batch.cpp json.cpp overlay.cpp picture.cpp
	remembered.cpp size.cpp sonic.cpp spreadsheet.cpp writer.cpp)
target_link_libraries(mrc_plan PUBLIC mrc_model
	PRIVATE nlohmann_json::nlohmann_json PkgConfig::PUGIXML PkgConfig::TOML ${LIBCSV})

add_executable(mrc-plan main.cpp)
target_link_libraries(mrc-plan PRIVATE mrc_plan CLI11::CLI11)
# CLI11 takes long to optimise, and runs once.
target_compile_options(mrc-plan PRIVATE -Og)
install(TARGETS mrc-plan)

mrc_add_test(plan_test tests/cabling_test.cpp tests/plan_test.cpp LIBS mrc_plan
	nlohmann_json::nlohmann_json)
