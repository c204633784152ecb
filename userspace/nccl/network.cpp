// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "nccl/network.hpp"

#include "common/units.hpp"
#include "genl/adapter.hpp"
#include "nccl/failure.hpp"

#include <fcntl.h>

#include <algorithm>
#include <climits>

namespace mrc::nccl {
namespace {

std::optional<std::uint32_t> read_timeout()
try {
	const char *text = std::getenv("NCCL_MRC_PEER_TIMEOUT");

	if (text == nullptr || *text == '\0')
		return std::nullopt;

	const auto ms = std::chrono::ceil<std::chrono::milliseconds>(parse_time(text)).count();
	if (ms < 1 || ms > INT_MAX)
		throw std::invalid_argument{"expected a time from 1ms to 35791min"};
	return ms;
} catch (const std::invalid_argument &error) {
	throw Failure{Result::invalid_usage, std::string{"NCCL_MRC_PEER_TIMEOUT: "} + error.what()};
}

// A fabric with both families has SRv6 routes for IPv6 at least.
Address address_of(const netlink::Device &device)
{
	return std::ranges::min(device.addresses, {}, &Address::is_ipv4);
}

std::vector<Adapter> find_adapters()
{
	netlink::Client kernel;
	std::vector<Adapter> adapters;

	for (const auto &device : kernel.devices()) {
		if (device.addresses.empty() || device.usable_planes == 0)
			continue;

		const auto planes = kernel.planes(device.ifindex);
		const auto speed = netlink::usable_rate_mbps(device, planes);
		adapters.push_back({device.ifname, device.ifindex, address_of(device),
				    static_cast<int>(std::min<std::uint64_t>(speed, INT_MAX)),
				    netlink::pci_path(planes)});
	}
	if (adapters.empty())
		throw std::runtime_error{"no mrc device is up with an address and a working plane; "
					 "run \"ip mrc doctor\""};
	return adapters;
}

} // namespace

Network::Network() : timeout_ms_{read_timeout()}, adapters_{find_adapters()} {}

const Adapter &Network::adapter(int index) const
{
	expect(index >= 0 && index < std::ssize(adapters_), "there is no device of that number");
	return adapters_[index];
}

RdmSocket Network::open_socket(const Adapter &adapter) const
{
	RdmSocket socket;

	check(fcntl(socket.fd(), F_SETFL, O_NONBLOCK), "make a socket non-blocking");
	socket.set_option(SO_BINDTOIFINDEX, adapter.ifindex, SOL_SOCKET);
	if (timeout_ms_)
		socket.set_option(MRC_SO_TIMEOUT, *timeout_ms_);
	return socket;
}

std::unique_ptr<Listener> Network::listen(int index)
{
	const auto &local = adapter(index);

	return std::make_unique<Listener>(open_socket(local), local.address, registry_.domain());
}

std::unique_ptr<Sender> Network::connect(int index, const Handle &handle)
{
	if (handle.version != protocol_version)
		throw Failure{
			Result::invalid_usage,
			"the peer uses another network; set NCCL_NET_PLUGIN=mrc on every rank, "
			"and NCCL_NET=MRC to find the rank on which that fails"};
	return std::make_unique<Sender>(open_socket(adapter(index)), registry_.domain(), handle);
}

} // namespace mrc::nccl
