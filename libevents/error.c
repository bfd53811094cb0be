#include "libevents/internal/failure.h"
#include "libevents/internal/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool tally_error_is_refusal(const TallyError *error)
{
	return error->kind == TALLY_ERROR_PARANOID || error->kind == TALLY_ERROR_CAPABILITY;
}

bool fail_as(TallyError *error, TallyErrorKind kind, int number, const char *format, ...)
{
	if (!error)
		return false;
	error->kind = kind;
	error->number = number;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(error->message, sizeof error->message, format, arguments);
	va_end(arguments);
	return false;
}

bool fail_errno(TallyError *error, const char *format, ...)
{
	int number = errno;
	char what[sizeof error->message];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(what, sizeof what, format, arguments);
	va_end(arguments);
	return fail_as(error, number == EMFILE ? TALLY_ERROR_DESCRIPTORS : TALLY_ERROR_SYSTEM,
		       number, "%s: %s", what, strerror(number));
}

bool fail_memory(TallyError *error)
{
	return fail_as(error, TALLY_ERROR_SYSTEM, ENOMEM, "out of memory");
}

bool fail_with(TallyError *error, const TallyError *cause)
{
	if (error)
		*error = *cause;
	return false;
}

bool fail_within(TallyError *error, const char *format, ...)
{
	if (!error)
		return false;
	TallyError cause = *error;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(error->message, sizeof error->message, format, arguments);
	va_end(arguments);
	TEXT_APPEND(error->message, "%s", cause.message);
	return false;
}
