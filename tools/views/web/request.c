#include "tools/views/web/request.h"

#include "tools/cli/command.h"
#include "tools/views/web/flags.h"

G_DEFINE_QUARK(tally_http_error, http_error)

HttpRequest http_request_make(const char *method, const char *path, const char *host, bool has_body)
{
	return (HttpRequest){ method, path, host, has_body, .flags = flags_new() };
}

void http_request_clear(HttpRequest *request)
{
	g_free(request->token);
	g_ptr_array_unref(request->flags);
	g_clear_error(&request->mistake);
}

void http_request_add_parameter(HttpRequest *request, const char *name, size_t name_size,
				const char *value, size_t value_size)
{
	GError **error = request->mistake ? NULL : &request->mistake;
	if (strlen(name) != name_size || strlen(value ?: "") != value_size)
		g_set_error(error, USAGE_ERROR, 0, "a parameter holds a NUL byte");
	else if (g_str_equal(name, "token") && !request->token)
		request->token = g_strdup(value);
	else if (*name || value)
		flags_add_parameter(request->flags, name, value, error);
}

/* Any other host name may be a web site's that points at this machine (DNS rebinding). */
static bool is_own_host(const char *host, uint16_t port)
{
	g_autofree char *by_address = g_strdup_printf("127.0.0.1:%u", port);
	g_autofree char *by_name = g_strdup_printf("localhost:%u", port);
	g_autofree char *whole = g_strconcat(host, strchr(host, ':') ? NULL : ":80", NULL);
	return g_str_equal(whole, by_address) || g_ascii_strcasecmp(whole, by_name) == 0;
}

/* Compares in constant time, so that timing does not tell where the two differ. */
static bool is_same_secret(const char *given, const char *secret)
{
	if (strlen(given) != strlen(secret))
		return false;
	volatile unsigned char difference = 0;
	for (size_t i = 0; secret[i]; i++)
		difference |= given[i] ^ secret[i];
	return !difference;
}

bool http_request_check(const HttpRequest *request, uint16_t port, const char *token,
			GError **error)
{
	if (!is_own_host(request->host ?: "", port))
		g_set_error(error, HTTP_ERROR, HTTP_FORBIDDEN,
			    "the address must be 127.0.0.1:%u or localhost:%u\n"
			    "A tunnel needs that port at both ends.",
			    port, port);
	else if (!is_same_secret(request->token ?: "", token))
		g_set_error(
			error, HTTP_ERROR, HTTP_FORBIDDEN,
			"the token is missing or wrong\n"
			"Open the address that tally view printed: each start makes a new one.");
	else if (!g_str_equal(request->method, "GET") && !g_str_equal(request->method, "HEAD"))
		g_set_error(error, HTTP_ERROR, HTTP_METHOD_NOT_ALLOWED,
			    "tally view only reads: use GET");
	else if (request->has_body)
		g_set_error(error, HTTP_ERROR, HTTP_TOO_LARGE, "a request may not have a body");
	else if (request->mistake)
		g_propagate_error(error, g_error_copy(request->mistake));
	else
		return true;
	return false;
}

HttpStatus http_status_of(const GError *error)
{
	if (error->domain == HTTP_ERROR)
		return error->code;
	return error->domain == USAGE_ERROR ? HTTP_BAD_REQUEST : HTTP_UNPROCESSABLE;
}
