// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "escapes.hpp"

#include "common/check.hpp"
#include "common/fd.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <linux/mrc.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <sstream>

namespace mrc::run {
namespace {

namespace fs = std::filesystem;
using enum Program::Kind;

fs::path find_program(const std::string &name)
{
	const char *path = std::getenv("PATH");
	std::istringstream folders{path != nullptr ? path : "/bin:/usr/bin"};
	std::error_code unreadable;

	for (std::string folder; name.find('/') == name.npos && std::getline(folders, folder, ':');)
		if (auto file = fs::path{folder} / name;
		    fs::is_regular_file(file, unreadable) && access(file.c_str(), X_OK) == 0)
			return file;
	return name.find('/') == name.npos ? "" : name;
}

// The dynamic linker ignores LD_PRELOAD for such a program.
bool gains_privileges(const fs::path &file, const struct stat &about)
{
	return ((about.st_mode & S_ISUID) != 0 && about.st_uid != getuid()) ||
	       ((about.st_mode & S_ISGID) != 0 && about.st_gid != getgid()) ||
	       (getuid() != 0 && getxattr(file.c_str(), "security.capability", nullptr, 0) > 0);
}

bool has_segment(Elf *elf, unsigned type)
{
	GElf_Phdr header{};

	for (int i = 0; gelf_getphdr(elf, i, &header) != nullptr; i++)
		if (header.p_type == type)
			return true;
	return false;
}

bool has_section(Elf *elf, std::string_view wanted)
{
	std::size_t names = 0;
	GElf_Shdr header{};

	elf_getshdrstrndx(elf, &names);
	for (auto *section = elf_nextscn(elf, nullptr); gelf_getshdr(section, &header) != nullptr;
	     section = elf_nextscn(elf, section))
		if (const char *name = elf_strptr(elf, names, header.sh_name);
		    name != nullptr && name == wanted)
			return true;
	return false;
}

std::optional<int> option_of(int fd, int level, int name)
{
	int value = 0;
	socklen_t size = sizeof(value);

	return getsockopt(fd, level, name, &value, &size) == 0 ? std::optional{value}
							       : std::nullopt;
}

bool is_plain_listener(int fd)
{
	const auto protocol = option_of(fd, SOL_SOCKET, SO_PROTOCOL);

	return option_of(fd, SOL_SOCKET, SO_ACCEPTCONN) == 1 &&
	       (protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP) &&
	       !option_of(fd, SOL_MRC, MRC_SO_STRICT);
}

Endpoint local_endpoint(int fd)
{
	sockaddr_in6 name{};
	socklen_t size = sizeof(name);
	std::array<char, NI_MAXHOST> host{};

	check(getsockname(fd, reinterpret_cast<sockaddr *>(&name), &size), "name a listener");
	name.sin6_scope_id = 0;
	getnameinfo(reinterpret_cast<sockaddr *>(&name), size, host.data(), host.size(), nullptr, 0,
		    NI_NUMERICHOST);
	return {Address::parse(host.data()), ntohs(name.sin6_port)};
}

} // namespace

Program inspect_program(const std::string &name)
{
	constexpr int own_class = sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32;
	const auto path = find_program(name);
	struct stat about {};

	if (stat(path.c_str(), &about) < 0 || !S_ISREG(about.st_mode))
		return {};
	if (gains_privileges(path, about))
		return {out_of_reach, "gains privileges as it starts"};

	elf_version(EV_CURRENT);
	const Fd file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
	const std::unique_ptr<Elf, Deleter<elf_end>> elf{
		elf_begin(file.get(), ELF_C_READ, nullptr)};
	if (elf_kind(elf.get()) != ELF_K_ELF)
		return {};
	if (gelf_getclass(elf.get()) != own_class)
		return {out_of_reach, "has another word size"};
	if (has_section(elf.get(), ".go.buildinfo"))
		return {raw_calls, "is a Go program"};
	return has_segment(elf.get(), PT_INTERP) ? Program{} : Program{raw_calls, "is static"};
}

std::vector<Endpoint> inherited_listeners()
{
	std::vector<Endpoint> listeners;
	std::error_code no_proc;

	for (const auto &entry : fs::directory_iterator{"/proc/self/fd", no_proc})
		if (const int fd = std::stoi(entry.path().filename()); is_plain_listener(fd))
			listeners.push_back(local_endpoint(fd));
	std::erase_if(listeners, [](const Endpoint &listener) {
		return Prefix::parse("127.0.0.0/8").contains(listener.address) ||
		       listener.address == Address::parse("::1");
	});
	return listeners;
}

} // namespace mrc::run
