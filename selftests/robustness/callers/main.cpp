// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Seeded random system calls on AF_MRC, from several threads of an ordinary user on two hosts,
// while another thread scribbles on the rings. callers.py runs it.
//
// It prints how often each call was made and how often it succeeded. It fails if memory outside
// its regions changed, an error has no name in userspace, or memory stays pinned at the end.

#include "../../lib/pinned.hpp"
#include "world.hpp"

#include "common/check.hpp"
#include "common/netns.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>
#include <memory>
#include <thread>
#include <vector>

using namespace mrc;
using namespace mrc::callers;

namespace {

constexpr unsigned thread_count = 4;
constexpr uid_t user = 4972;

struct Tally {
	const Call *call = nullptr;
	std::atomic<unsigned> made, succeeded;
};

void require(bool condition, const std::string &complaint)
{
	if (!condition)
		throw std::runtime_error{complaint};
}

Fd listen_on(int type, int protocol, std::uint16_t port)
{
	const int family = protocol == IPPROTO_MRC ? AF_INET6 : AF_MRC;
	Fd fd{check(socket(family, type | SOCK_NONBLOCK, protocol), "make a listener")};
	sockaddr_mrc address{};
	address.smrc_family = protocol ? AF_INET6 : AF_MRC;
	address.smrc_port = htons(port);
	check(bind(fd.get(), reinterpret_cast<sockaddr *>(&address), sizeof(address)), "bind");
	check(listen(fd.get(), 8), "listen");
	return fd;
}

void open_host(Host &host, const std::string &name, const std::string &address)
{
	require(inet_pton(AF_INET6, address.c_str(), &host.address) == 1,
		address + " is no IPv6 address");
	enter_netns(name);
	host.native = listen_on(SOCK_STREAM, 0, native_port);
	host.fallback = listen_on(SOCK_STREAM, MRC_PROTO_INET6, fallback_port);
	host.inet = listen_on(SOCK_STREAM, IPPROTO_MRC, inet_port);
	host.rdm = listen_on(SOCK_RDM, 0, native_port);
}

// A handler without SA_RESTART, so that the signal ends any call that blocks.
void prepare_signals()
{
	struct sigaction action {};
	action.sa_handler = [](int) {};
	for (const int number : {SIGUSR1, SIGPIPE, SIGIO})
		check(sigaction(number, &action, nullptr), "handle a signal");
}

class Run {
public:
	Run(std::uint64_t seed, unsigned calls) : seed_{seed}, calls_{calls}
	{
		std::size_t next = 0;
		for (const auto table : {socket_calls(), ring_calls()}) {
			for (const Call &call : table) {
				tallies_.at(next).call = &call;
				draws_.insert(draws_.end(), call.weight, &tallies_.at(next++));
			}
		}
	}

	void go(std::span<const std::string> hosts)
	{
		for (unsigned index = 0; index < all_slots.count; ++index)
			check(dup2(STDIN_FILENO, all_slots.first + static_cast<int>(index)),
			      "dup2");

		std::vector<std::thread> threads;
		for (unsigned host = 0; host < 2; ++host) {
			open_host(world_.hosts.at(host), hosts[2 * host], hosts[2 * host + 1]);
			for (unsigned number = host; number < thread_count; number += 2)
				threads.emplace_back(&Run::work, this, number);
		}

		const rlimit limit{4096 * kibibyte, 4096 * kibibyte};
		check(setrlimit(RLIMIT_MEMLOCK, &limit), "limit locked memory");
		check(setuid(user), "change user");
		const auto scribbler = std::make_unique<Caller>(world_, 0, seed_);
		prepare_rings(*scribbler);
		fmt::print("ready\n");
		check(std::fflush(stdout), "write to stdout");
		running_ = thread_count;
		running_.notify_all();

		for (unsigned round = 1; running_; ++round) {
			scribble(*scribbler);
			usleep(250);
			if (round % 4 == 0)
				pthread_kill(threads.at(round / 4 % thread_count).native_handle(),
					     SIGUSR1);
		}
		for (auto &thread : threads)
			thread.join();
	}

	void report()
	{
		for (const auto &[call, made, succeeded] : tallies_)
			if (call)
				fmt::print("{} {} {}\n", call->name, made.load(), succeeded.load());
		fmt::print("bytes-received 0 {}\nwrites-completed 0 {}\n",
			   world_.bytes_received.load(), world_.writes_completed.load());
		require(world_.guards_are_intact(), "memory outside the regions has changed");
		require(!strange_error_,
			fmt::format("a call gave error {}", strange_error_.load()));
		require(!pinned_bytes(), "memory is still pinned");
	}

private:
	void work(unsigned number)
	{
		const auto caller =
			std::make_unique<Caller>(world_, number % 2, seed_ << 8 | (number + 1));
		running_.wait(0);
		for (unsigned count = 0; count < calls_ / thread_count; ++count) {
			Tally &tally = *draws_.at(caller->below(draws_.size()));
			++tally.made;
			if (tally.call->make(*caller) >= 0)
				++tally.succeeded;
			else if (errno > EHWPOISON)
				strange_error_ = errno;
		}

		// A socket that lingers needs a signal to close, so the last worker closes them.
		if (++finished_ == thread_count) {
			for (unsigned index = 0; index < all_slots.count; ++index) {
				world_.unmap(all_slots.first + static_cast<int>(index));
				close(all_slots.first + static_cast<int>(index));
			}
			running_ = 0;
		}
	}

	std::uint64_t seed_;
	unsigned calls_;
	World world_;
	std::array<Tally, 32> tallies_;
	std::vector<Tally *> draws_;
	std::atomic<unsigned> running_, finished_;
	std::atomic<int> strange_error_;
};

} // namespace

int main(int argc, char **argv)
try {
	const std::vector<std::string> words{argv + 1, argv + argc};
	require(words.size() == 6,
		"usage: selftest-callers SEED CALLS NAMESPACE ADDRESS NAMESPACE ADDRESS");
	prepare_signals();

	// It fills the empty slots, and takes nothing that the calls could send it.
	const Fd nothing{check(open("/dev/null", O_RDONLY), "open /dev/null")};
	check(dup2(nothing.get(), STDIN_FILENO), "dup2");

	static Run run{std::stoull(words[0]), static_cast<unsigned>(std::stoul(words[1]))};
	run.go(std::span{words}.subspan(2));
	run.report();
	return 0;
} catch (const std::exception &error) {
	fmt::print(stderr, "selftest-callers: {}\n", error.what());
	return 1;
}
