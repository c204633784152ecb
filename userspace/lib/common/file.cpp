// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "common/file.hpp"

#include "common/check.hpp"
#include "common/units.hpp"

#include <fcntl.h>

#include <array>
#include <cstdio>

namespace mrc {

Fd open_file(const std::string &path, int flags)
{
	const auto action = "open " + path;
	return Fd{check(open(path.c_str(), flags | O_CLOEXEC, 0644), action)};
}

std::string read_all(int fd, std::size_t max_size)
{
	std::array<char, 8192> buffer{};
	std::string text;

	while (const auto size = check(read(fd, buffer.data(), buffer.size()), "read a file")) {
		if (text.size() + size > max_size)
			throw_errno("read a file of more than " + format_size(max_size), EFBIG);
		text.append(buffer.data(), size);
	}
	return text;
}

std::string read_file(const std::string &path)
{
	return read_all(open_file(path, O_RDONLY).get());
}

void write_file(const std::string &path, const std::string &text)
{
	const auto file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
	const auto action = "write " + path;

	for (std::size_t done = 0; done < text.size();)
		done += check(write(file.get(), &text[done], text.size() - done), action);
}

void replace_file(const std::string &path, const std::string &text)
{
	const auto draft = path + ".new";
	const auto action = "write " + path;

	write_file(draft, text);
	check(fsync(open_file(draft, O_RDONLY).get()), action);
	check(rename(draft.c_str(), path.c_str()), action);
}

} // namespace mrc
