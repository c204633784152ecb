// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A libnl socket that keeps what libnl drops: the kernel's errno and its extended acknowledgement.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <system_error>

struct nl_msg;
struct nl_sock;
struct nlmsghdr;

namespace mrc::netlink {

// What the kernel said when it refused a request.
class Error : public std::system_error {
public:
	Error(const std::string &action, int number, const std::string &extack = {})
		: std::system_error{number, std::generic_category()}, extack_{extack},
		  what_{"cannot " + action + ": " + (extack.empty() ? code().message() : extack)}
	{
	}

	// "cannot set the plane: " and then the kernel's own text, or else that of errno.
	[[nodiscard]] const char *what() const noexcept override { return what_.c_str(); }
	// A positive errno.
	[[nodiscard]] int number() const noexcept { return code().value(); }
	// The kernel's text, if it gave any.
	[[nodiscard]] const std::string &extack() const noexcept { return extack_; }

private:
	std::string extack_;
	std::string what_;
};

class ModuleMissing : public Error {
public:
	ModuleMissing() : Error{"reach MRC in the kernel", ENOENT, "the mrc module is not loaded"}
	{
	}
};

// Runs a request, and ignores its failure if the errno is among `harmless`.
void unless(std::initializer_list<int> harmless, const auto &request)
{
	try {
		request();
	} catch (const Error &error) {
		if (std::ranges::find(harmless, error.number()) == harmless.end())
			throw;
	}
}

// A socket stays in the network namespace where it was made. For one thread at a time.
class Socket {
public:
	using Handler = std::function<void(nlmsghdr &)>;

	// `place` names the namespace in errors, for a program that works in several.
	explicit Socket(int protocol, const std::string &place = {});

	[[nodiscard]] int fd() const;
	void join(int group);
	// These two throw ModuleMissing.
	[[nodiscard]] std::uint16_t mrc_family();
	[[nodiscard]] int mrc_group(const char *name);

	// Sends a request, and passes each message to `handler` until the acknowledgement. Returns
	// false if a change interrupted a dump. `action` completes "cannot ..." in an Error.
	bool transact(nl_msg *request, const std::string &action, const Handler &handler = {});
	// Repeats a dump until no change interrupts it; `restart` runs before each attempt.
	void dump(nl_msg *request, const std::string &action, const std::function<void()> &restart,
		  const Handler &handler);
	// Passes on the queued messages without blocking. Returns false if the queue overflowed.
	bool drain(const Handler &handler);

private:
	// Returns 0 after one datagram, or a positive errno.
	int receive(int flags, const Handler &handler);

	std::unique_ptr<nl_sock, void (*)(nl_sock *)> socket_;
	std::unique_ptr<std::byte[]> buffer_;
	std::string where_;
};

} // namespace mrc::netlink
