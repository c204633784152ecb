# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

pkg_check_modules(CAP_NG REQUIRED IMPORTED_TARGET libcap-ng)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# A host has one place for this, whatever the prefix.
set(MRCD_CONFIG /etc/mrc/mrcd.toml CACHE FILEPATH "The default configuration file of mrcd")

add_library(mrcd_client STATIC control_client.cpp)
target_link_libraries(mrcd_client PUBLIC mrc_common)

add_library(mrcd_topology STATIC topology.cpp)
target_link_libraries(mrcd_topology PUBLIC mrc_common mrc_uapi)

add_library(mrcd_config STATIC config.cpp device_config.cpp document.cpp drain.cpp log.cpp
	profile_config.cpp)
target_link_libraries(mrcd_config PUBLIC mrcd_topology PRIVATE PkgConfig::TOML)

# Values in and decisions out: nothing in here has a socket or a clock.
add_library(mrcd_policy STATIC diagnosis.cpp exam.cpp faults.cpp health.cpp metrics.cpp pacer.cpp
	plan.cpp plane_watch.cpp prober.cpp)
target_link_libraries(mrcd_policy PUBLIC mrcd_config PRIVATE PkgConfig::PROMETHEUS)

add_executable(mrcd daemon.cpp event_loop.cpp kernel.cpp main.cpp replies.cpp server.cpp
	supervisor.cpp)
target_link_libraries(mrcd PRIVATE mrcd_client mrcd_policy mrc_netlink CLI11::CLI11
	nlohmann_json::nlohmann_json PkgConfig::CAP_NG PkgConfig::SYSTEMD)
set_source_files_properties(main.cpp PROPERTIES
	COMPILE_DEFINITIONS "MRCD_CONFIG=\"${MRCD_CONFIG}\";MRCD_VERSION=\"${PROJECT_VERSION}\"")

configure_file(mrcd.service.in mrcd.service @ONLY)
install(TARGETS mrcd DESTINATION ${CMAKE_INSTALL_SBINDIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mrcd.service DESTINATION lib/systemd/system)
install(FILES mrcd.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

mrc_add_test(mrcd_test tests/config_test.cpp tests/health_test.cpp tests/plan_test.cpp
	tests/simulation.cpp tests/topology_test.cpp LIBS mrcd_policy)
if(BUILD_TESTING)
	target_compile_definitions(mrcd_test PRIVATE
		MRCD_SAMPLE="${CMAKE_CURRENT_SOURCE_DIR}/mrcd.toml")
endif()
