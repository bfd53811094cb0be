/* Any key file is taken, or refused with an error that names it. */
#include "daemon/service/config.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Settings) settings = settings_new(FOR_DAEMON);
	g_autoptr(GError) error = NULL;
	if (!config_apply(settings, "file", (const char *)data, size, &error))
		g_assert(g_str_has_prefix(error->message, "file"));
	return 0;
}
