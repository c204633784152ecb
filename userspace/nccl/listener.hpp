// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Takes connections as they come, and keeps them for NCCL's accept().
//
// A queue pair's handshake times out unless the server accepts, and a rank may call accept()
// minutes after its peer has called connect(). So one thread, which runs only while the process has
// a listener, accepts for all of them. A sender then times out only if the receiver is dead.

#pragma once

#include "nccl/connection.hpp"

#include <thread>

namespace mrc::nccl {

class Listener;

class Acceptor {
public:
	Acceptor();
	Acceptor(const Acceptor &) = delete;
	Acceptor &operator=(const Acceptor &) = delete;
	~Acceptor();

	// The one that is running, or else a new one.
	[[nodiscard]] static std::shared_ptr<Acceptor> get();

	void add(int fd, Listener &listener);
	// Once this returns, the thread no longer uses the listener.
	void remove(int fd);

private:
	void run();

	Fd events_;
	Fd stop_;
	std::mutex mutex_;
	std::map<int, Listener *> listeners_;
	std::thread thread_;
};

class Listener {
public:
	// `socket` does not block.
	Listener(RdmSocket socket, const Address &address, const Domain &domain);
	Listener(const Listener &) = delete;
	Listener &operator=(const Listener &) = delete;
	~Listener();

	[[nodiscard]] Handle handle() const;
	// The next connection, or null. Throws what the thread met while accepting.
	[[nodiscard]] std::unique_ptr<Receiver> take();
	// For the thread. Returns false if it has failed.
	bool accept_one() noexcept;

private:
	RdmSocket socket_;
	const Domain &domain_;
	std::uint64_t secret_ = 0;
	std::mutex mutex_;
	std::deque<std::unique_ptr<Receiver>> accepted_;
	std::exception_ptr failure_;
	std::shared_ptr<Acceptor> acceptor_ = Acceptor::get();
};

} // namespace mrc::nccl
