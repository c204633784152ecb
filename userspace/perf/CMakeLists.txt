# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_library(mrc_perf_logic STATIC load.cpp meter.cpp pattern.cpp ring_sum.cpp)
target_include_directories(mrc_perf_logic PUBLIC ..)

add_executable(mrc-perf allreduce.cpp channel.cpp churn.cpp compare.cpp counters.cpp flood.cpp
	latency.cpp main.cpp message.cpp payload.cpp progress.cpp rdm_channel.cpp report.cpp
	sender.cpp server.cpp socket_channel.cpp waiter.cpp zerocopy.cpp)
target_link_libraries(mrc-perf PRIVATE mrc_perf_logic mrc_sock CLI11::CLI11
	nlohmann_json::nlohmann_json PkgConfig::xxhash)
# These run once, and their header libraries take long to optimise.
set_source_files_properties(main.cpp message.cpp report.cpp PROPERTIES COMPILE_OPTIONS -Og)
install(TARGETS mrc-perf)

mrc_add_test(perf_test tests/perf_test.cpp LIBS mrc_perf_logic)
if(BUILD_TESTING)
	add_test(NAME bench_test COMMAND python3 -Bm unittest benchmarks.test_judging
		WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/scripts)
endif()
