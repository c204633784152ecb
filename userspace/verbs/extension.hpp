// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What libmrc needs of a verbs device beyond the verbs calls. Private to the two libraries.

#pragma once

#include <infiniband/verbs.h>

#include <cstdint>

namespace mrc::verbs {

// The attributes of a queue pair that struct ibv_qp_attr has no place for.
struct Tuning {
	struct End {
		std::uint16_t max_wimm = 0;
		std::uint8_t mpr = 0;
		std::uint8_t features = 0;

		bool operator==(const End &) const = default;
	};

	End local;
	End remote;
	std::uint32_t assumed = 0; // MRC_ATTR_ASSUMED_*: the limits of `remote` that nobody gave
	std::uint32_t timeout_ms = 0;
	std::uint32_t ev_profile = 0;
	std::uint32_t cc_profile = 0;
};

extern "C" {

// The mrc device behind a context, or 0 if it is another kind.
std::uint32_t mrc_verbs_ifindex(const ibv_context *context) noexcept;
void mrc_verbs_tuning(ibv_qp *qp, Tuning *tuning) noexcept;
// As ibv_modify_qp(), but no attribute is compulsory that MRC can do without.
int mrc_verbs_modify(ibv_qp *qp, const ibv_qp_attr *attr, int mask, const Tuning *tuning) noexcept;
}

} // namespace mrc::verbs
