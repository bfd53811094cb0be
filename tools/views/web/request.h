/* One HTTP request, and whether it may be answered. It knows no sockets. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The code of such an error is an HTTP status. */
#define HTTP_ERROR http_error_quark()
GQuark http_error_quark(void);

typedef enum {
	HTTP_OK = 200,
	HTTP_BAD_REQUEST = 400,
	HTTP_FORBIDDEN = 403,
	HTTP_NOT_FOUND = 404,
	HTTP_METHOD_NOT_ALLOWED = 405,
	HTTP_TOO_LARGE = 413,
	HTTP_UNPROCESSABLE = 422,
} HttpStatus;

/* `method`, `path` and `host` are borrowed. */
typedef struct {
	const char *method, *path;
	const char *host; /* the header, or NULL */
	bool has_body;
	char *token;
	GPtrArray *flags; /* as in flags.h */
	GError *mistake;  /* the error of the first bad parameter */
} HttpRequest;

HttpRequest http_request_make(const char *method, const char *path, const char *host,
			      bool has_body);
void http_request_clear(HttpRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpRequest, http_request_clear)

/*
 * `name` and `value` are URL-decoded, and followed by a NUL that their sizes leave out. `value` may
 * be NULL.
 */
void http_request_add_parameter(HttpRequest *request, const char *name, size_t name_size,
				const char *value, size_t value_size);

/* Checks Host and the token first, so that a request without them learns nothing else. */
bool http_request_check(const HttpRequest *request, uint16_t port, const char *token,
			GError **error);

HttpStatus http_status_of(const GError *error);
