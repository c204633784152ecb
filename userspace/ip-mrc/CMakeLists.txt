# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

pkg_check_modules(LIBBPF REQUIRED IMPORTED_TARGET libbpf)
find_program(CLANG clang REQUIRED)

# hook.cpp includes the BPF object as a list of bytes.
set(hook ${CMAKE_CURRENT_BINARY_DIR}/hook.bpf)
add_custom_command(OUTPUT ${hook}.inc DEPENDS hook.bpf.c VERBATIM
	COMMAND ${CLANG} -target bpf -O2 -g -Wall -Werror -fdebug-compilation-dir=.
		-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
		-idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE} ${LIBBPF_CFLAGS}
		-c ${CMAKE_CURRENT_SOURCE_DIR}/hook.bpf.c -o ${hook}.o
	COMMAND od -An -v -tu1 ${hook}.o | sed "s/[0-9]\\+/&,/g" > ${hook}.inc)

add_library(ip_mrc_commands STATIC args.cpp batch.cpp cgroup.cpp cli.cpp conn.cpp denial.cpp
	dev.cpp drain.cpp ev.cpp health.cpp holders.cpp hook.cpp monitor.cpp names.cpp ping.cpp
	plane.cpp probing.cpp profile.cpp record.cpp route.cpp session.cpp stats.cpp value.cpp
	doctor/doctor.cpp doctor/findings.cpp doctor/host.cpp doctor/knock.cpp
	doctor/silence.cpp doctor/survey.cpp doctor/surveyor.cpp ${hook}.inc)
target_include_directories(ip_mrc_commands PUBLIC . doctor PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ip_mrc_commands PUBLIC mrc_genl mrc_model nlohmann_json::nlohmann_json
	PRIVATE mrc_shim mrc_sock PkgConfig::LIBBPF)
set_source_files_properties(cli.cpp PROPERTIES COMPILE_DEFINITIONS MRC_VERSION="${PROJECT_VERSION}")
# Most of this code waits for the kernel, so only what lists connections is optimised.
target_compile_options(ip_mrc_commands PRIVATE -Og)
set_source_files_properties(conn.cpp holders.cpp record.cpp value.cpp
	PROPERTIES COMPILE_OPTIONS -O2)

add_executable(ip-mrc main.cpp)
target_link_libraries(ip-mrc PRIVATE ip_mrc_commands)

install(TARGETS ip-mrc)
install(PROGRAMS iproute2/ip DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/mrc)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
	RENAME ip-mrc)

mrc_add_test(ip_mrc_test tests/findings_test.cpp tests/grammar_test.cpp LIBS ip_mrc_commands)
