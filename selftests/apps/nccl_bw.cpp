// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// libs: mrc_common dl
// The goodput of one connection through the NCCL plug-in, for scripts/bench:
//
//   selftest-nccl-bw SENDER-NETNS RECEIVER-NETNS STEP BUFFER WARM-UP LENGTH NAP
//
// Each end drives the plug-in as NCCL's proxy does one channel: eight messages of size STEP are in
// flight, and go round a buffer of size BUFFER. The proxy has a processor to spin on; here an end
// that has nothing to do sleeps for NAP.

#include "common/check.hpp"
#include "common/netns.hpp"
#include "common/units.hpp"
#include "nccl/api.hpp"
#include "perf/buffer.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <deque>
#include <thread>

namespace {

using namespace mrc;
using Clock = std::chrono::steady_clock;
using Time = std::chrono::nanoseconds;
using Handle = std::array<std::byte, nccl::handle_size>;

constexpr std::size_t steps = 8;

struct Work {
	std::size_t step_size;
	std::size_t buffer_size;
	Time nap;
};

void require(nccl::Result result)
{
	if (result != nccl::Result::success)
		throw std::runtime_error{"the plug-in has failed"};
}

[[gnu::format(printf, 5, 6)]] void log(nccl::Level level, unsigned long /*subsystems*/,
				       const char * /*file*/, int /*line*/, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (level == nccl::Level::warn)
		std::vfprintf(stderr, format,
			      arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
	va_end(arguments);
}

struct End : Work {
	End(const char *netns, const Work &work) : Work{work}
	{
		void *const library = dlopen("libnccl-net-mrc.so", RTLD_NOW);

		if (library == nullptr)
			throw std::runtime_error{dlerror()};
		enter_netns(netns);
		net = static_cast<nccl::Table12 *>(dlsym(library, "ncclNetPlugin_v12"));
		require(net->init(&context, 1, nullptr, log, nullptr));
		std::ranges::fill(buffer.bytes(), std::byte{1});
		require(net->calls.register_memory(nullptr, buffer.bytes().data(), buffer_size,
						   nccl::host_memory, &memory));
	}

	// Keeps every step in flight. `post` returns a request or null, and `finished` is given
	// each size, until it returns false.
	void run(auto post, auto finished)
	{
		std::deque<void *> requests;

		for (std::size_t posted = 0;;) {
			int done = 0;
			int size = 0;

			while (requests.size() < steps) {
				void *const request =
					post(&buffer.bytes()[posted * step_size % buffer_size]);
				if (request == nullptr)
					break;
				requests.push_back(request);
				posted++;
			}
			if (!requests.empty())
				require(net->calls.test(requests.front(), &done, &size));
			if (done == 0)
				std::this_thread::sleep_for(nap);
			else if (requests.pop_front(); !finished(size))
				return;
		}
	}

	const nccl::Table12 *net = nullptr;
	perf::Buffer buffer{buffer_size};
	void *context = nullptr;
	void *memory = nullptr;
	void *connection = nullptr;
};

// Runs until it is killed.
void send(End end, Handle handle)
{
	for (; end.connection == nullptr; std::this_thread::sleep_for(end.nap))
		require(end.net->connect(end.context, 0, handle.data(), &end.connection, nullptr));
	end.run(
		[&](void *data) {
			void *request = nullptr;
			require(end.net->calls.send(end.connection, data, end.step_size, 0,
						    end.memory, nullptr, &request));
			return request;
		},
		[](int) { return true; });
}

// The sample runs from the end of one round of eight steps to the end of another.
void receive(End &end, Time warmup, Time length)
{
	const auto start = Clock::now();
	auto first = start;
	auto last = start;
	std::uint64_t bytes = 0;
	std::uint64_t uncounted = 0;

	end.run(
		[&](void *data) {
			void *request = nullptr;
			std::size_t size = end.step_size;
			int tag = 0;
			require(end.net->calls.receive(end.connection, 1, &data, &size, &tag,
						       &end.memory, nullptr, &request));
			return request;
		},
		[&](int size) {
			bytes += size;
			if (bytes % (steps * end.step_size) != 0)
				return true;
			last = Clock::now();
			if (first - start < warmup)
				std::tie(first, uncounted) = std::pair{last, bytes};
			return last - first < length;
		});
	fmt::print("{{\"gbps\": {}, \"bytes\": {}, \"start_ns\": {}}}\n",
		   8.0 * static_cast<double>(bytes - uncounted) /
			   static_cast<double>(Time{last - first}.count()),
		   bytes, Time{start.time_since_epoch()}.count());
}

} // namespace

int main(int argc, char **argv)
try {
	if (argc != 8)
		throw std::invalid_argument{"give two namespaces, two sizes and three times"};

	const Work work{parse_size(argv[3]), parse_size(argv[4]), parse_time(argv[7])};
	if (work.step_size == 0 || work.buffer_size == 0 || work.buffer_size % work.step_size != 0)
		throw std::invalid_argument{"the buffer must be a whole number of steps"};

	std::array<int, 2> channel{};
	Handle handle{};

	prctl(PR_SET_TIMERSLACK, 1);
	check(pipe(channel.data()), "make a pipe");
	const pid_t sender = check(fork(), "start the sender");
	if (sender == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		check(read(channel[0], handle.data(), handle.size()), "read the handle");
		send(End{argv[1], work}, handle);
		return 1;
	}

	End end{argv[2], work};
	void *listener = nullptr;
	require(end.net->listen(end.context, 0, handle.data(), &listener));
	check(write(channel[1], handle.data(), handle.size()), "pass the handle");
	for (; end.connection == nullptr; std::this_thread::sleep_for(work.nap)) {
		if (waitpid(sender, nullptr, WNOHANG) != 0)
			return 1;
		require(end.net->calls.accept(listener, &end.connection, nullptr));
	}
	receive(end, parse_time(argv[5]), parse_time(argv[6]));
	kill(sender, SIGKILL);
	waitpid(sender, nullptr, 0);
	return 0;
} catch (const std::exception &error) {
	std::fprintf(stderr, "selftest-nccl-bw: %s\n", error.what());
	return 1;
}
