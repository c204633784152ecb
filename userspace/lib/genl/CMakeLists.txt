# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

add_library(mrc_genl STATIC adapter.cpp attributes.cpp client.cpp firewall.cpp links.cpp monitor.cpp
	prober.cpp socket.cpp)
target_link_libraries(mrc_genl PUBLIC mrc_common mrc_uapi PRIVATE PkgConfig::LIBNL)
