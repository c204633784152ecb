// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "verbs/provider.hpp"

#include "verbs/forward.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <span>

// How a provider gets its context. It is private to rdma-core, but has not changed since 2018.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void *_verbs_init_and_alloc_context(ibv_device *device, int cmd_fd, std::size_t size,
					       verbs_context *offset, std::uint32_t driver_id);

namespace mrc::verbs {
namespace {

// Stands for struct verbs_device_ops. Its functions all return a pointer, a bool or nothing, so
// one refusal serves in any position.
struct DeviceOps {
	constexpr DeviceOps()
	{
		functions.fill([]() -> void * {
			errno = EOPNOTSUPP;
			return nullptr;
		});
	}

	const char *name = "mrc";
	std::array<void *(*)(), 32> functions{};
};

constexpr DeviceOps device_ops;

// The ibv_context comes last in a struct verbs_context, and directly after that structure's size.
const ibv_context *find_context(std::span<const std::size_t> words, const ibv_device *device)
{
	for (std::size_t i = 1; i < words.size(); ++i) {
		const auto *context = reinterpret_cast<const ibv_context *>(&words[i]);

		if (words[i - 1] == i * sizeof(words[0]) + sizeof(*context) &&
		    context->device == device && context->abi_compat == __VERBS_ABI_IS_EXTENDED)
			return context;
	}
	return nullptr;
}

// The table of operations that libibverbs allocates is shared by all contexts, and never freed.
const ProviderContext *make_blank_context()
{
	constexpr std::size_t head_size = sizeof(ContextHead);
	constexpr int no_command_fd = -1;
	static struct : ibv_device, ProviderDevice, ProviderRoom<> {
	} device{};
	static void *const block = REAL(_verbs_init_and_alloc_context)(
		&device, no_command_fd, head_size + sizeof(ibv_context), nullptr, 0);

	const auto *words = static_cast<const std::size_t *>(block);
	const auto *context =
		words ? find_context({words, head_size / sizeof(*words)}, &device) : nullptr;
	if (!context) {
		std::fputs("libmrc-verbs: this libibverbs cannot set up a provider's context, so "
			   "mrc devices are not listed\n",
			   stderr);
		return nullptr;
	}

	auto *const blank = new ProviderContext{{}, *context, {}};
	std::copy_backward(static_cast<const std::byte *>(block),
			   reinterpret_cast<const std::byte *>(context), blank->context_head.end());

	// Without these, the inline functions of <infiniband/verbs.h> call the queries that we
	// replace.
	auto *const extended = verbs_get_ctx(blank);
	extended->query_device_ex = nullptr;
	extended->query_port = nullptr;
	return blank;
}

} // namespace

ProviderDevice::ProviderDevice() : provider_ops{&device_ops} {}

const ProviderContext *blank_context()
{
	static const auto *const blank = make_blank_context();
	return blank;
}

} // namespace mrc::verbs
