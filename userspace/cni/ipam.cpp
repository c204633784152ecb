// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Leaves the choice of addresses to another plug-in, such as host-local or static.

#include "cni.hpp"

#include "common/check.hpp"
#include "common/file.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <sstream>

namespace mrc::cni {
namespace {

std::string find_plugin(const Json &config)
{
	const auto type = config.value("/ipam/type"_json_pointer, Json{});

	if (!type.is_string() || type.get<std::string>().find('/') != std::string::npos)
		throw Failure{
			Code::config,
			R"("ipam" must have a "type" that names a plug-in, such as "static")"};

	std::istringstream folders{variable("CNI_PATH")};
	for (std::string folder; std::getline(folders, folder, ':');)
		if (auto path = folder + "/" + type.get<std::string>();
		    access(path.c_str(), X_OK) == 0)
			return path;
	throw Failure{Code::config, fmt::format("there is no plug-in {} in CNI_PATH", type.dump())};
}

Fd file_with(const std::string &text)
{
	Fd file{check(memfd_create("mrc-cni", MFD_CLOEXEC), "make a file")};

	check(pwrite(file.get(), text.data(), text.size(), 0), "write a file");
	return file;
}

} // namespace

Json run_ipam(const char *command, const Json &config)
{
	auto path = find_plugin(config);
	const std::array<char *, 2> arguments{path.data(), nullptr};
	const auto input = file_with(config.dump());
	const auto output = file_with("");
	posix_spawn_file_actions_t files;
	pid_t child = 0;
	int status = 0;

	check(setenv("CNI_COMMAND", command, 1), "set the environment");
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
	const int error =
		posix_spawn(&child, path.c_str(), &files, nullptr, arguments.data(), environ);
	posix_spawn_file_actions_destroy(&files);
	if (error != 0)
		throw_errno("run " + path, error);

	check(waitpid(child, &status, 0), "wait for the IPAM plug-in");
	check(lseek(output.get(), 0, SEEK_SET), "read the IPAM plug-in's answer");
	auto answer = Json::parse(read_all(output.get()), nullptr, false);
	if (!answer.is_object())
		answer = Json::object();
	if (status != 0)
		throw Failure{answer.value("code", Code::other),
			      fmt::format("{}: {}", path, answer.value("msg", "failed"))};
	return answer;
}

} // namespace mrc::cni
