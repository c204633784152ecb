// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* SOCK_STREAM: socket options, including the TCP options that programs commonly set. */

#include <net/tcp.h>

#include "compat/socket.h"
#include "socket/stream/sock.h"
#include "transport/inspect.h"

void mrc_stream_options_init(struct sock *sk)
{
	const struct netns_ipv4 *sysctl = &sock_net(sk)->ipv4;

	mrc_stream_sk(sk)->tcp = (struct mrc_tcp_options) {
		.keepidle = READ_ONCE(sysctl->sysctl_tcp_keepalive_time) / HZ,
		.keepintvl = READ_ONCE(sysctl->sysctl_tcp_keepalive_intvl) / HZ,
		.keepcnt = READ_ONCE(sysctl->sysctl_tcp_keepalive_probes),
	};
}

void mrc_stream_keepalive(struct sock *sk, int on)
{
	struct mrc_stream_sock *ssk = mrc_stream_sk(sk);
	unsigned long idle = clamp_t(u32, ssk->tcp.keepidle, 1, MAX_TCP_KEEPIDLE) * HZ;

	if (ssk->owned)
		mrc_stream_set_keepalive(ssk->owned, on ? idle : 0);
}

static struct mrc_qp *mrc_stream_sock_qp(struct mrc_stream_sock *ssk)
{
	return ssk->owned ? ssk->owned->qp : NULL;
}

static int mrc_stream_set_mrc(struct mrc_stream_sock *ssk, int name, u32 value)
{
	if (name == MRC_SO_MAX_WIMM && !value)
		return -EINVAL;

	return mrc_options_set(&ssk->msk.options, mrc_stream_sock_qp(ssk), name,
			       KERNEL_SOCKPTR(&value), sizeof(value));
}

static int mrc_stream_set_in_range(u32 *option, u32 value, u32 max)
{
	if (!value || value > max)
		return -EINVAL;

	*option = value;
	return 0;
}

static int mrc_stream_set_tcp(struct mrc_stream_sock *ssk, int name, u32 value)
{
	struct mrc_tcp_options *tcp = &ssk->tcp;
	struct sock *sk = &ssk->msk.sk;
	int err;

	switch (name) {
	case TCP_NODELAY:
		tcp->nodelay = value;
		break;
	case TCP_CORK:
		tcp->cork = value;
		break;
	case TCP_KEEPIDLE:
		err = mrc_stream_set_in_range(&tcp->keepidle, value, MAX_TCP_KEEPIDLE);
		mrc_stream_keepalive(sk, sock_flag(sk, SOCK_KEEPOPEN));
		return err;
	case TCP_KEEPINTVL:
		return mrc_stream_set_in_range(&tcp->keepintvl, value, MAX_TCP_KEEPINTVL);
	case TCP_KEEPCNT:
		return mrc_stream_set_in_range(&tcp->keepcnt, value, MAX_TCP_KEEPCNT);
	case TCP_USER_TIMEOUT:
		err = mrc_stream_set_mrc(ssk, MRC_SO_TIMEOUT, value ?: MRC_TIMEOUT_DEFAULT_MS);
		if (!err)
			tcp->user_timeout = value;
		return err;
	default:
		return -ENOPROTOOPT;
	}

	/* Setting TCP_NODELAY or clearing TCP_CORK sends the data that were held back. */
	if (mrc_stream_sock_stream(sk) && (name == TCP_NODELAY ? tcp->nodelay : !tcp->cork))
		mrc_stream_push(ssk->stream, false);
	return 0;
}

/* The options of level SOL_IP that say how a port is picked. */
static bool mrc_stream_is_port_option(int level, int name)
{
	return level == SOL_IP && (name == IP_BIND_ADDRESS_NO_PORT || name == IP_LOCAL_PORT_RANGE);
}

static int mrc_stream_set_port(struct mrc_binding *binding, int name, u32 value)
{
	if (name == IP_BIND_ADDRESS_NO_PORT) {
		binding->no_port = value;
		return 0;
	}

	if (upper_16_bits(value) && lower_16_bits(value) > upper_16_bits(value))
		return -EINVAL;
	binding->range = value;
	return 0;
}

static int mrc_stream_get_port(const struct mrc_binding *binding, int name, char __user *optval,
			       int __user *optlen)
{
	u32 value = name == IP_BIND_ADDRESS_NO_PORT ? binding->no_port : binding->range;

	return mrc_option_write(&value, sizeof(value), optval, optlen);
}

static int mrc_stream_set_zerocopy(struct sock *sk, u32 value)
{
	if (value > 1)
		return -EINVAL;

	sock_valbool_flag(sk, SOCK_ZEROCOPY, value);
	return 0;
}

int mrc_stream_setsockopt(struct socket *sock, int level, int name, sockptr_t optval,
			  unsigned int optlen)
{
	struct mrc_stream_sock *ssk = mrc_stream_sk(sock->sk);
	u32 value;
	int err;

	/* The core refuses SO_REUSEPORT and SO_ZEROCOPY for our family, so handle them here.
	 * Linux 6.1 never passes SOL_SOCKET options on, which is why MRC_SO_REUSEPORT
	 * exists.
	 */
	if (level == SOL_SOCKET && name != SO_REUSEPORT && name != SO_ZEROCOPY)
		return sock_setsockopt(sock, level, name, optval, optlen);
	if (level != SOL_SOCKET && level != SOL_MRC && level != SOL_TCP &&
	    !mrc_stream_is_port_option(level, name))
		return -ENOPROTOOPT;

	err = mrc_option_read(&value, optval, optlen);
	if (err)
		return err;

	lock_sock(sock->sk);
	if (level == SOL_SOCKET && name == SO_ZEROCOPY)
		err = mrc_stream_set_zerocopy(sock->sk, value);
	else if (level == SOL_SOCKET || (level == SOL_MRC && name == MRC_SO_REUSEPORT))
		sock->sk->sk_reuseport = !!value;
	else if (level == SOL_MRC)
		err = mrc_stream_set_mrc(ssk, name, value);
	else if (level == SOL_IP)
		err = mrc_stream_set_port(&ssk->msk.binding, name, value);
	else
		err = mrc_stream_set_tcp(ssk, name, value);
	release_sock(sock->sk);
	return err;
}

static void mrc_stream_tcp_info(struct sock *sk, struct tcp_info *info)
{
	struct mrc_stream *stream = mrc_stream_sock_stream(sk);
	struct mrc_qp_info now;

	memset(info, 0, sizeof(*info));
	info->tcpi_state = mrc_stream_sock_state(sk);
	if (!stream)
		return;

	mrc_inspect_qp(stream->qp, &now);
	info->tcpi_snd_mss = now.local.pmtu;
	info->tcpi_rcv_mss = now.local.pmtu;
	info->tcpi_pmtu = now.local.pmtu;
	info->tcpi_snd_cwnd = now.cwnd / max_t(u32, now.local.pmtu, 1);
	info->tcpi_rtt = div_u64(now.srtt_ns, NSEC_PER_USEC);
	info->tcpi_min_rtt = div_u64(now.base_rtt_ns, NSEC_PER_USEC);
	info->tcpi_total_retrans = now.retransmits;
	info->tcpi_bytes_sent = now.tx_bytes;

	spin_lock_bh(&stream->lock);
	if (info->tcpi_state == TCP_ESTABLISHED && stream->rx.fin)
		info->tcpi_state = TCP_CLOSE_WAIT;
	info->tcpi_bytes_acked = stream->tx.acked;
	info->tcpi_bytes_received = stream->rx.next;
	info->tcpi_notsent_bytes = stream->tx.written - stream->tx.sent;
	info->tcpi_snd_wnd = stream->tx.limit - stream->tx.acked;
	info->tcpi_rcv_space = stream->rx.window;
	spin_unlock_bh(&stream->lock);
}

static int mrc_stream_get_tcp(struct mrc_stream_sock *ssk, int name, char __user *optval,
			      int __user *optlen)
{
	static const char congestion[TCP_CA_NAME_MAX] = "nscc";
	struct tcp_info info;
	u32 value;

	switch (name) {
	case TCP_NODELAY:
		value = ssk->tcp.nodelay;
		break;
	case TCP_CORK:
		value = ssk->tcp.cork;
		break;
	case TCP_KEEPIDLE:
		value = ssk->tcp.keepidle;
		break;
	case TCP_KEEPINTVL:
		value = ssk->tcp.keepintvl;
		break;
	case TCP_KEEPCNT:
		value = ssk->tcp.keepcnt;
		break;
	case TCP_USER_TIMEOUT:
		value = ssk->tcp.user_timeout;
		break;
	case TCP_MAXSEG:
		mrc_stream_tcp_info(&ssk->msk.sk, &info);
		value = info.tcpi_snd_mss ?: TCP_MSS_DEFAULT;
		break;
	case TCP_INFO:
		mrc_stream_tcp_info(&ssk->msk.sk, &info);
		return mrc_option_write(&info, sizeof(info), optval, optlen);
	case TCP_CONGESTION:
		return mrc_option_write(congestion, sizeof(congestion), optval, optlen);
	default:
		return -ENOPROTOOPT;
	}
	return mrc_option_write(&value, sizeof(value), optval, optlen);
}

int mrc_stream_getsockopt(struct socket *sock, int level, int name, char __user *optval,
			  int __user *optlen)
{
	struct mrc_stream_sock *ssk = mrc_stream_sk(sock->sk);
	int err = -ENOPROTOOPT;

	lock_sock(sock->sk);
	if (level == SOL_MRC && name == MRC_SO_REUSEPORT)
		err = mrc_option_write(&(u32) { sock->sk->sk_reuseport }, sizeof(u32), optval,
				       optlen);
	else if (level == SOL_MRC)
		err = mrc_options_get(&ssk->msk.options, mrc_stream_sock_qp(ssk), name, optval,
				      optlen);
	else if (level == SOL_TCP)
		err = mrc_stream_get_tcp(ssk, name, optval, optlen);
	else if (mrc_stream_is_port_option(level, name))
		err = mrc_stream_get_port(&ssk->msk.binding, name, optval, optlen);
	release_sock(sock->sk);
	return err;
}
