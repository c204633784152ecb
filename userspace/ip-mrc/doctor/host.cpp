// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The module, and the limits of the host.

#include "checks.hpp"

#include "common/units.hpp"

#include <fmt/core.h>
#include <sys/klog.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <fstream>

namespace mrc::ip {
namespace {

using enum Severity;

bool has_line(const std::string &path, auto matches)
{
	std::ifstream file{path};

	for (std::string line; std::getline(file, line);)
		if (matches(line))
			return true;
	return false;
}

std::string kernel_log()
{
	constexpr int read_all = 3;
	std::string log(256 << 10, '\0');

	log.resize(std::max(0, klogctl(read_all, log.data(), static_cast<int>(log.size()))));
	return log;
}

bool module_loaded()
{
	try {
		const netlink::Client client;
	} catch (const netlink::ModuleMissing &) {
		return false;
	}
	return true;
}

constexpr std::uint64_t ample_locked_memory = 1 << 30;

constexpr const char *rebuild = "build the module for this kernel: \"dkms autoinstall\"";
constexpr const char *sign = "sign the module, and enrol the key with \"mokutil --import\"";

// What the kernel logs when it refuses a module.
struct Refusal {
	std::string_view words;
	const char *remedy;
};

constexpr auto refusals = std::to_array<Refusal>({
	{"mrc: version magic", rebuild},
	{"mrc: disagrees about version", rebuild},
	{"mrc: Unknown symbol",
	 "load it with \"modprobe mrc\", which loads what it needs, or rebuild it"},
	{"mrc: another module holds address family", "unload the module that holds the family"},
	{"Loading of unsigned module is rejected", sign},
	{"Loading of module with unavailable key is rejected", sign},
	{"unsigned module loading is restricted", sign},
});

std::optional<Finding> last_refusal(std::string_view log)
{
	std::optional<Finding> finding;
	std::size_t latest = 0;

	for (const auto &[words, remedy] : refusals) {
		const auto at = log.rfind(words);
		if (at == log.npos || at < latest)
			continue;
		latest = at;
		finding = {error, "module",
			   fmt::format("the kernel refused the module: {}",
				       log.substr(at, log.find('\n', at) - at)),
			   remedy};
	}
	return finding;
}

Finding judge_module(const HostSurvey &host)
{
	if (host.module_loaded)
		return {ok, "module", "the mrc module is loaded"};
	if (host.modules_disabled)
		return {error, "module",
			"the kernel refuses all modules: kernel.modules_disabled is set",
			"name mrc in /etc/modules-load.d and reboot"};
	if (auto refusal = last_refusal(host.kernel_log))
		return *refusal;
	if (!host.module_installed)
		return {error, "module",
			"the mrc module is not installed for kernel " + host.kernel_release,
			rebuild};
	return {error, "module", "the mrc module is installed but not loaded",
		"run \"modprobe mrc\", and look in /etc/modprobe.d for a line that forbids it"};
}

Finding judge_locked_memory(const HostSurvey &host)
{
	if (host.locked_memory.value_or(ample_locked_memory) >= ample_locked_memory)
		return {ok, "memlock", "the locked-memory limit is ample"};
	return {warning, "memlock",
		fmt::format(
			"the locked-memory limit is {}, and a user can register no more than that",
			format_size(host.locked_memory.value_or(0))),
		"raise memlock in /etc/security/limits.conf, or LimitMEMLOCK in the service's "
		"unit"};
}

} // namespace

HostSurvey survey_host()
{
	HostSurvey survey{.module_loaded = module_loaded()};
	utsname system{};
	rlimit limit{};

	if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
		survey.locked_memory = limit.rlim_cur;
	if (survey.module_loaded)
		return survey;

	uname(&system);
	survey.kernel_release = system.release;
	survey.kernel_log = kernel_log();
	survey.module_installed =
		has_line("/lib/modules/" + survey.kernel_release + "/modules.dep",
			 [](const auto &line) { return line.find("/mrc.ko") < line.find(':'); });
	survey.modules_disabled = has_line("/proc/sys/kernel/modules_disabled",
					   [](const auto &line) { return line == "1"; });
	return survey;
}

Findings judge(const HostSurvey &host)
{
	return {judge_module(host), judge_locked_memory(host)};
}

} // namespace mrc::ip
