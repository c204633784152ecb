// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "hook.hpp"

#include "common/check.hpp"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mrc.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/statfs.h>

#include <filesystem>
#include <memory>
#include <vector>

namespace mrc::ip {
namespace {

namespace fs = std::filesystem;

constexpr const char *lock_file = "/run/mrc-cgroups.lock";
constexpr const char *bpffs = "/sys/fs/bpf";
constexpr const char *pins = "/sys/fs/bpf/mrc";
constexpr const char *map_pin = "/sys/fs/bpf/mrc/cgroups";
constexpr const char *otherwise = "; run the program under mrc-run instead";

template <typename T>
T *check_pointer(T *pointer, std::string_view action)
{
	if (!pointer)
		throw_errno(action);
	return pointer;
}

void require_kernel()
{
	const std::unique_ptr<btf, Deleter<btf__free>> types{btf__load_vmlinux_btf()};

	if (!types)
		throw std::runtime_error{
			std::string{"switching a cgroup needs a kernel with CONFIG_DEBUG_INFO_BTF, "
				    "and a libbpf that can read /sys/kernel/btf/vmlinux"} +
			otherwise};
	if (btf__find_by_name_kind(types.get(), "update_socket_protocol", BTF_KIND_FUNC) < 0)
		throw std::runtime_error{std::string{"switching a cgroup needs Linux 6.6 or later, "
						     "for the hook update_socket_protocol"} +
					 otherwise};
}

// The map is pinned last, so that it is there only if all else is.
void load()
{
	const std::vector<unsigned char> bytes{
#include "hook.bpf.inc"
	};
	const int protocol = IPPROTO_MRC;

	require_kernel();
	const std::unique_ptr<bpf_object, Deleter<bpf_object__close>> object{check_pointer(
		bpf_object__open_mem(bytes.data(), bytes.size(), nullptr), "read the BPF program")};
	check(bpf_map__set_initial_value(bpf_object__find_map_by_name(object.get(), ".rodata"),
					 &protocol, sizeof(protocol)),
	      "configure the BPF program");
	check(bpf_object__load(object.get()), "load the BPF program");

	fs::remove_all(pins);
	fs::create_directory(pins);
	bpf_program *program = nullptr;
	bpf_object__for_each_program(program, object.get())
	{
		const std::unique_ptr<bpf_link, Deleter<bpf_link__destroy>> link{
			check_pointer(bpf_program__attach(program), "attach the BPF program")};
		check(bpf_link__pin(link.get(),
				    (fs::path{pins} / bpf_program__name(program)).c_str()),
		      "pin the BPF program");
	}
	check(bpf_map__pin(bpf_object__find_map_by_name(object.get(), "cgroups"), map_pin),
	      "pin the BPF map");
}

Fd open_map()
{
	Fd map{bpf_obj_get(map_pin)};

	if (!map && errno != ENOENT)
		throw_errno("open the switched cgroups");
	return map;
}

// In a service's own mount namespace, the mount and its pins would end with this process.
void mount_bpffs()
{
	if (!fs::equivalent("/proc/self/ns/mnt", "/proc/1/ns/mnt"))
		throw std::runtime_error{"/sys/fs/bpf is not mounted; on the host, run \"mount -t "
					 "bpf bpf /sys/fs/bpf\""};
	check(mount("bpf", bpffs, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=0700"),
	      "mount /sys/fs/bpf");
}

// Only root can open the lock, so that no other user can hold up a service's start.
Fd lock_bpffs()
{
	Fd lock{check(open(lock_file, O_RDWR | O_CREAT | O_CLOEXEC, 0600),
		      "lock the switched cgroups, which takes root")};
	struct statfs about {};

	check(flock(lock.get(), LOCK_EX), "lock the switched cgroups");
	if (statfs(bpffs, &about) < 0)
		throw std::runtime_error{
			std::string{"switching a cgroup needs a kernel with CONFIG_BPF_SYSCALL"} +
			otherwise};
	if (about.f_type != BPF_FS_MAGIC)
		mount_bpffs();
	return lock;
}

} // namespace

Hook::Hook() : lock_{lock_bpffs()}, map_{open_map()} {}

std::set<std::uint64_t> Hook::cgroups() const
{
	std::set<std::uint64_t> ids;
	std::uint64_t id = 0;

	while (map_ && bpf_map_get_next_key(map_.get(), ids.empty() ? nullptr : &id, &id) == 0)
		ids.insert(id);
	return ids;
}

void Hook::set_cgroups(const std::set<std::uint64_t> &wanted)
{
	const std::uint8_t on = 1;

	if (wanted.empty()) {
		map_.reset();
		fs::remove_all(pins);
		return;
	}
	if (!map_) {
		load();
		map_ = open_map();
	}

	for (const auto id : cgroups())
		if (!wanted.contains(id))
			check(bpf_map_delete_elem(map_.get(), &id), "switch a cgroup back");
	for (const auto id : wanted)
		check(bpf_map_update_elem(map_.get(), &id, &on, BPF_ANY), "switch a cgroup");
}

} // namespace mrc::ip
