// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Copies standard input on one host to standard output on another, over a SOCK_STREAM socket.
//
//   h1$ example-stream 7000 >copy
//   h0$ example-stream 7000 fd00:0:1::1 <file
//
// But for the address family, it is the program that one would write for TCP.

#include <arpa/inet.h>
#include <linux/mrc.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <string>
#include <system_error>

namespace {

template <typename Result>
Result check(Result result, const char *action)
{
	if (result < 0)
		throw std::system_error{errno, std::generic_category(), action};
	return result;
}

std::uint16_t parse_port(const std::string &text)
{
	std::uint16_t port = 0;

	if (std::from_chars(text.data(), &text[text.size()], port).ptr != &text[text.size()] ||
	    !port)
		throw std::invalid_argument{text + " is not a port"};
	return port;
}

// An IPv4 address is written in its mapped form.
in6_addr parse_address(const std::string &text)
{
	in6_addr address{};

	if (inet_pton(AF_INET6, text.c_str(), &address) != 1 &&
	    inet_pton(AF_INET6, ("::ffff:" + text).c_str(), &address) != 1)
		throw std::invalid_argument{text + " is not an address"};
	return address;
}

void copy(int from, int to)
{
	static std::array<char, 256 * 1024> buffer;

	while (const auto size = check(read(from, buffer.data(), buffer.size()), "read")) {
		for (ssize_t done = 0; done < size;)
			done += check(write(to, buffer.data() + done, size - done), "write");
	}
}

} // namespace

int main(int argc, char **argv)
try {
	if (argc != 2 && argc != 3)
		throw std::invalid_argument{"give a PORT to receive, or PORT ADDRESS to send"};

	const int fd = check(socket(AF_MRC, SOCK_STREAM, 0), "socket");
	sockaddr_mrc address{};
	const auto *name = reinterpret_cast<const sockaddr *>(&address);

	address.smrc_family = AF_MRC;
	address.smrc_port = htons(parse_port(argv[1]));

	if (argc == 2) {
		check(bind(fd, name, sizeof(address)), "bind");
		check(listen(fd, 1), "listen");
		copy(check(accept(fd, nullptr, nullptr), "accept"), STDOUT_FILENO);
		return 0;
	}

	address.smrc_addr = parse_address(argv[2]);
	check(connect(fd, name, sizeof(address)), "connect");
	copy(STDIN_FILENO, fd);

	// The receiver closes once it has read everything; a failure shows here instead.
	check(shutdown(fd, SHUT_WR), "shutdown");
	copy(fd, STDOUT_FILENO);
	return 0;
} catch (const std::exception &error) {
	std::fprintf(stderr, "example-stream: %s\n", error.what());
	return 1;
}
