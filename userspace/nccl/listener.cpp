// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "nccl/listener.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/random.h>

#include <bit>
#include <csignal>

namespace mrc::nccl {
namespace {

void watch(const Fd &events, int fd)
{
	epoll_event event{EPOLLIN, {.fd = fd}};

	check(epoll_ctl(events.get(), EPOLL_CTL_ADD, fd, &event), "watch a listener");
}

} // namespace

Acceptor::Acceptor()
	: events_{check(epoll_create1(EPOLL_CLOEXEC), "watch the listeners")},
	  stop_{check(eventfd(0, EFD_CLOEXEC), "watch the listeners")}
{
	watch(events_, stop_.get());
	thread_ = std::thread{&Acceptor::run, this};
}

Acceptor::~Acceptor()
{
	eventfd_write(stop_.get(), 1);
	thread_.join();
}

std::shared_ptr<Acceptor> Acceptor::get()
{
	static std::mutex mutex;
	static std::weak_ptr<Acceptor> running;
	const std::lock_guard lock{mutex};
	auto acceptor = running.lock();

	if (!acceptor)
		running = acceptor = std::make_shared<Acceptor>();
	return acceptor;
}

void Acceptor::add(int fd, Listener &listener)
{
	const std::lock_guard lock{mutex_};

	watch(events_, fd);
	listeners_[fd] = &listener;
}

void Acceptor::remove(int fd)
{
	const std::lock_guard lock{mutex_};

	epoll_ctl(events_.get(), EPOLL_CTL_DEL, fd, nullptr);
	listeners_.erase(fd);
}

void Acceptor::run()
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, nullptr);
	pthread_setname_np(pthread_self(), "mrc-accept");

	for (epoll_event event{};
	     TEMP_FAILURE_RETRY(epoll_wait(events_.get(), &event, 1, -1)) > 0 &&
	     event.data.fd != stop_.get();) {
		const std::lock_guard lock{mutex_};
		const auto found = listeners_.find(event.data.fd);

		if (found != listeners_.end() && !found->second->accept_one())
			epoll_ctl(events_.get(), EPOLL_CTL_DEL, found->first, nullptr);
	}
}

Listener::Listener(RdmSocket socket, const Address &address, const Domain &domain)
	: socket_{std::move(socket)}, domain_{domain}
{
	check(getentropy(&secret_, sizeof(secret_)), "draw a random number");
	socket_.bind({address, 0});
	socket_.listen();
	acceptor_->add(socket_.fd(), *this);
}

Listener::~Listener()
{
	acceptor_->remove(socket_.fd());
}

Handle Listener::handle() const
{
	const auto local = socket_.local_endpoint();

	return {protocol_version, local.port, 0, secret_, local.address.bytes(), nullptr};
}

std::unique_ptr<Receiver> Listener::take()
{
	const std::lock_guard lock{mutex_};

	if (accepted_.empty() && failure_)
		std::rethrow_exception(failure_);
	if (accepted_.empty())
		return nullptr;

	auto receiver = std::move(accepted_.front());
	accepted_.pop_front();
	return receiver;
}

bool Listener::accept_one() noexcept
{
	const std::lock_guard lock{mutex_};

	try {
		auto request = socket_.accept();
		const auto hello = std::bit_cast<Hello>(request.peer_greeting());

		if (hello.version == protocol_version && hello.secret == secret_)
			accepted_.push_back(
				std::make_unique<Receiver>(std::move(request), domain_, hello));
	} catch (const std::system_error &error) {
		if (error.code() != std::errc::operation_would_block)
			failure_ = std::current_exception();
	} catch (const std::exception &) {
		failure_ = std::current_exception();
	}
	return !failure_;
}

} // namespace mrc::nccl
