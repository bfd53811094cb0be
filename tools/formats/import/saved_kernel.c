#include "tools/formats/import/saved_kernel.h"

#include "daemon/collect/named_image.h"
#include "libsample/image/kallsyms.h"
#include "libsample/store/error.h"
#include "tools/formats/import/import_error.h"

#include <unistd.h>

typedef struct {
	char *unread; /* the file's path until it has been read, and then NULL */
	GBytes *functions;
} Kallsyms;

static bool find_function(void *source, uint64_t offset, Function *function)
{
	Kallsyms *kallsyms = source;
	g_autofree char *path = g_steal_pointer(&kallsyms->unread);
	if (path)
		kallsyms->functions =
			kallsyms_pack(path, NULL, kallsyms_address(path, KERNEL_TEXT_START));
	return kallsyms->functions && kallsyms_find(kallsyms->functions, offset, function);
}

static void kallsyms_free(void *source)
{
	Kallsyms *kallsyms = source;
	g_free(kallsyms->unread);
	g_bytes_unref(kallsyms->functions);
	g_free(kallsyms);
}

Image *saved_kernel_image(const Identity *identity, const char *kallsyms)
{
	static const Namer namer = { find_function, kallsyms_free, NULL };
	Kallsyms *source = g_new0(Kallsyms, 1);
	source->unread = g_strdup(kallsyms);
	return named_image_new(&(ImageInfo){ IMAGE_KERNEL, "[kernel]", .identity = *identity },
			       &namer, source);
}

bool saved_kernel_check(const char *kallsyms, GError **error)
{
	if (access(kallsyms, R_OK) != 0)
		return store_fail(error, "read", kallsyms);
	return kallsyms_address(kallsyms, KERNEL_TEXT_START) ||
	       import_fail(error,
			   "%s has no address for " KERNEL_TEXT_START
			   ": it must be /proc/kallsyms as root sees it",
			   kallsyms);
}
