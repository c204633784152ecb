# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

pkg_check_modules(CAP_NG REQUIRED IMPORTED_TARGET libcap-ng)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)

# A host has one place for this, whatever the prefix.
set(MRCD_CONFIG /etc/mrc/mrcd.toml CACHE FILEPATH "The default configuration file of mrcd")

add_library(mrcd_config STATIC log.cpp config/config.cpp config/device_config.cpp
	config/document.cpp config/drain.cpp config/profile_config.cpp config/reconcile.cpp
	config/saved_drains.cpp config/topology_config.cpp)
target_link_libraries(mrcd_config PUBLIC mrc_model PRIVATE PkgConfig::TOML)

# Values in and decisions out: nothing in here has a socket or a clock.
add_library(mrcd_health STATIC health/agenda.cpp health/diagnosis.cpp health/exam.cpp
	health/faults.cpp health/findings.cpp health/health.cpp health/inspector.cpp health/metrics.cpp
	health/pacer.cpp health/peers.cpp health/plane_watch.cpp health/report.cpp
	health/scheduler.cpp health/survey.cpp health/terrain.cpp health/trial.cpp)
target_link_libraries(mrcd_health PUBLIC mrcd_config PRIVATE PkgConfig::PROMETHEUS)

add_executable(mrcd daemon/daemon.cpp daemon/event_loop.cpp daemon/kernel.cpp daemon/main.cpp
	daemon/replies.cpp daemon/server.cpp daemon/supervisor.cpp)
target_link_libraries(mrcd PRIVATE mrcd_health mrc_genl CLI11::CLI11
	nlohmann_json::nlohmann_json PkgConfig::CAP_NG PkgConfig::SYSTEMD)
set_source_files_properties(daemon/main.cpp PROPERTIES
	COMPILE_DEFINITIONS "MRCD_CONFIG=\"${MRCD_CONFIG}\";MRCD_VERSION=\"${PROJECT_VERSION}\"")

configure_file(mrcd.service.in mrcd.service @ONLY)
install(TARGETS mrcd DESTINATION ${CMAKE_INSTALL_SBINDIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mrcd.service DESTINATION lib/systemd/system)
install(DIRECTORY monitoring/ DESTINATION ${CMAKE_INSTALL_DATADIR}/mrc PATTERN *.test.yml EXCLUDE)
install(FILES mrcd.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

mrc_add_test(mrcd_test tests/config_test.cpp tests/drains_test.cpp tests/health_test.cpp
	tests/inspector_test.cpp tests/reconcile_test.cpp tests/simulation.cpp tests/topology_test.cpp
	LIBS mrcd_health)
if(BUILD_TESTING)
	target_compile_definitions(mrcd_test PRIVATE
		MRCD_SAMPLE="${CMAKE_CURRENT_SOURCE_DIR}/mrcd.toml")
endif()
