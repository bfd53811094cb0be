/* Spins on a stack of its own making, which starts in one of the ways that libraries have.
 * Usage: fibers KIND CPU-SECONDS, where KIND is one of the names in main() */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile uint64_t sink;
static double seconds;
static _Alignas(16) uintptr_t stack[4096];
static uintptr_t *const top = stack + 4000;

NOINLINE void spin(void)
{
	while ((double)clock() / CLOCKS_PER_SEC < seconds)
		for (int i = 0; i < 1000000; i++)
			sink += i;
	_exit(0);
}

NOINLINE void fiber_entry(void)
{
	spin();
}

/* None has CFI. switch_to() goes to `code` with that return address, and `entry` in a register. */
void switch_to(void *stack_top, void (*code)(void), void (*returns_to)(void), void (*entry)(void));
void finishing_stub(void), calling_stub(void);
#define FUNCTION(name, body)                                                              \
	__asm__(".text; .p2align 4; .globl " #name "; .type " #name ", %function\n" #name \
		":\n" body "\n.size " #name ", . - " #name)
#ifdef __x86_64__
FUNCTION(switch_to, "mov %rdi, %rsp; mov %rcx, %r12; push %rdx; jmp *%rsi");
FUNCTION(finishing_stub, "xor %edi, %edi; call _exit@PLT; hlt");
FUNCTION(calling_stub, "and $-16, %rsp; call *%r12; ud2");
#else
FUNCTION(switch_to, "mov sp, x0; mov x19, x3; mov x30, x2; br x1");
FUNCTION(finishing_stub, "mov x0, 0; bl _exit; brk 0");
FUNCTION(calling_stub, "blr x19; brk 0");
#endif

NOINLINE void finishing_function(void)
{
	sink++;
}

/* Leaves the address that it would return to all over the stack, as an earlier fiber might. */
NOINLINE void soil_stack(void)
{
	for (size_t i = 0; i < sizeof stack / sizeof stack[0]; i++)
		stack[i] = (uintptr_t)__builtin_return_address(0);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	seconds = (double)clock() / CLOCKS_PER_SEC + atof(argv[2]);
	soil_stack();
	if (strcmp(argv[1], "makecontext") == 0) {
		ucontext_t context;
		getcontext(&context);
		context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
		context.uc_link = NULL;
		makecontext(&context, fiber_entry, 0);
		setcontext(&context);
	} else if (strcmp(argv[1], "zero") == 0) {
		switch_to(top, fiber_entry, NULL, NULL);
	} else if (strcmp(argv[1], "function") == 0) {
		switch_to(top, fiber_entry, finishing_function, NULL);
	} else if (strcmp(argv[1], "stub") == 0) {
		switch_to(top, fiber_entry, finishing_stub, NULL);
	} else if (strcmp(argv[1], "called") == 0) {
		switch_to(top, calling_stub, (void (*)(void))stack[0], fiber_entry);
	} else if (strcmp(argv[1], "rubbish") == 0) {
		switch_to(top, fiber_entry, (void (*)(void))0x5555, NULL);
	}
	return 2;
}
