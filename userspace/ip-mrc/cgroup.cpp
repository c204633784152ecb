// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc cgroup

#include "common/module.hpp"
#include "hook.hpp"
#include "objects.hpp"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <filesystem>
#include <fstream>

namespace mrc::ip {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage =
	R"(Usage: ip mrc cgroup { add | delete } { PATH | pid PID | self }
       ip mrc cgroup { show | flush }
)";

// The path of each cgroup below the hierarchy's root, by id.
using Cgroups = std::map<std::uint64_t, std::string>;

fs::path hierarchy()
{
	for (const char *path : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
		struct statfs about {};
		if (statfs(path, &about) == 0 && about.f_type == CGROUP2_SUPER_MAGIC)
			return path;
	}
	throw std::runtime_error{
		"/sys/fs/cgroup is no cgroup v2 hierarchy; \"ip netns exec\" hides it, "
		"so use nsenter"};
}

// A cgroup's id is the inode number of its folder.
std::optional<std::uint64_t> id_of(const fs::path &folder)
{
	struct stat about {};

	if (stat(folder.c_str(), &about) < 0 || !S_ISDIR(about.st_mode))
		return std::nullopt;
	return about.st_ino;
}

// Cgroups come and go during the walk, so one that cannot be read is passed over.
Cgroups all_cgroups()
{
	const auto root = hierarchy();
	std::vector<fs::path> pending{"/"};
	Cgroups found;

	while (!pending.empty()) {
		const auto next = std::move(pending.back());
		const auto folder = root / next.relative_path();
		std::error_code gone;

		pending.pop_back();
		if (const auto id = id_of(folder))
			found[*id] = next;
		for (fs::directory_iterator entry{folder, gone}; entry != end(entry);
		     entry.increment(gone))
			if (entry->is_directory(gone))
				pending.push_back(next / entry->path().filename());
	}
	return found;
}

// The switched cgroups that still exist.
Cgroups switched(const Hook &hook)
{
	const auto ids = hook.cgroups();
	auto found = ids.empty() ? Cgroups{} : all_cgroups();

	std::erase_if(found, [&](const auto &cgroup) { return !ids.contains(cgroup.first); });
	return found;
}

// In a cgroup namespace, the cgroups that cannot be seen may still exist.
std::set<std::uint64_t> ids_to_keep(const Hook &hook)
{
	constexpr std::uint64_t root_id = 1;
	std::set<std::uint64_t> ids;

	if (id_of(hierarchy()) != root_id)
		return hook.cgroups();
	for (const auto &[id, path] : switched(hook))
		ids.insert(id);
	return ids;
}

fs::path cgroup_of(const std::string &process)
{
	constexpr std::string_view unified = "0::";
	std::ifstream file{fmt::format("/proc/{}/cgroup", process)};

	for (std::string line; std::getline(file, line);) {
		if (!line.starts_with(unified))
			continue;
		// systemd runs the ExecStartPre= of a unit with Delegate= one level down.
		const fs::path path = line.substr(unified.size());
		return path.filename() == ".control" ? path.parent_path() : path;
	}
	throw UsageError{fmt::format("Error: there is no process {}.", process)};
}

std::pair<std::uint64_t, std::string> parse(Args &args)
{
	constexpr auto keywords = std::to_array<std::string_view>({"pid", "self"});
	std::optional<std::string> process;
	fs::path path;

	// A cgroup may be named "s", so these two are not abbreviated.
	if (args.next_is("pid") || args.next_is("self"))
		process = args.accept(keywords) == 0
				  ? std::to_string(args.number("PID", 1, INT32_MAX))
				  : "self";
	else
		path = args.word("PATH");
	args.finish();

	const auto root = hierarchy();
	if (process)
		path = cgroup_of(*process);
	path = ("/" / path).lexically_normal();
	if (const auto below = path.lexically_relative(root); *below.begin() != "..")
		path = ("/" / below).lexically_normal();

	if (const auto id = id_of(root / path.relative_path()))
		return {*id, path};
	throw UsageError{fmt::format("Error: there is no cgroup \"{}\" in {}.", path.string(),
				     root.string())};
}

void add(Session & /*session*/, Args &args)
{
	const auto id = parse(args).first;

	if (const auto cause = why_no_ipproto_mrc())
		throw std::runtime_error{*cause};

	Hook hook;
	auto ids = ids_to_keep(hook);
	ids.insert(id);
	hook.set_cgroups(ids);
}

void remove(Session & /*session*/, Args &args)
{
	const auto [id, path] = parse(args);
	Hook hook;
	auto ids = ids_to_keep(hook);

	if (!ids.erase(id))
		throw UsageError{fmt::format(
			R"(Error: "{}" was not switched itself; "ip mrc cgroup" lists those that were.)",
			path)};
	hook.set_cgroups(ids);
}

void flush(Session & /*session*/, Args &args)
{
	args.finish();
	Hook{}.set_cgroups({});
}

void show(Session &session, Args &args)
{
	std::vector<Record> records;

	args.finish();
	for (const auto &[id, path] : switched(Hook{}))
		records.push_back(
			Record{}.name("path", path).shown(session.style().details).pair("id", id));
	session.print(records);
}

constexpr auto verbs = std::to_array<Verb>({{"add", add}, {"delete", remove}, {"flush", flush}});

} // namespace

constexpr Object cgroup_object{"cgroup", usage, show, verbs};

} // namespace mrc::ip
