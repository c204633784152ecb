// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "trap.hpp"

#include "escapes.hpp"
#include "preload.hpp"

#include "common/check.hpp"
#include "common/fd.hpp"
#include "common/file.hpp"

#include <cap-ng.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <memory>

namespace mrc::run {
namespace {

constexpr const char *action = "trap its system calls";
constexpr const char *trap_variable = "MRC_RUN_TRAP";

// A message of one byte that carries a descriptor.
struct Parcel {
	Parcel() = default;
	Parcel(const Parcel &) = delete;
	Parcel &operator=(const Parcel &) = delete;

	char byte = 0;
	iovec data{&byte, 1};
	alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
	msghdr header{nullptr, 0, &data, 1, control.data(), control.size(), 0};
};

void send_descriptor(int channel, int fd)
{
	Parcel parcel;
	auto *rights = CMSG_FIRSTHDR(&parcel.header);

	*rights = {CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS};
	std::memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	check(sendmsg(channel, &parcel.header, MSG_NOSIGNAL), action);
}

Fd receive_descriptor(int channel)
{
	Parcel parcel;
	int fd = -1;

	if (recvmsg(channel, &parcel.header, 0) > 0)
		if (auto *rights = CMSG_FIRSTHDR(&parcel.header))
			std::memcpy(&fd, CMSG_DATA(rights), sizeof(fd));
	return Fd{fd};
}

// Whether `caller` was started with the preload, and does not use it. The C library's own calls
// are left alone, and so is a child that was meant to stay on TCP.
bool misses_preload(const std::string &caller)
{
	return read_file(caller + "environ").find(sockets_library) != std::string::npos &&
	       inspect_program(caller + "exe").kind == Program::Kind::raw_calls;
}

// A socket belongs to the namespace, cgroup and user of its maker. So the helper takes on those
// of the caller, except that it follows no caller into another cgroup.
void stand_in_for(const std::string &folder)
{
	struct stat owner {};

	if (read_file(folder + "cgroup") != read_file("/proc/self/cgroup"))
		throw_errno(action, EPERM);
	if (!std::filesystem::equivalent(folder + "ns/net", "/proc/self/ns/net"))
		check(setns(open_file(folder + "ns/net", O_RDONLY).get(), CLONE_NEWNET), action);

	check(stat(folder.c_str(), &owner), action);
	setfsgid(owner.st_gid);
	setfsuid(owner.st_uid);
}

// Returns false if the call is to go on to the kernel.
bool give_socket(int listener, const seccomp_notif &call, bool strict)
{
	const auto caller = fmt::format("/proc/{}/", call.pid);
	const auto type = static_cast<int>(call.data.args[1]);

	setfsuid(geteuid());
	setfsgid(getegid());
	if (!misses_preload(caller))
		return false;
	stand_in_for(caller);

	const int made = socket(static_cast<int>(call.data.args[0]), type, IPPROTO_MRC);
	const Fd moved{check(strict ? make_strict(made) : made, action)};
	seccomp_notif_addfd gift{call.id, SECCOMP_ADDFD_FLAG_SEND,
				 static_cast<std::uint32_t>(moved.get()), 0,
				 (type & SOCK_CLOEXEC) != 0 ? O_CLOEXEC : 0U};

	check(ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift), action);
	return true;
}

void answer(int listener, const seccomp_notif &call, bool strict)
{
	seccomp_notif_resp response{call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};

	try {
		if (give_socket(listener, call, strict))
			return;
	} catch (const std::system_error &error) {
		if (strict)
			response = {call.id, 0, -error.code().value(), 0};
	}
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void serve(int listener, bool strict)
{
	pollfd event{listener, POLLIN, 0};

	while (poll(&event, 1, -1) < 0 || (event.revents & POLLIN) != 0) {
		seccomp_notif call{};
		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0)
			answer(listener, call, strict);
	}
}

// Without the helper, socket(2) would fail. So it blocks the signals that are meant for the
// command, and holds nothing of the command's that others wait for.
[[noreturn]] void become_helper(int channel, bool strict)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, nullptr);
	setsid();
	prctl(PR_SET_NAME, "mrc-run-helper");
	dup2(channel, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	if (const auto listener = receive_descriptor(STDIN_FILENO); listener && chdir("/") == 0)
		serve(listener.get(), strict);
	_exit(0);
}

// The helper is a grandchild, so that the command finds no child that it did not start.
Fd start_helper(bool strict)
{
	std::array<int, 2> ends{};
	int status = 0;

	check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), action);
	Fd ours{ends[0]};
	const Fd theirs{ends[1]};
	const pid_t child = check(fork(), action);

	if (child == 0) {
		const pid_t helper = fork();
		if (helper == 0)
			become_helper(theirs.get(), strict);
		_exit(helper < 0 ? errno : 0);
	}
	if (waitpid(child, &status, 0) == child && WEXITSTATUS(status) != 0)
		throw_errno(action, WEXITSTATUS(status));
	return ours;
}

void check_seccomp(int result)
{
	if (result < 0)
		throw_errno(action, -result);
}

// MPTCP counts as TCP, since Go listens with it unasked.
void add_rules(scmp_filter_ctx filter)
{
	constexpr std::uint64_t word = UINT32_MAX;
	constexpr std::uint64_t type = word & ~std::uint64_t{SOCK_NONBLOCK | SOCK_CLOEXEC};

	for (const unsigned family : {AF_INET, AF_INET6}) {
		for (const unsigned protocol : {IPPROTO_IP, IPPROTO_TCP, IPPROTO_MPTCP}) {
			const std::array<scmp_arg_cmp, 3> arguments{{
				{0, SCMP_CMP_MASKED_EQ, word, family},
				{1, SCMP_CMP_MASKED_EQ, type, SOCK_STREAM},
				{2, SCMP_CMP_MASKED_EQ, word, protocol},
			}};
			check_seccomp(seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY,
							     SCMP_SYS(socket), arguments.size(),
							     arguments.data()));
		}
	}
}

void trap(bool strict, bool no_new_privs)
{
	const std::unique_ptr<void, Deleter<seccomp_release>> filter{seccomp_init(SCMP_ACT_ALLOW)};
	const auto set = [&](scmp_filter_attr name, std::uint32_t value) {
		check_seccomp(seccomp_attr_set(filter.get(), name, value));
	};

	// This is no sandbox: it kills nothing, and asks for no slower speculation.
	set(SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
	set(SCMP_FLTATR_CTL_SSB, 1);
	set(SCMP_FLTATR_CTL_NNP, no_new_privs ? 1 : 0);
	set(SCMP_FLTATR_API_SYSRAWRC, 1);
	add_rules(filter.get());

	const auto channel = start_helper(strict);
	check_seccomp(seccomp_load(filter.get()));
	send_descriptor(channel.get(), Fd{seccomp_notify_fd(filter.get())}.get());
	check(setenv(trap_variable, strict ? "strict" : "on", 1), action);
}

// Whether an outer mrc-run has set a trap, or the cgroup is switched. A process can have only one.
bool is_covered(bool strict)
{
	const char *outer = std::getenv(trap_variable);

	if (outer != nullptr && prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER)
		return !strict || outer == std::string_view{"strict"};

	const Fd made{static_cast<int>(syscall(SYS_socket, AF_INET, SOCK_STREAM, 0))};
	std::uint32_t value = 0;
	socklen_t size = sizeof(value);
	return !strict && getsockopt(made.get(), SOL_MRC, MRC_SO_STRICT, &value, &size) == 0;
}

bool is_privileged()
{
	return capng_have_capability(CAPNG_EFFECTIVE, CAP_SYS_ADMIN) == 1;
}

} // namespace

void trap_sockets(bool strict)
{
	if (!is_covered(strict))
		trap(strict, !is_privileged());
}

void trap_sockets_if_privileged()
try {
	if (is_privileged())
		trap_sockets(true);
} catch (const std::system_error &error) {
	fmt::print(stderr, "mrc-run: a static child would stay on TCP: cannot {}\n", error.what());
}

} // namespace mrc::run
