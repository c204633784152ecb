// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Tells a missing module from a sandbox, which refuses a socket with the same errors.

#pragma once

#include <optional>
#include <string>

namespace mrc {

// Why socket(AF_MRC, ...) failed with `error`.
[[nodiscard]] std::string explain_no_af_mrc(int error);
// Why this process gets no socket of IPPROTO_MRC, or nothing if it does.
[[nodiscard]] std::optional<std::string> why_no_ipproto_mrc();

} // namespace mrc
