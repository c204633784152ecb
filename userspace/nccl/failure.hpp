// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What goes wrong, in the terms that NCCL has for it.

#pragma once

#include "nccl/api.hpp"

#include <stdexcept>
#include <string>

namespace mrc::nccl {

// Any other exception stands for Result::system_error.
struct Failure : std::runtime_error {
	Failure(Result kind, const std::string &message) : runtime_error{message}, result{kind} {}

	Result result;
};

// For the rules that NCCL itself has to keep.
inline void expect(bool condition, const char *otherwise)
{
	if (!condition)
		throw Failure{Result::internal_error, otherwise};
}

} // namespace mrc::nccl
