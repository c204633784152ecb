// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Moves the sockets of programs that no preloaded library reaches.
//
// A seccomp filter hands each socket(2) for TCP to a helper process, which answers with a socket
// of IPPROTO_MRC. The helper ends when the last process under the filter has.

#pragma once

namespace mrc::run {

// Traps this process and its descendants. Without CAP_SYS_ADMIN, that sets no_new_privs.
void trap_sockets(bool strict);
// A strict trap, if that needs no no_new_privs and the kernel allows it.
void trap_sockets_if_privileged();

} // namespace mrc::run
