// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Where the bytes of a transfer come from, and where they go.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace mrc::perf {

class Source {
public:
	virtual ~Source() = default;

	// Returns how much of the room it filled; 0 at the end.
	virtual std::size_t read(std::span<std::byte> room) = 0;
	[[nodiscard]] virtual std::optional<std::uint64_t> size() const = 0;
	// Of a file, for comparison with the sink's.
	[[nodiscard]] virtual std::uint64_t checksum() const { return 0; }
};

class Sink {
public:
	virtual ~Sink() = default;

	// Throws WrongData if it can tell that these are not the bytes that were sent.
	virtual void write(std::span<const std::byte> data) = 0;
	virtual void close() {}
	[[nodiscard]] virtual std::uint64_t checksum() const { return 0; }
};

// Each connection of a run has a pattern of its own. Without a size, it has no end.
[[nodiscard]] std::unique_ptr<Source> pattern_source(std::uint64_t seed, unsigned connection,
						     std::optional<std::uint64_t> size);
[[nodiscard]] std::unique_ptr<Sink> pattern_sink(std::uint64_t seed, unsigned connection);

[[nodiscard]] std::unique_ptr<Source> file_source(const std::string &path);
[[nodiscard]] std::unique_ptr<Sink> file_sink(const std::string &path);

} // namespace mrc::perf
