// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Small files, read and written whole.

#pragma once

#include "common/fd.hpp"

#include <string>

namespace mrc {

[[nodiscard]] Fd open_file(const std::string &path, int flags);
// From the file's position to its end. More than `max_size` bytes throw EFBIG.
[[nodiscard]] std::string read_all(int fd, std::size_t max_size = 16 << 20);
[[nodiscard]] std::string read_file(const std::string &path);
void write_file(const std::string &path, const std::string &text);
// A crash leaves either the old text or the new.
void replace_file(const std::string &path, const std::string &text);

} // namespace mrc
