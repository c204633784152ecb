// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Runs the same calls on TCP and on AF_MRC, and compares what they return.
//
//   selftest-contract list|list-own
//   selftest-contract CASE CLIENT-NETNS CLIENT-ADDRESS SERVER-NETNS SERVER-ADDRESS
//
// Prints TCP's transcript, then that of each other transport which differs from it.

#include "rig.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

namespace {

using namespace mrc::contract;

struct Transport {
	const char *name;
	Kind client;
	Kind server;
};

constexpr std::array<Transport, 7> transports{{
	{"AF_MRC", Kind::native, Kind::native},
	{"the fallback mode", Kind::fallback, Kind::fallback},
	{"the fallback mode with a TCP server", Kind::fallback, Kind::tcp},
	{"the fallback mode with a TCP client", Kind::tcp, Kind::fallback},
	{"IPPROTO_MRC", Kind::inet, Kind::inet},
	{"IPPROTO_MRC with a TCP server", Kind::inet, Kind::tcp},
	{"IPPROTO_MRC with a TCP client", Kind::tcp, Kind::inet},
}};

std::vector<Case> shared_cases()
{
	std::vector<Case> cases;

	for (const auto group : {connecting_cases(), moving_cases(), closing_cases()})
		cases.insert(cases.end(), group.begin(), group.end());
	return cases;
}

// Returns whether the case ran to its end.
bool run(const Case &test, Rig &rig)
{
	try {
		test.run(rig);
		return true;
	} catch (const std::exception &error) {
		rig.note("failed", error.what());
		return false;
	}
}

Rig make_rig(std::span<char *> hosts, Kind client, Kind server)
{
	return Rig{{hosts[0], mrc::Address::parse(hosts[1]), client},
		   {hosts[2], mrc::Address::parse(hosts[3]), server}};
}

bool compare(const Case &test, std::span<char *> hosts)
{
	auto reference = make_rig(hosts, Kind::tcp, Kind::tcp);
	bool same = run(test, reference);

	std::printf("With TCP:\n%s", reference.transcript.c_str());
	for (const auto &transport : transports) {
		auto rig = make_rig(hosts, transport.client, transport.server);

		std::printf("With %s: ", transport.name);
		std::fflush(stdout);
		if (run(test, rig) && rig.transcript == reference.transcript) {
			std::puts("the same");
			continue;
		}
		std::printf("\n%s", rig.transcript.c_str());
		same = false;
	}
	return same;
}

bool run_alone(const Case &test, std::span<char *> hosts)
{
	auto rig = make_rig(hosts, Kind::native, Kind::native);
	const bool passed = run(test, rig);

	std::fputs(rig.transcript.c_str(), stdout);
	return passed;
}

const Case *find(std::span<const Case> cases, std::string_view name)
{
	const auto found = std::ranges::find(cases, name, &Case::name);
	return found == cases.end() ? nullptr : &*found;
}

} // namespace

int main(int argc, char **argv)
try {
	const std::span arguments{argv, static_cast<std::size_t>(argc)};
	const std::string_view word = argc > 1 ? argv[1] : "";
	const auto shared = shared_cases();

	if (word == "list" || word == "list-own") {
		for (const auto &test : word == "list" ? std::span{shared} : own_cases())
			std::puts(std::string{test.name}.c_str());
		return 0;
	}

	alarm(120);
	if (const auto *test = find(shared, word); test != nullptr && argc == 6)
		return compare(*test, arguments.subspan(2)) ? 0 : 1;
	if (const auto *test = find(own_cases(), word); test != nullptr && argc == 6)
		return run_alone(*test, arguments.subspan(2)) ? 0 : 1;
	throw std::invalid_argument{"give list, list-own or CASE NETNS ADDRESS NETNS ADDRESS"};
} catch (const std::exception &error) {
	std::fprintf(stderr, "selftest-contract: %s\n", error.what());
	return 2;
}
