// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The process's mrc devices, as NCCL's adapters, and the memory that their connections share.

#pragma once

#include "nccl/listener.hpp"

#include <vector>

namespace mrc::nccl {

struct Adapter {
	std::string name;
	std::uint32_t ifindex = 0;
	Address address;
	int speed_mbps = 0;
	std::string pci_path; // empty if its planes are virtual
};

class Network {
public:
	// Throws, with the remedy, unless there is an adapter.
	Network();

	[[nodiscard]] std::span<const Adapter> adapters() const { return adapters_; }
	[[nodiscard]] const Adapter &adapter(int index) const;
	[[nodiscard]] Registry &registry() { return registry_; }

	[[nodiscard]] std::unique_ptr<Listener> listen(int index);
	[[nodiscard]] std::unique_ptr<Sender> connect(int index, const Handle &handle);

private:
	[[nodiscard]] RdmSocket open_socket(const Adapter &adapter) const;

	std::optional<std::uint32_t> timeout_ms_;
	Registry registry_;
	std::vector<Adapter> adapters_;
};

} // namespace mrc::nccl
