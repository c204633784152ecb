// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The calls of libibverbs that find and describe devices.

#include "verbs/context.hpp"
#include "verbs/extension.hpp"
#include "verbs/forward.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

using namespace mrc::verbs;

namespace {

// libibverbs frees a list with free(), and a program may hand ours straight to it.
ibv_device **append_ours(ibv_device **real, int &count)
{
	const auto ours = Device::list();
	const std::size_t added = !ours.empty() && blank_context() ? ours.size() : 0;

	// NOLINTNEXTLINE(cppcoreguidelines-no-malloc)
	void *const grown = std::realloc(real, (count + added + 1) * sizeof(void *));
	require(grown, ENOMEM);

	auto **const list = static_cast<ibv_device **>(grown);
	*std::copy_n(ours.begin(), added, list + count) = nullptr;
	count += static_cast<int>(added);
	return list;
}

ibv_gid_entry find_gid(const Device &device, std::uint32_t port, std::uint32_t index)
{
	require(port == Device::port && index < Device::max_gids);
	const auto gids = device.gids();
	require(index < gids.size(), ENODATA);
	return gids[index];
}

} // namespace

extern "C" {

// In libibverbs' private interface, but ibv_devinfo and perftest call it.
int ibv_query_gid_type(ibv_context *context, std::uint8_t port_num, unsigned index, int *type);

std::uint32_t mrc_verbs_ifindex(const ibv_context *context) noexcept
{
	return device_of(context) ? device_of(context)->ifindex() : 0;
}

ibv_device **ibv_get_device_list(int *num_devices)
{
	int count = 0;
	ibv_device **list = nullptr;

	if (libibverbs()) {
		// This fails on a host with no RDMA support, where ours are all there is.
		list = REAL(ibv_get_device_list)(&count);
		count = list ? count : 0;
		// If ours cannot be listed, as in a sandbox without netlink, the real ones remain.
		if (!is_hidden_from(__builtin_return_address(0)))
			error_of([&] { list = append_ours(list, count); });
	} else {
		errno = ENOSYS;
	}
	if (num_devices)
		*num_devices = count;
	return list;
}

void ibv_free_device_list(ibv_device **list)
{
	if (!list)
		return;

	auto **end = list;
	while (*end)
		++end;
	*std::remove_if(list, end, Device::from) = nullptr;
	REAL(ibv_free_device_list)(list);
}

int ibv_get_device_index(ibv_device *device)
{
	return Device::from(device) ? -1 : REAL(ibv_get_device_index)(device);
}

__be64 ibv_get_device_guid(ibv_device *device)
{
	if (!Device::from(device))
		return REAL(ibv_get_device_guid)(device);

	__be64 guid = 0;
	error_of([&] { guid = Device::from(device)->guid(); });
	return guid;
}

ibv_context *ibv_open_device(ibv_device *device)
{
	if (!Device::from(device))
		return REAL(ibv_open_device)(device);
	return pointer_of([&] { return new Context{device}; });
}

int ibv_close_device(ibv_context *context)
{
	if (!device_of(context))
		return REAL(ibv_close_device)(context);
	delete static_cast<Context *>(context);
	return 0;
}

int ibv_get_async_event(ibv_context *context, ibv_async_event *event)
{
	if (!device_of(context))
		return REAL(ibv_get_async_event)(context, event);
	return status_of([&] { *event = static_cast<Context *>(context)->next_event(); });
}

int ibv_query_device(ibv_context *context, ibv_device_attr *device_attr)
{
	if (!device_of(context))
		return REAL(ibv_query_device)(context, device_attr);
	return error_of([&] { *device_attr = device_of(context)->attributes(); });
}

int ibv_query_port(ibv_context *context, std::uint8_t port_num, _compat_ibv_port_attr *port_attr)
{
	if (!device_of(context))
		return REAL(ibv_query_port)(context, port_num, port_attr);

	return error_of([&] {
		require(port_num == Device::port);
		const auto attr = device_of(context)->port_attributes();
		// The structure of this call ends where the later fields begin.
		std::memcpy(port_attr, &attr, offsetof(ibv_port_attr, port_cap_flags2));
	});
}

// Debian 12's header does not have this. The speed is in units of 100 Mb/s.
int ibv_query_port_speed(ibv_context *context, std::uint32_t port_num, std::uint64_t *port_speed)
{
	if (!device_of(context))
		return REAL(ibv_query_port_speed)(context, port_num, port_speed);

	return error_of([&] {
		require(port_num == Device::port);
		*port_speed = device_of(context)->rate_mbps() / 100;
	});
}

int ibv_query_gid(ibv_context *context, std::uint8_t port_num, int index, ibv_gid *gid)
{
	if (!device_of(context))
		return REAL(ibv_query_gid)(context, port_num, index, gid);

	*gid = {};
	const int error =
		error_of([&] { *gid = find_gid(*device_of(context), port_num, index).gid; });
	return error && error != ENODATA ? -1 : 0;
}

int ibv_query_gid_type(ibv_context *context, std::uint8_t port_num, unsigned index, int *type)
{
	constexpr int roce_v2 = 1;

	if (!device_of(context))
		return REAL(ibv_query_gid_type)(context, port_num, index, type);
	*type = roce_v2;
	return status_of([&] { require(port_num == Device::port && index < Device::max_gids); });
}

// NOLINTNEXTLINE(readability-identifier-naming)
int _ibv_query_gid_ex(ibv_context *context, std::uint32_t port_num, std::uint32_t gid_index,
		      ibv_gid_entry *entry, std::uint32_t flags, std::size_t entry_size)
{
	if (!device_of(context))
		return REAL(_ibv_query_gid_ex)(context, port_num, gid_index, entry, flags,
					       entry_size);

	return error_of([&] {
		require(!flags && entry_size == sizeof(*entry));
		*entry = find_gid(*device_of(context), port_num, gid_index);
	});
}

// NOLINTNEXTLINE(readability-identifier-naming)
ssize_t _ibv_query_gid_table(ibv_context *context, ibv_gid_entry *entries, std::size_t max_entries,
			     std::uint32_t flags, std::size_t entry_size)
{
	if (!device_of(context))
		return REAL(_ibv_query_gid_table)(context, entries, max_entries, flags, entry_size);

	ssize_t count = 0;
	const int error = error_of([&] {
		const auto gids = device_of(context)->gids();
		require(!flags && entry_size == sizeof(*entries) && gids.size() <= max_entries);
		count = std::copy(gids.begin(), gids.end(), entries) - entries;
	});
	return error ? -error : count;
}

int ibv_query_pkey(ibv_context *context, std::uint8_t port_num, int index, __be16 *pkey)
{
	if (!device_of(context))
		return REAL(ibv_query_pkey)(context, port_num, index, pkey);
	return status_of([&] {
		require(port_num == Device::port && index == 0);
		*pkey = device_of(context)->pkey();
	});
}

int ibv_get_pkey_index(ibv_context *context, std::uint8_t port_num, __be16 pkey)
{
	if (!device_of(context))
		return REAL(ibv_get_pkey_index)(context, port_num, pkey);
	return status_of(
		[&] { require(port_num == Device::port && pkey == device_of(context)->pkey()); });
}
}
