#include "tools/views/web/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

/* As sock_diag(7) has them. A reply's attributes are cut off. */
typedef struct {
	struct nlmsghdr header;
	struct inet_diag_req_v2 body;
} SocketQuestion;

typedef struct {
	struct nlmsghdr header;
	struct inet_diag_msg body;
} SocketReply;

static bool ask_kernel(const SocketQuestion *question, SocketReply *reply)
{
	int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	if (kernel < 0)
		return false;
	bool answered = send(kernel, question, sizeof *question, 0) == sizeof *question &&
			recv(kernel, reply, sizeof *reply, MSG_DONTWAIT) == sizeof *reply;
	close(kernel);
	return answered && reply->header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

bool peer_find_owner(int connection, uid_t *owner)
{
	struct sockaddr_in ours = { 0 }, theirs = { 0 };
	socklen_t size = sizeof ours;
	if (getsockname(connection, &ours, &size) != 0 ||
	    getpeername(connection, &theirs, &size) != 0)
		return false;
	SocketQuestion question = {
		{ sizeof question, SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
		{ AF_INET, IPPROTO_TCP,
		  .id = { theirs.sin_port,
			  ours.sin_port,
			  { theirs.sin_addr.s_addr },
			  { ours.sin_addr.s_addr },
			  if_nametoindex("lo"),
			  { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
	};
	SocketReply reply;
	/* A socket that is closing may be said to be root's. */
	if (!ask_kernel(&question, &reply) || reply.body.idiag_state != TCP_ESTABLISHED)
		return false;
	*owner = reply.body.idiag_uid;
	return true;
}

bool peer_has_left(int connection)
{
	return poll(&(struct pollfd){ connection, POLLRDHUP, 0 }, 1, 0) > 0;
}
