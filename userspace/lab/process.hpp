// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Other programs: starting them, waiting for them and ending them.

#pragma once

#include "common/fd.hpp"

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace mrc::lab {

class Process {
public:
	struct Options {
		// Adds to the environment, as NAME=VALUE.
		std::optional<std::string> variable;
		// Detaches the process, with its output going to this file.
		std::optional<std::string> log;
	};

	// Starts a command from PATH. Nothing waits for it unless asked to.
	explicit Process(const std::vector<std::string> &command, const Options &options = {});
	// Refers to a process that is already running.
	explicit Process(pid_t id);

	[[nodiscard]] pid_t id() const { return id_; }
	// Becomes readable when the process ends.
	[[nodiscard]] int descriptor() const { return handle_.get(); }

	void signal(int number) const;
	[[nodiscard]] bool ends_within(std::chrono::nanoseconds time) const;
	// Waits for a child, and returns its status as a shell would.
	[[nodiscard]] int wait() const;

private:
	pid_t id_;
	Fd handle_;
};

} // namespace mrc::lab
