// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What AF_MRC promises beyond TCP's behaviour, or in place of it.

#include "rig.hpp"

#include "common/file.hpp"

#include <fcntl.h>
#include <linux/mrc.h>
#include <linux/sock_diag.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <future>
#include <vector>

namespace mrc::contract {
namespace {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

template <typename Value>
Value get_struct(const Fd &fd, int level, int name)
{
	Value value{};
	socklen_t size = sizeof(value);

	check(getsockopt(fd.get(), level, name, &value, &size), "getsockopt");
	return value;
}

// The true size of the packets that a socket holds.
std::size_t held(const Fd &fd)
{
	using Counts = std::array<std::uint32_t, SK_MEMINFO_VARS>;
	return get_struct<Counts>(fd, SOL_SOCKET, SO_MEMINFO)[SK_MEMINFO_RMEM_ALLOC];
}

int error_of(long result)
{
	return result < 0 ? errno : 0;
}

int try_option(const Fd &fd, int name, std::uint32_t value)
{
	return error_of(setsockopt(fd.get(), SOL_MRC, name, &value, sizeof(value)));
}

void lab(std::vector<const char *> words)
{
	pid_t child = 0;
	int status = -1;

	words.insert(words.begin(), "mrc-lab");
	words.push_back(nullptr);
	if (posix_spawnp(&child, words[0], nullptr, nullptr, const_cast<char **>(words.data()),
			 environ) == 0)
		waitpid(child, &status, 0);
	require(status == 0, "mrc-lab to succeed");
}

void transfer(const Pair &pair, std::size_t size)
{
	const auto data = pattern(size);
	auto sender = std::async(std::launch::async, [&] { send_all(pair.client, data); });

	require(receive_exactly(pair.server, size) == data, "the data");
	sender.get();
}

void bad_arguments(Rig &rig)
{
	constexpr std::array<std::pair<int, std::uint32_t>, 11> refused{{
		{MRC_SO_TIMEOUT, 0},
		{MRC_SO_PMTU, 128},
		{MRC_SO_PMTU, 1500},
		{MRC_SO_PMTU, 8192},
		{MRC_SO_MPR, 0},
		{MRC_SO_MPR, 256},
		{MRC_SO_MAX_WIMM, 0},
		{MRC_SO_MAX_WIMM, 1025},
		{MRC_SO_FEATURES, 8},
		{MRC_SO_FIRST_PSN, 1 << 24},
		{MRC_SO_BACK_PRESSURE, 2},
	}};
	const auto fd = open_socket(rig.client);
	auto name = name_on(rig.client, rig.client.address, 0);
	auto &address = reinterpret_cast<sockaddr_mrc &>(name.storage);
	const auto try_bind = [&] { return error_of(bind(fd.get(), name.get(), name.size)); };

	for (const auto &[option, value] : refused)
		require(try_option(fd, option, value) == EINVAL,
			"EINVAL for " + std::to_string(option));
	for (const int option : {0, MRC_SO_INFO, MRC_SO_STRICT, 63})
		require(try_option(fd, option, 1) == ENOPROTOOPT, "ENOPROTOOPT");

	require(error_of(socket(AF_MRC, SOCK_DGRAM, 0)) == ESOCKTNOSUPPORT, "no SOCK_DGRAM");
	require(error_of(socket(AF_MRC, SOCK_STREAM, 3)) == EPROTONOSUPPORT, "no protocol 3");
	require(error_of(send_text(fd, "x", MSG_OOB)) == EOPNOTSUPP, "no urgent data");

	address.smrc_ifindex = 1;
	require(try_bind() == ENODEV, "ENODEV for a device of another kind");
	address.smrc_flags = 1;
	require(try_bind() == EINVAL, "EINVAL for a flag");
	address.smrc_family = AF_INET6;
	require(try_bind() == EAFNOSUPPORT, "EAFNOSUPPORT");
}

void fallback_keeps_its_limits(Rig &rig)
{
	alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
	auto *header = reinterpret_cast<cmsghdr *>(control.data());
	char byte = 'x';
	iovec data{&byte, 1};
	msghdr message{};

	rig.client.kind = Kind::fallback;
	rig.server.kind = Kind::tcp;
	const auto pair = rig.pair();
	require(get_struct<mrc_info>(pair.client, SOL_MRC, MRC_SO_INFO).state == MRC_INFO_TCP,
		"TCP");
	require(error_of(send_text(pair.client, "x", MSG_FASTOPEN)) == EOPNOTSUPP, "no Fast Open");

	// TCP refuses a control message of this level whose type it does not know.
	header->cmsg_len = CMSG_LEN(sizeof(int));
	header->cmsg_level = SOL_SOCKET;
	message.msg_iov = &data;
	message.msg_iovlen = 1;
	message.msg_control = control.data();
	message.msg_controllen = control.size();
	require(sendmsg(pair.client.get(), &message, 0) == 1, "a control message to be ignored");
}

void fallback_clamps_its_window(Rig &rig)
{
	const auto clamp = [&](Kind kind) {
		rig.client.kind = kind;
		const auto fd = open_socket(rig.client);

		set_option(fd, SOL_SOCKET, SO_RCVBUF, 32768);
		return get_option(fd, SOL_TCP, TCP_WINDOW_CLAMP);
	};

	require(clamp(Kind::fallback) == clamp(Kind::tcp), "the clamp that TCP has");
	require(clamp(Kind::inet) == clamp(Kind::tcp), "the same for IPPROTO_MRC");
}

void settings_reach_the_peer(Rig &rig)
{
	const auto listener = rig.listener();
	Pair pair{open_socket(rig.client), {}};

	set_option(listener, SOL_MRC, MRC_SO_MPR, 2);
	set_option(listener, SOL_MRC, MRC_SO_MAX_WIMM, 1);
	set_option(pair.client, SOL_MRC, MRC_SO_MAX_WIMM, 1);
	set_option(pair.client, SOL_MRC, MRC_SO_PMTU, 512);
	set_option(pair.client, SOL_MRC, MRC_SO_FEATURES, MRC_FEATURE_TRIM_NACK);
	set_option(pair.client, SOL_MRC, MRC_SO_FIRST_PSN, 0xffff00);
	check(rig.connect(pair.client, local_name(listener).port()), "connect");
	pair.server = accept_from(listener);
	transfer(pair, 600 * kib);

	const auto near = get_struct<mrc_info>(pair.client, SOL_MRC, MRC_SO_INFO);
	const auto far = get_struct<mrc_info>(pair.server, SOL_MRC, MRC_SO_INFO);
	require(near.state == MRC_INFO_READY && near.local.qpn == far.remote.qpn, "one connection");
	require(near.pmtu == 512 && far.pmtu == 512, "the smaller PMTU");
	require(near.remote.mpr == 2 && near.remote.max_wimm == 1, "the listener's settings");
	require(far.remote.first_psn == 0xffff00, "the first PSN");
	require(far.remote.features == MRC_FEATURE_TRIM_NACK, "the client's features");
	require(near.tx_bytes == 600 * kib && far.rx_bytes == 600 * kib, "each byte counted once");
	require(try_option(pair.client, MRC_SO_PMTU, 256) == EISCONN, "the PMTU to be fixed");
	require(try_option(pair.client, MRC_SO_TIMEOUT, 500) == 0, "the timeout to be free");
}

void reuse_port_by_our_name(Rig &rig)
{
	const std::array listeners{open_socket(rig.server), open_socket(rig.server)};
	std::uint16_t port = 0;

	for (const auto &listener : listeners) {
		require(get_option(listener, SOL_MRC, MRC_SO_REUSEPORT) == 0, "it to start off");
		set_option(listener, SOL_MRC, MRC_SO_REUSEPORT, 1);
		require(get_option(listener, SOL_MRC, MRC_SO_REUSEPORT) == 1 &&
				get_option(listener, SOL_SOCKET, SO_REUSEPORT) == 1,
			"one option under both names");
		check(bind_to(listener, rig.server, port), "bind");
		check(listen(listener.get(), 1), "listen");
		port = local_name(listener).port();
	}
}

void buffers_grow(Rig &rig)
{
	const auto tuned = rig.pair();
	const auto fixed = narrow_pair(rig);
	const int send_before = get_option(tuned.client, SOL_SOCKET, SO_SNDBUF);
	const int receive_before = get_option(tuned.server, SOL_SOCKET, SO_RCVBUF);

	transfer(tuned, 4 * mib);
	require(get_option(tuned.client, SOL_SOCKET, SO_SNDBUF) > send_before, "more to send from");
	require(get_option(tuned.server, SOL_SOCKET, SO_RCVBUF) > receive_before, "more to fill");
	require(held(tuned.server) == 0, "no buffer when idle");

	transfer(fixed, mib);
	require(get_option(fixed.client, SOL_SOCKET, SO_SNDBUF) == 65536, "SO_SNDBUF to stay");
	require(get_option(fixed.server, SOL_SOCKET, SO_RCVBUF) == 65536, "SO_RCVBUF to stay");
}

void tiny_packets(Rig &rig)
{
	const auto pair = rig.pair();
	const auto data = pattern(1000);

	for (std::size_t i = 0; i < data.size(); i++) {
		send_all(pair.client, data.substr(i, 1));
		await_unread(pair.server, static_cast<int>(i) + 1);
	}
	require(held(pair.server) <= 16 * kib, "a thousand packets to share a buffer");
	require(receive_exactly(pair.server, data.size()) == data, "the data");
}

// Writes a file of the kernel's, and another value when it is destroyed.
class Setting {
public:
	Setting(std::string path, const std::string &value, std::string after)
		: path_{std::move(path)}, after_{std::move(after)}
	{
		require(write(value), "to be able to write " + path_);
	}
	Setting(const Setting &) = delete;
	~Setting() { (void)write(after_); }

private:
	[[nodiscard]] bool write(const std::string &value) const
	{
		const Fd file{open(path_.c_str(), O_WRONLY)};
		return ::write(file.get(), value.data(), value.size()) > 0;
	}

	std::string path_;
	std::string after_;
};

void memory_limit(Rig &rig)
{
	const Setting limit{"/sys/module/mrc/parameters/stream_memory_mb", "2", "0"};
	std::vector<std::pair<Pair, std::size_t>> stalled;
	std::size_t total = 0;

	// Without the limit, each would take in over a MiB.
	while (stalled.size() < 16) {
		auto pair = rig.pair();
		const auto sent = fill(pair.client);

		total += sent;
		stalled.emplace_back(std::move(pair), sent);
	}
	require(total < 4 * mib, "buffers to shrink, but they hold " + std::to_string(total));

	transfer(rig.pair(), mib);
	for (const auto &[pair, sent] : stalled)
		require(receive_exactly(pair.server, sent) == pattern(sent), "nothing to be lost");
}

std::size_t cgroup_memory(const std::string &group, const std::string &key)
{
	const auto stat = "\n" + read_file(group + "/memory.stat");
	return std::stoul(stat.substr(stat.find("\n" + key + " ") + key.size() + 2));
}

void cgroup_is_charged(Rig &rig)
{
	const std::string group = "/sys/fs/cgroup/mrc-selftest";
	const auto listener = rig.listener();
	const auto client = rig.connected(listener);

	// Left alone, the send buffer grows with the round trip, beyond what fill() offers.
	set_option(client, SOL_SOCKET, SO_SNDBUF, 200000);
	const auto sent = fill(client);

	// The listener and the early data belong to another group; accept() brings them here.
	const Setting member{group + "/cgroup.procs", "0", "0"};
	auto server = accept_from(listener);
	require(held(server) >= 128 * kib, "data to wait");
	sleep(3); // for the kernel to bring its statistics up to date
	require(cgroup_memory(group, "sock") >= held(server), "them to be charged");

	require(receive_exactly(server, sent) == pattern(sent), "the data");
	sleep(3);
	require(cgroup_memory(group, "sock") == 0, "the charge to be returned");
}

void expect_timeout(const Fd &fd)
{
	set_option(fd, SOL_TCP, TCP_USER_TIMEOUT, 1000);
	sleep(3);
	require(get_option(fd, SOL_SOCKET, SO_ERROR) == 0, "no error while the peer is there");

	lab({"fail", "all"});
	await(fd, POLLERR);
	require(get_option(fd, SOL_SOCKET, SO_ERROR) == ETIMEDOUT, "ETIMEDOUT");
}

void keepalive(Rig &rig)
{
	const auto pair = rig.pair();

	set_option(pair.client, SOL_TCP, TCP_KEEPIDLE, 1);
	set_option(pair.client, SOL_SOCKET, SO_KEEPALIVE, 1);
	expect_timeout(pair.client);
}

void no_credit(Rig &rig)
{
	const auto pair = narrow_pair(rig);

	fill(pair.client);
	expect_timeout(pair.client);
}

void close_during_outage(Rig &rig)
{
	auto pair = rig.pair();
	const auto data = pattern(100 * kib);

	lab({"fail", "all"});
	send_all(pair.client, data);
	pair.client.reset();
	sleep(1);
	lab({"restore", "all"});
	require(receive_to_end(pair.server) == data, "all that was accepted");
}

constexpr std::array cases{
	Case{"bad options and addresses are refused", bad_arguments},
	Case{"a socket on TCP has no Fast Open or control messages", fallback_keeps_its_limits},
	Case{"SO_RCVBUF clamps the window of the TCP inside", fallback_clamps_its_window},
	Case{"settings reach the peer, and PSNs wrap", settings_reach_the_peer},
	Case{"MRC_SO_REUSEPORT is SO_REUSEPORT", reuse_port_by_our_name},
	Case{"buffers grow unless they are set", buffers_grow},
	Case{"tiny packets are coalesced", tiny_packets},
	Case{"stalled readers share a bounded memory", memory_limit},
	Case{"received data are charged to the cgroup that accepts", cgroup_is_charged},
	Case{"keepalive finds a dead peer", keepalive},
	Case{"a writer without credit finds a dead peer", no_credit},
	Case{"a socket closed during an outage delivers after it", close_during_outage},
};

} // namespace

std::span<const Case> own_cases()
{
	return cases;
}

} // namespace mrc::contract
