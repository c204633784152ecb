// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// mrc-run: runs an unmodified sockets or verbs program over MRC.

#include "escapes.hpp"
#include "preload.hpp"
#include "trap.hpp"

#include "common/check.hpp"
#include "common/fd.hpp"
#include "common/module.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <getopt.h>
#include <linux/mrc.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <sstream>

namespace mrc::run {
namespace {

namespace fs = std::filesystem;

// As env(1) has them, so that they differ from the command's own.
constexpr int exit_failed = 125;
constexpr int exit_cannot_run = 126;
constexpr int exit_not_found = 127;

constexpr const char *verbs_library = "libmrc-verbs.so";

constexpr const char *usage =
	R"(Usage: mrc-run [--strict] [--sockets-only] [--report[=FILE]] [--]
               COMMAND [ARGUMENT...]

Runs COMMAND with its TCP connections to fabric addresses moved onto MRC,
with each mrc device shown as a verbs device, and with MRC as NCCL's network.

  -s, --strict         fail a connection rather than use TCP, except over loopback
  -S, --sockets-only   show no verbs device, and leave libibverbs alone
  -r, --report[=FILE]  say which transport each connection took, on standard
                       error or at the end of FILE
  -h, --help           show this text
  -V, --version        show the version
)";

struct Settings {
	bool strict = false;
	bool sockets_only = false;
	std::optional<std::string> report;
	char **command = nullptr;
};

// Returns nothing if the options asked only for text.
std::optional<Settings> parse(int argc, char **argv)
{
	constexpr std::array<option, 6> options{{
		{"strict", no_argument, nullptr, 's'},
		{"sockets-only", no_argument, nullptr, 'S'},
		{"report", optional_argument, nullptr, 'r'},
		{"help", no_argument, nullptr, 'h'},
		{"version", no_argument, nullptr, 'V'},
		{},
	}};
	Settings settings;

	for (int key = 0;
	     (key = getopt_long(argc, argv, "+sSrhV", options.data(), nullptr)) >= 0;) {
		switch (key) {
		case 's':
			settings.strict = true;
			break;
		case 'S':
			settings.sockets_only = true;
			break;
		case 'r':
			settings.report = optarg != nullptr ? optarg : "";
			break;
		case 'h':
			std::fputs(usage, stdout);
			return std::nullopt;
		case 'V':
			std::puts("mrc-run " MRC_VERSION);
			return std::nullopt;
		default:
			throw std::invalid_argument{"see mrc-run --help"};
		}
	}
	if (optind == argc)
		throw std::invalid_argument{"no command was given; see mrc-run --help"};
	settings.command = &argv[optind];
	return settings;
}

void set_variable(const char *name, const std::string &value)
{
	check(setenv(name, value.c_str(), 1), "set the environment");
}

// At the end, since a sanitizer's library, for one, has to come first.
void append_variable(const char *name, const std::string &item)
{
	const char *list = std::getenv(name);

	if (list == nullptr || *list == '\0')
		set_variable(name, item);
	else if (fmt::format(":{}:", list).find(fmt::format(":{}:", item)) == std::string::npos)
		set_variable(name, fmt::format("{}:{}", list, item));
}

// AddressSanitizer refuses to start behind a preloaded library, in case that replaces malloc().
// Ours do not. The last setting wins, so the user's own still holds.
void allow_sanitizers()
{
	const std::string option = "verify_asan_link_order=0";
	const char *inherited = std::getenv("ASAN_OPTIONS");

	if (inherited == nullptr)
		set_variable("ASAN_OPTIONS", option);
	else if (!std::string_view{inherited}.starts_with(option))
		set_variable("ASAN_OPTIONS", option + ":" + inherited);
}

// Relative to this program, whether it is installed or in its build tree.
fs::path library_folder()
{
	const auto bin = fs::read_symlink("/proc/self/exe").parent_path();

	for (const auto &folder : {bin / MRC_LIBRARIES, bin / "../lib"}) {
		if (fs::exists(folder / sockets_library))
			return fs::canonical(folder);
	}
	throw std::runtime_error{fmt::format("libmrc-sockets.so is missing from {}",
					     (bin / MRC_LIBRARIES).lexically_normal().string())};
}

void preload(const fs::path &library)
{
	const auto path = library.string();

	if (path.find_first_of(":;") != std::string::npos)
		throw std::runtime_error{
			fmt::format("cannot preload {}: its path has a colon or semicolon", path)};

	// LD_PRELOAD ends a path at a space, but LD_LIBRARY_PATH does not.
	if (path.find(' ') == std::string::npos) {
		append_variable("LD_PRELOAD", path);
	} else {
		append_variable("LD_LIBRARY_PATH", library.parent_path());
		append_variable("LD_PRELOAD", library.filename());
	}
}

// An outer mrc-run, such as that of a job's launcher, may have preloaded the library.
void cancel_preload(const char *name)
{
	const char *inherited = std::getenv("LD_PRELOAD");
	std::string list = inherited != nullptr ? inherited : "";

	std::ranges::replace(list, ' ', ':');
	check(unsetenv("LD_PRELOAD"), "set the environment");
	std::istringstream items{list};
	for (std::string item; std::getline(items, item, ':');) {
		if (!item.empty() && fs::path{item}.filename() != name)
			append_variable("LD_PRELOAD", item);
	}
}

void warn(const std::string &text)
{
	fmt::print(stderr, "mrc-run: {}\n", text);
}

// For what would leave the command on TCP altogether.
void fall_short(const Settings &settings, const std::string &cause)
{
	if (settings.strict)
		throw std::runtime_error{cause};
	warn(cause + "; connections will stay on TCP");
}

bool check_module(const Settings &settings)
{
	if (const auto cause = why_no_ipproto_mrc()) {
		fall_short(settings, *cause);
		return false;
	}
	if (!settings.sockets_only && !Fd{socket(AF_MRC, SOCK_RDM, 0)})
		warn(explain_no_af_mrc(errno) + "; TCP connections move, but verbs cannot");
	return true;
}

// The library misses some programs. Trapping their calls costs an ordinary user the set-user-ID
// programs that the command runs, so the trap is only a precaution where it costs nothing.
void cover_without_preload(const Settings &settings)
{
	const std::string name = settings.command[0];
	const auto program = inspect_program(name);

	if (program.kind == Program::Kind::dynamic) {
		if (settings.strict)
			trap_sockets_if_privileged();
		return;
	}

	const auto what = fmt::format("{} {}", name, program.description);
	if (program.kind == Program::Kind::raw_calls && settings.report)
		warn(what + ", so --report misses its connections; see \"ip mrc conn\"");
	try {
		if (program.kind == Program::Kind::raw_calls)
			trap_sockets(settings.strict);
		else
			warn(what + ", so only \"ip mrc cgroup\" can move its connections");
	} catch (const std::system_error &error) {
		fall_short(settings, fmt::format("{}, and mrc-run cannot {}", what, error.what()));
	}
}

// NCCL opens libibverbs by itself, so without its plug-in a job would go by plain RoCE.
void direct_nccl(const Settings &settings, const fs::path &folder)
{
	const char *chosen = std::getenv("NCCL_NET_PLUGIN");

	if (settings.strict) {
		set_variable("NCCL_NET", "MRC");
		set_variable("NCCL_IB_DISABLE", "1");
	} else if (chosen != nullptr && *chosen != '\0' && chosen != std::string_view{"mrc"}) {
		warn("NCCL_NET_PLUGIN is set already, so NCCL will not load libnccl-net-mrc.so");
		return;
	}
	set_variable("NCCL_NET_PLUGIN", "mrc");
	append_variable("LD_LIBRARY_PATH", folder);
}

void start_report(const std::string &file)
{
	if (file.empty()) {
		set_variable(report_variable, "");
		return;
	}

	const Fd created{open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT, 0666)};
	if (const int error = errno; !created)
		throw_errno(fmt::format("open the report {}", file), error);
	set_variable(report_variable, fs::absolute(file));
}

int run(const Settings &settings)
{
	const auto folder = library_folder();

	if (check_module(settings)) {
		for (const auto &listener : inherited_listeners())
			warn("the inherited listener on " + listener.text() + " stays on TCP");
		cover_without_preload(settings);
	}
	allow_sanitizers();
	preload(folder / sockets_library);
	if (settings.sockets_only)
		cancel_preload(verbs_library);
	else if (fs::exists(folder / verbs_library))
		preload(folder / verbs_library);
	direct_nccl(settings, folder);
	if (settings.strict)
		set_variable(strict_variable, "1");
	if (settings.report) {
		start_report(*settings.report);
		preload(folder / "libmrc-report.so");
	}

	execvp(settings.command[0], settings.command);
	const int error = errno;
	fmt::print(stderr, "mrc-run: cannot run {}: {}\n", settings.command[0],
		   std::strerror(error));
	return error == ENOENT ? exit_not_found : exit_cannot_run;
}

} // namespace
} // namespace mrc::run

int main(int argc, char **argv)
try {
	const auto settings = mrc::run::parse(argc, argv);
	return settings ? mrc::run::run(*settings) : 0;
} catch (const std::exception &error) {
	std::fprintf(stderr, "mrc-run: %s\n", error.what());
	return mrc::run::exit_failed;
}
