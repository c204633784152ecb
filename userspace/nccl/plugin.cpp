// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// libnccl-net-mrc.so: the tables that NCCL looks up, and the functions in them.

#include "nccl/failure.hpp"
#include "nccl/network.hpp"

#include <atomic>
#include <climits>
#include <cstring>

namespace mrc::nccl {
namespace {

constexpr const char *network_name = "MRC";
constexpr std::size_t max_message = 1 << 30;

std::atomic<Logger *> logger;
std::mutex init_mutex;
// Never destroyed: versions before 11 do not say when they have finished.
std::atomic<Network *> started;

void log(Level level, const char *text, const char *more = "")
{
	if (Logger *const write = logger)
		write(level, subsystem_init | subsystem_net, "mrc", 0, "NET/MRC : %s%s", text,
		      more);
}

const char *remedy(const std::error_code &code)
{
	if (code == std::errc::not_enough_memory)
		return "; raise the locked-memory limit: ulimit -l unlimited, "
		       "LimitMEMLOCK=infinity, or docker run --ulimit memlock=-1";
	return code == std::errc::too_many_files_open ? "; raise ulimit -n" : "";
}

Result guarded(const auto &action)
{
	try {
		action();
		return Result::success;
	} catch (const Failure &failure) {
		log(Level::warn, failure.what());
		return failure.result;
	} catch (const std::system_error &error) {
		log(Level::warn, error.what(), remedy(error.code()));
	} catch (const std::exception &error) {
		log(Level::warn, error.what());
	}
	return Result::system_error;
}

Network &network()
{
	expect(started != nullptr, "init() has not succeeded");
	return *started;
}

Result init(Logger *new_logger)
{
	const std::lock_guard lock{init_mutex};

	logger = new_logger;
	return guarded([] {
		if (started != nullptr)
			return;
		started = new Network;
		for (const auto &adapter : network().adapters()) {
			const auto text = adapter.name + ": " + adapter.address.text() + ", " +
					  std::to_string(adapter.speed_mbps) + " Mb/s";
			log(Level::info, "Using ", text.c_str());
		}
	});
}

Result count_devices(int *count)
{
	return guarded([&] { *count = static_cast<int>(network().adapters().size()); });
}

template <typename Properties>
Result describe(int device, Properties *properties)
{
	return guarded([&] {
		const auto &adapter = network().adapter(device);
		auto &out = *properties = {};

		out.name = adapter.name.c_str();
		out.pci_path = adapter.pci_path.empty() ? nullptr : adapter.pci_path.c_str();
		out.guid = device;
		out.memory_kinds = host_memory;
		// Ours are, but to NCCL that means it may register a program's GPU buffers in
		// advance, and may then send more than a receive holds.
		out.registrations_are_global = 0;
		out.speed_mbps = adapter.speed_mbps;
		out.max_connections = 1 << 16;
		out.max_group = max_group;
		if constexpr (requires { out.members; }) {
			out.members = {1, {device}};
			out.max_point_to_point_bytes = out.max_collective_bytes = max_message;
		}
		if constexpr (requires { out.max_multi_request; })
			out.max_multi_request = 1;
		// An adapter is all of its planes, so it is no one plane to NCCL.
		if constexpr (requires { out.plane; })
			out.rail = out.plane = -1;
	});
}

Result listen(int device, void *handle, void **listener)
{
	return guarded([&] {
		auto made = network().listen(device);
		const auto address = made->handle();

		std::memset(handle, 0, handle_size);
		std::memcpy(handle, &address, sizeof(address));
		*listener = made.release();
	});
}

// NCCL calls this with the same handle until it gives a connection. A handle need not be aligned.
Result connect(int device, void *bytes, void **connection, void ** /*offload*/)
{
	Handle handle{};

	*connection = nullptr;
	std::memcpy(&handle, bytes, sizeof(handle));
	const auto result = guarded([&] {
		std::unique_ptr<Sender> sender;

		if (handle.version == protocol_version)
			sender.reset(
				static_cast<Sender *>(std::exchange(handle.connecting, nullptr)));
		if (!sender)
			sender = network().connect(device, handle);
		auto &place = sender->is_connected() ? *connection : handle.connecting;
		place = sender.release();
	});
	std::memcpy(bytes, &handle, sizeof(handle));
	return result;
}

Result accept(void *listener, void **connection, void ** /*offload*/)
{
	*connection = nullptr;
	return guarded([&] { *connection = static_cast<Listener *>(listener)->take().release(); });
}

Result register_memory(void * /*connection*/, void *data, std::size_t size, int kind, void **memory)
{
	static std::once_flag said;

	*memory = nullptr;
	return guarded([&] {
		expect(kind == host_memory, "only host memory can be registered");
		if (size == 0)
			return;

		auto *const added =
			network().registry().add({static_cast<std::byte *>(data), size});
		*memory = added;
		if (added->has_shadow())
			std::call_once(said, log, Level::info,
				       "Some buffers are not ordinary memory, and cost a copy", "");
	});
}

Result deregister_memory(void * /*connection*/, void *memory)
{
	return guarded([&] {
		if (memory != nullptr)
			network().registry().remove(static_cast<Registration *>(memory));
	});
}

Buffer make_buffer(void *data, std::size_t size, int tag, void *memory)
{
	expect(size <= INT_MAX, "a buffer is larger than maxP2pBytes");
	return {{static_cast<std::byte *>(data), size}, static_cast<Registration *>(memory), tag};
}

template <typename Size>
Result send(void *connection, void *data, Size size, int tag, void *memory, void **request)
{
	*request = nullptr;
	return guarded([&] {
		*request = static_cast<Sender *>(connection)
				   ->send(make_buffer(data, size, tag, memory));
	});
}

template <typename Size>
Result receive(void *connection, int count, void **data, Size *sizes, int *tags, void **memories,
	       void **request)
{
	*request = nullptr;
	return guarded([&] {
		std::array<Buffer, max_group> buffers;

		expect(count > 0 && count <= std::ssize(buffers), "a group is not 1 to maxRecvs");
		for (int i = 0; i < count; i++)
			buffers.at(i) = make_buffer(data[i], sizes[i], tags[i], memories[i]);
		*request = static_cast<Receiver *>(connection)
				   ->receive(std::span{buffers}.first(count));
	});
}

// Only a GPU's memory needs flushing.
Result flush(void * /*connection*/, int /*count*/, void ** /*data*/, int * /*sizes*/,
	     void ** /*memories*/, void **request)
{
	*request = nullptr;
	return Result::success;
}

Result test(void *opaque, int *done, int *sizes)
{
	auto &request = *static_cast<Request *>(opaque);

	*done = 0;
	return guarded([&] { *done = request.connection->test(request, sizes) ? 1 : 0; });
}

template <typename Object>
Result close(void *object)
{
	delete static_cast<Object *>(object);
	return Result::success;
}

template <typename Transfers>
constexpr Calls<Transfers> calls(typename Transfers::Send *send_call,
				 typename Transfers::Receive *receive_call)
{
	return {.accept = accept,
		.register_memory = register_memory,
		.register_dma_buf = nullptr,
		.deregister_memory = deregister_memory,
		.send = send_call,
		.receive = receive_call,
		.flush = flush,
		.test = test,
		.close_sender = close<Sender>,
		.close_receiver = close<Receiver>,
		.close_listener = close<Listener>,
		.offload_memory = nullptr,
		.offload_consumed = nullptr};
}

template <typename Size>
constexpr auto plain_calls = calls<PlainTransfers<Size>>(send<Size>, receive<Size>);

constexpr auto profiled_calls = calls<ProfiledTransfers>(
	[](void *connection, void *data, std::size_t size, int tag, void *memory, void *,
	   void **request) { return send(connection, data, size, tag, memory, request); },
	[](void *connection, int count, void **data, std::size_t *sizes, int *tags, void **memories,
	   void **, void **request) {
		return receive(connection, count, data, sizes, tags, memories, request);
	});

// All communicators share one network, so a context holds nothing.
template <typename Properties>
constexpr ContextTable<Properties> context_table{
	network_name,
	[](void **context, std::uint64_t, void *, Logger *new_logger, void *) {
		*context = &started;
		return init(new_logger);
	},
	count_devices,
	describe,
	[](void *, int device, void *handle, void **listener) {
		return listen(device, handle, listener);
	},
	[](void *, int device, void *handle, void **connection, void **offload) {
		return connect(device, handle, connection, offload);
	},
	profiled_calls,
	nullptr,
	[](void *) { return Result::success; },
	nullptr,
};

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

extern constexpr Table8 ncclNetPlugin_v8{
	network_name, init, count_devices, describe, listen, connect, plain_calls<int>,
};

extern constexpr Table9 ncclNetPlugin_v9{
	network_name, init, count_devices, describe, listen, connect, plain_calls<std::size_t>,
	nullptr,
};

extern constexpr Table10 ncclNetPlugin_v10{
	network_name,
	[](Logger *new_logger, void *) { return init(new_logger); },
	count_devices,
	describe,
	listen,
	[](int device, void *, void *handle, void **connection, void **offload) {
		return connect(device, handle, connection, offload);
	},
	profiled_calls,
	nullptr,
};

extern constexpr Table11 ncclNetPlugin_v11 = context_table<Properties11>;
extern constexpr Table12 ncclNetPlugin_v12 = context_table<Properties12>;
}
// NOLINTEND(readability-identifier-naming)

} // namespace mrc::nccl
