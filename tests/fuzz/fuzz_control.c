/* Both ends of the control socket: any packet gets one reply, and any status can be shown. */
#include "daemon/service/server.h"
#include "libsample/control/control.h"
#include "tests/fuzz/fuzz.h"
#include "tools/control/daemon/status_view.h"

#include <stdlib.h>
#include <sys/socket.h>

static void send_request(const uint8_t *data, size_t size)
{
	int ends[2];
	g_assert(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) == 0);
	send(ends[0], data, size, 0);
	Request request;
	if (server_read_request(ends[1], &request))
		server_reply(request.client, "", NULL);
	char reply[CONTROL_MAX_REPLY + 1] = "";
	recv(ends[0], reply, CONTROL_MAX_REPLY, 0);
	g_assert(g_str_has_prefix(reply, "ok\n") || g_str_has_prefix(reply, "error\n"));
	close(ends[0]);
}

static void show_status(const char *text)
{
	g_auto(Status) status = { 0 };
	if (!status_from_text(text, &status, NULL))
		return;
	StatusView view = { .directory = "d", .daemon = &status };
	char *shown;
	size_t size;
	FILE *out = open_memstream(&shown, &size);
	status_print_text(&view, out);
	status_print_json(&view, out);
	fclose(out);
	g_assert(g_utf8_validate(shown, size, NULL) && !strchr(shown, '\033'));
	free(shown);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	send_request(data, size);
	show_status(text);
	return 0;
}
