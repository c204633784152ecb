// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The binary interface between NCCL and a network plug-in, in versions 8 to 12. RCCL has the same.
//
// Version 8 came with NCCL 2.20, 9 with 2.24, 10 with 2.26, 11 with 2.28 and 12 with 2.30.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace mrc::nccl {

enum class Result : int {
	success = 0,
	system_error = 2,
	internal_error = 3, // NCCL broke a rule of this interface
	invalid_usage = 5,  // the program or its settings are at fault
	remote_error = 6,
};

enum class Level : int { warn = 2, info = 3 };

// `subsystems` is a set of those that NCCL_DEBUG_SUBSYS names.
using Logger = void(Level level, unsigned long subsystems, const char *file, int line,
		    const char *format, ...);
constexpr unsigned long subsystem_init = 0x1;
constexpr unsigned long subsystem_net = 0x10;

constexpr int host_memory = 0x1;
constexpr std::size_t handle_size = 128;
// The receives that a connection must take at once. Each may be a group.
constexpr std::size_t max_requests = 32;

struct Properties8 {
	const char *name;
	const char *pci_path;
	std::uint64_t guid;
	int memory_kinds;
	int registrations_are_global;
	int speed_mbps;
	int port;
	float latency_us;
	int max_connections;
	int max_group;
	int offload;
	int offload_version;
};

// The adapters that NCCL has fused into this one.
template <std::size_t Most>
struct Members {
	int count;
	std::array<int, Most> devices;
};

template <std::size_t MostMembers>
struct FusedProperties {
	const char *name;
	const char *pci_path;
	std::uint64_t guid;
	int memory_kinds;
	int registrations_are_global;
	int always_flush;
	int speed_mbps;
	int port;
	float latency_us;
	int max_connections;
	int max_group;
	int offload;
	int offload_version;
	Members<MostMembers> members;
	std::size_t max_point_to_point_bytes;
	std::size_t max_collective_bytes;
};

using Properties9 = FusedProperties<4>; // and in version 10

struct Properties11 : FusedProperties<4> {
	int max_multi_request;
};

struct Properties12 : FusedProperties<8> {
	int max_multi_request;
	std::int16_t rail; // -1 if unknown, as is the next
	std::int16_t plane;
};

// In the tables, a pointer that this plug-in does not follow is void. Null stands for a function
// that it does not have.
using Absent = void (*)();

// The part of each table that follows connect(). Its two variable functions come from `Transfers`.
template <typename Transfers>
struct Calls {
	Result (*accept)(void *listener, void **connection, void **offload);
	Result (*register_memory)(void *connection, void *data, std::size_t size, int kind,
				  void **memory);
	Absent register_dma_buf;
	Result (*deregister_memory)(void *connection, void *memory);
	typename Transfers::Send *send;
	typename Transfers::Receive *receive;
	Result (*flush)(void *connection, int count, void **data, int *sizes, void **memories,
			void **request);
	Result (*test)(void *request, int *done, int *sizes);
	Result (*close_sender)(void *connection);
	Result (*close_receiver)(void *connection);
	Result (*close_listener)(void *listener);
	Absent offload_memory;
	Absent offload_consumed;
};

template <typename Size>
struct PlainTransfers {
	using Send = Result(void *connection, void *data, Size size, int tag, void *memory,
			    void **request);
	using Receive = Result(void *connection, int count, void **data, Size *sizes, int *tags,
			       void **memories, void **request);
};

struct ProfiledTransfers {
	using Send = Result(void *connection, void *data, std::size_t size, int tag, void *memory,
			    void *event, void **request);
	using Receive = Result(void *connection, int count, void **data, std::size_t *sizes,
			       int *tags, void **memories, void **events, void **request);
};

struct Table8 {
	const char *name;
	Result (*init)(Logger *logger);
	Result (*count_devices)(int *count);
	Result (*describe)(int device, Properties8 *properties);
	Result (*listen)(int device, void *handle, void **listener);
	Result (*connect)(int device, void *handle, void **connection, void **offload);
	Calls<PlainTransfers<int>> calls;
};

struct Table9 {
	const char *name;
	Result (*init)(Logger *logger);
	Result (*count_devices)(int *count);
	Result (*describe)(int device, Properties9 *properties);
	Result (*listen)(int device, void *handle, void **listener);
	Result (*connect)(int device, void *handle, void **connection, void **offload);
	Calls<PlainTransfers<std::size_t>> calls;
	Absent fuse_devices;
};

struct Table10 {
	const char *name;
	Result (*init)(Logger *logger, void *profiler);
	Result (*count_devices)(int *count);
	Result (*describe)(int device, Properties9 *properties);
	Result (*listen)(int device, void *handle, void **listener);
	Result (*connect)(int device, void *config, void *handle, void **connection,
			  void **offload);
	Calls<ProfiledTransfers> calls;
	Absent fuse_devices;
};

// From version 11, each communicator has a context.
template <typename Properties>
struct ContextTable {
	const char *name;
	Result (*init)(void **context, std::uint64_t communicator, void *config, Logger *logger,
		       void *profiler);
	Result (*count_devices)(int *count);
	Result (*describe)(int device, Properties *properties);
	Result (*listen)(void *context, int device, void *handle, void **listener);
	Result (*connect)(void *context, int device, void *handle, void **connection,
			  void **offload);
	Calls<ProfiledTransfers> calls;
	Absent fuse_devices;
	Result (*finalize)(void *context);
	Absent hint_traffic;
};

using Table11 = ContextTable<Properties11>;
using Table12 = ContextTable<Properties12>;

} // namespace mrc::nccl
