/* Wraps C++'s new and delete. libstdc++'s call malloc(), but jemalloc's and tcmalloc's do not. */
#include "daemon/alloc/blocks.h"
#include "daemon/alloc/next.h"

#include <dlfcn.h>

/* X(SYMBOL, whether the second argument is an alignment, whether it throws) */
#define NEWS(X)                                            \
	X(_Znwm, false, true)                              \
	X(_Znam, false, true)                              \
	X(_ZnwmRKSt9nothrow_t, false, false)               \
	X(_ZnamRKSt9nothrow_t, false, false)               \
	X(_ZnwmSt11align_val_t, true, true)                \
	X(_ZnamSt11align_val_t, true, true)                \
	X(_ZnwmSt11align_val_tRKSt9nothrow_t, true, false) \
	X(_ZnamSt11align_val_tRKSt9nothrow_t, true, false)

#define DELETES(X)                             \
	X(_ZdlPv)                              \
	X(_ZdaPv)                              \
	X(_ZdlPvm)                             \
	X(_ZdaPvm)                             \
	X(_ZdlPvRKSt9nothrow_t)                \
	X(_ZdaPvRKSt9nothrow_t)                \
	X(_ZdlPvSt11align_val_t)               \
	X(_ZdaPvSt11align_val_t)               \
	X(_ZdlPvmSt11align_val_t)              \
	X(_ZdaPvmSt11align_val_t)              \
	X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
	X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

/* All have at most three arguments, each in a register of its own. */
typedef void *New(size_t size, size_t second, size_t third);
typedef void Delete(void *block, size_t second, size_t third);

#define DECLARE_NEW(name, aligned, throws) \
	EXPORTED New name;                 \
	static New *next##name;
#define DECLARE_DELETE(name)  \
	EXPORTED Delete name; \
	static Delete *next##name;
NEWS(DECLARE_NEW)
DELETES(DECLARE_DELETE)

static bool are_found;

/* Finds them all at once, so that a new and its delete never come from different libraries. */
__attribute__((constructor)) static void find_operators(void)
{
	if (are_found)
		return;
#define FIND(name, ...) next##name = next_optional(#name);
	NEWS(FIND)
	DELETES(FIND)
	are_found = true;
}

/* For a C program that has loaded C++ with dlopen(), whose operators RTLD_NEXT does not see. */
static void *new_by_malloc(size_t size, size_t alignment)
{
	void *block = NULL;
	if (alignment <= sizeof block)
		return malloc(size ?: 1);
	return posix_memalign(&block, alignment, size ?: 1) == 0 ? block : NULL;
}

/* When new_by_malloc() fails, only the C++ library's own new can call the new-handler and throw. */
static New *library_new(const char *name, const void *caller)
{
	Dl_info object = { 0 };
	dladdr(caller, &object);
	const char *paths[] = { "libstdc++.so.6", "libc++.so.1", object.dli_fname };
	for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
		void *library = paths[i] ? dlopen(paths[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
		New *function = library ? dlsym(library, name) : NULL;
		if (function)
			return function;
	}
	return NULL;
}

/* An exception may pass through, so nothing here needs undoing. */
#define DEFINE_NEW(name, aligned, throws)                                           \
	void *name(size_t size, size_t second, size_t third)                        \
	{                                                                           \
		find_operators();                                                   \
		New *function = next##name;                                         \
		if (__builtin_expect(!function, false)) {                           \
			void *block = new_by_malloc(size, (aligned) ? second : 0);  \
			if (block)                                                  \
				return block;                                       \
			function = library_new(#name, __builtin_return_address(0)); \
			if (!function && (throws))                                  \
				abort();                                            \
			if (!function)                                              \
				return NULL;                                        \
		}                                                                   \
		uint64_t position = sampling_position();                            \
		void *block = function(size, second, third);                        \
		bool was_counted = sampling_position() != position;                 \
		return was_counted ? block : blocks_allocated(block, size);         \
	}
NEWS(DEFINE_NEW)

#define DEFINE_DELETE(name)                                 \
	void name(void *block, size_t second, size_t third) \
	{                                                   \
		find_operators();                           \
		blocks_freeing(block);                      \
		if (next##name)                             \
			next##name(block, second, third);   \
		else                                        \
			free(block);                        \
	}
DELETES(DEFINE_DELETE)
