// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "common/netns.hpp"

#include "common/check.hpp"
#include "common/file.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <exception>

namespace mrc {
namespace {

constexpr const char *folder = "/run/netns";
constexpr const char *current = "/proc/thread-self/ns/net";

std::string path_of(const std::string &name)
{
	return std::string{folder} + "/" + name;
}

Fd open_current()
{
	return Fd{check(open(current, O_RDONLY | O_CLOEXEC),
			"Cannot open the current network namespace")};
}

// The mount is shared, so that later namespaces appear to programs under "ip netns exec".
void prepare_folder()
{
	if (mount("", folder, "none", MS_SHARED, nullptr) == 0)
		return;
	if (mkdir(folder, 0755) && errno != EEXIST)
		throw_errno("make /run/netns");
	check(mount(folder, folder, "none", MS_BIND | MS_REC, nullptr), "mount /run/netns");
	check(mount("", folder, "none", MS_SHARED | MS_REC, nullptr), "share /run/netns");
}

} // namespace

Fd open_netns(const std::string &name)
{
	const auto action = "Cannot open network namespace \"" + name + "\"";
	const auto path = path_of(name);

	if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos)
		throw_errno(action, EINVAL);
	return Fd{check(open(path.c_str(), O_RDONLY | O_CLOEXEC), action)};
}

void enter_netns(const std::string &name)
{
	const auto action = "Cannot enter network namespace \"" + name + "\"";
	check(setns(open_netns(name).get(), CLONE_NEWNET), action);
}

NetnsVisit::NetnsVisit(const std::string &name) : home_{open_current()}
{
	enter_netns(name);
}

NetnsVisit::NetnsVisit(const Fd &netns) : home_{open_current()}
{
	check(setns(netns.get(), CLONE_NEWNET), "Cannot enter the network namespace");
}

NetnsVisit::~NetnsVisit()
{
	// Continuing would configure the wrong namespace.
	if (setns(home_.get(), CLONE_NEWNET) < 0)
		std::terminate();
}

void create_netns(const std::string &name)
{
	const auto action = "make the namespace " + name;
	const auto path = path_of(name);
	const auto home = open_file(current, O_RDONLY);

	prepare_folder();
	const auto mount_point = open_file(path, O_RDONLY | O_CREAT | O_EXCL);
	check(unshare(CLONE_NEWNET), action);
	const int error = mount(current, path.c_str(), "none", MS_BIND, nullptr) ? errno : 0;
	check(setns(home.get(), CLONE_NEWNET), action);
	if (error)
		throw_errno(action, error);
}

void remove_netns(const std::string &name)
{
	const auto action = "remove the namespace " + name;
	const auto path = path_of(name);

	umount2(path.c_str(), MNT_DETACH);
	if (unlink(path.c_str()) && errno != ENOENT)
		throw_errno(action);
}

bool netns_exists(const std::string &name)
{
	return access(path_of(name).c_str(), F_OK) == 0;
}

bool netns_holds(const std::string &name, pid_t process)
{
	const auto link = "/proc/" + std::to_string(process) + "/ns/net";
	struct stat named {};
	struct stat actual {};

	return stat(path_of(name).c_str(), &named) == 0 && stat(link.c_str(), &actual) == 0 &&
	       named.st_dev == actual.st_dev && named.st_ino == actual.st_ino;
}

} // namespace mrc
