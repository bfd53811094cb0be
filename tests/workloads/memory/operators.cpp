// Allocates known bytes by C++'s operators. It is a program, or with -shared a plugin of Python's.
#include <new>
#include <stddef.h>

#define SITE extern "C" __attribute__((noinline))

struct alignas(256) Wide {
	char bytes[2048];
};

static void *volatile sink;
static volatile size_t too_much = size_t(1) << 60;
static int handled;

// 400 MB each, all freed.
SITE void by_new()
{
	for (int i = 0; i < 200000; i++)
		delete[] static_cast<char *>(sink = new char[2000]);
}

SITE void by_aligned_new()
{
	for (int i = 0; i < 195312; i++)
		delete static_cast<Wide *>(sink = new Wide);
}

SITE void leak_by_nothrow_new()
{
	sink = new (std::nothrow) char[50000000];
}

// 0 if all went as the standard says.
SITE int run()
{
	std::set_new_handler([] {
		handled++;
		std::set_new_handler(nullptr);
	});
	try {
		sink = new char[too_much];
		return 1;
	} catch (const std::bad_alloc &) {
		sink = new (std::nothrow) char[too_much];
	}
	bool refused = !sink && handled == 1;
	by_new();
	by_aligned_new();
	leak_by_nothrow_new();
	return !refused;
}

int main()
{
	return run();
}
