// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "perf/payload.hpp"

#include "common/check.hpp"
#include "perf/message.hpp"
#include "perf/pattern.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

namespace mrc::perf {

namespace {

Pattern connection_pattern(std::uint64_t seed, unsigned connection)
{
	return Pattern{Pattern{seed}.word(connection)};
}

class PatternSource final : public Source {
public:
	PatternSource(Pattern pattern, std::optional<std::uint64_t> size)
		: pattern_{pattern}, size_{size}
	{
	}

	std::size_t read(std::span<std::byte> room) override
	{
		if (size_)
			room = room.first(std::min<std::uint64_t>(room.size(), *size_ - offset_));
		pattern_.fill(offset_, room);
		offset_ += room.size();
		return room.size();
	}

	[[nodiscard]] std::optional<std::uint64_t> size() const override { return size_; }

private:
	Pattern pattern_;
	std::optional<std::uint64_t> size_;
	std::uint64_t offset_ = 0;
};

class PatternSink final : public Sink {
public:
	explicit PatternSink(Pattern pattern) : pattern_{pattern} {}

	void write(std::span<const std::byte> data) override
	{
		if (const auto wrong = pattern_.mismatch(offset_, data))
			throw WrongData{fmt::format("the byte at offset {} is wrong", *wrong)};
		offset_ += data.size();
	}

private:
	Pattern pattern_;
	std::uint64_t offset_ = 0;
};

class Checksum {
public:
	Checksum() { XXH64_reset(&state_, 0); }

	void add(std::span<const std::byte> data)
	{
		XXH64_update(&state_, data.data(), data.size());
	}
	[[nodiscard]] std::uint64_t value() const { return XXH64_digest(&state_); }

private:
	XXH64_state_t state_{};
};

class FileSource final : public Source {
public:
	explicit FileSource(const std::string &path)
		: path_{path}, file_{check(open(path.c_str(), O_RDONLY | O_CLOEXEC),
					   "open " + path)}
	{
		struct stat status {};

		check(fstat(file_.get(), &status), "examine " + path);
		if (S_ISDIR(status.st_mode))
			throw_errno("read " + path, EISDIR);
		if (S_ISREG(status.st_mode))
			size_ = status.st_size;
	}

	std::size_t read(std::span<std::byte> room) override
	{
		const auto size =
			check(::read(file_.get(), room.data(), room.size()), "read " + path_);

		checksum_.add(room.first(size));
		return size;
	}

	[[nodiscard]] std::optional<std::uint64_t> size() const override { return size_; }
	[[nodiscard]] std::uint64_t checksum() const override { return checksum_.value(); }

private:
	std::string path_;
	Fd file_;
	std::optional<std::uint64_t> size_;
	Checksum checksum_;
};

class FileSink final : public Sink {
public:
	// It truncates only at the end, so that a file copied onto itself comes to no harm.
	explicit FileSink(const std::string &path)
		: path_{path}, file_{check(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666),
					   "open " + path)}
	{
	}

	void write(std::span<const std::byte> data) override
	{
		checksum_.add(data);
		size_ += static_cast<off_t>(data.size());
		while (!data.empty())
			data = data.subspan(check(::write(file_.get(), data.data(), data.size()),
						  "write " + path_));
	}

	void close() override
	{
		// Pipes and devices have no length.
		if (ftruncate(file_.get(), size_) < 0 && errno != EINVAL)
			throw_errno("truncate " + path_);
		check(::close(file_.release()), "write " + path_);
	}

	[[nodiscard]] std::uint64_t checksum() const override { return checksum_.value(); }

private:
	std::string path_;
	Fd file_;
	off_t size_ = 0;
	Checksum checksum_;
};

} // namespace

std::unique_ptr<Source> pattern_source(std::uint64_t seed, unsigned connection,
				       std::optional<std::uint64_t> size)
{
	return std::make_unique<PatternSource>(connection_pattern(seed, connection), size);
}

std::unique_ptr<Sink> pattern_sink(std::uint64_t seed, unsigned connection)
{
	return std::make_unique<PatternSink>(connection_pattern(seed, connection));
}

std::unique_ptr<Source> file_source(const std::string &path)
{
	return std::make_unique<FileSource>(path);
}

std::unique_ptr<Sink> file_sink(const std::string &path)
{
	return std::make_unique<FileSink>(path);
}

} // namespace mrc::perf
