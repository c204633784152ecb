// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "common/module.hpp"

#include "common/fd.hpp"

#include <linux/mrc.h>
#include <sys/socket.h>

#include <cstring>
#include <fstream>

namespace mrc {
namespace {

constexpr const char *not_loaded = "the mrc module is not loaded (try: modprobe mrc)";

// A container or a service may have no /sys/module, but has this list.
bool kernel_has(std::string_view protocol)
{
	std::ifstream list{"/proc/self/net/protocols"};

	for (std::string word; list >> word;)
		if (word == protocol)
			return true;
	return false;
}

std::string sandboxed(const std::string &what)
{
	return "a sandbox refuses " + what +
	       " (RestrictAddressFamilies=, or a seccomp, SELinux or AppArmor profile)";
}

bool is_refusal(int error)
{
	return error == EAFNOSUPPORT || error == EPROTONOSUPPORT || error == EPERM ||
	       error == EACCES || error == ENOSYS;
}

} // namespace

std::string explain_no_af_mrc(int error)
{
	if (!is_refusal(error))
		return "cannot open an AF_MRC socket";
	if (!kernel_has("MRC_STREAM"))
		return not_loaded;
	return sandboxed("AF_MRC");
}

std::optional<std::string> why_no_ipproto_mrc()
{
	if (Fd{socket(AF_INET, SOCK_STREAM, IPPROTO_MRC)})
		return std::nullopt;

	const int error = errno;
	if (error == EAFNOSUPPORT && Fd{socket(AF_INET6, SOCK_STREAM, IPPROTO_MRC)})
		return std::nullopt;
	if (!is_refusal(error))
		return std::string{"cannot open an IPPROTO_MRC socket: "} + std::strerror(error);
	if (!kernel_has("MRC_STREAM"))
		return not_loaded;
	if (!kernel_has("MRC_FALLBACK"))
		return "the mrc module was built with CONFIG_MRC_FALLBACK=n";
	if (error == EPROTONOSUPPORT)
		return "the loaded mrc module is older than this program; load it again, or reboot";
	return sandboxed("IPPROTO_MRC");
}

} // namespace mrc
