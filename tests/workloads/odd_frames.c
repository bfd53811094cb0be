/* Calls through frames of every awkward shape: realigned, of variable size, lazily bound, in the
 * vDSO, and in assembly whose CFI uses expressions and unusual registers.
 * Usage: odd_frames             once, between two SIGSTOPs, for a tracer to step through
 *        odd_frames CPU-SECONDS over and over, spending most of that in spin */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile uint64_t sink;
static int spins = 2;

__attribute__((noinline)) void spin(void)
{
	for (int i = 0; i < spins; i++)
		sink += i;
}

__attribute__((noinline)) void realigned(int size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char variable[size];
	aligned[0] = variable[0] = 1;
	spin();
	sink += aligned[0] + variable[0] + size;
}

#ifdef __x86_64__
void frame_in_rbx(void);
#define FUNCTION(name, body)                                                        \
	__asm__(".text; .globl " #name "; .type " #name ", @function; " #name ":\n" \
		".cfi_startproc\n" body "\n.cfi_endproc; .size " #name ", . - " #name)

FUNCTION(frame_in_rbx, "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16\n"
		       "mov %rsp, %rbx; .cfi_def_cfa_register rbx\n"
		       "and $-64, %rsp; call return_address_in_r12\n"
		       "mov %rbx, %rsp; .cfi_def_cfa_register rsp\n"
		       "pop %rbx; .cfi_def_cfa_offset 8; ret");

FUNCTION(return_address_in_r12, "pop %rcx; .cfi_def_cfa_offset 0; .cfi_register rip, rcx\n"
				"push %r12; .cfi_def_cfa_offset 8; .cfi_offset r12, -8\n"
				"mov %rcx, %r12; .cfi_register rip, r12\n"
				"push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16\n"
				"xor %ebx, %ebx; call frame_in_memory\n"
				"pop %rbx; .cfi_def_cfa_offset 8\n"
				"xchg %r12, (%rsp); .cfi_restore r12; .cfi_offset rip, -8\n"
				"ret");

/* As OpenSSL does it. The CFA is [rsp + 8] + 8. */
FUNCTION(frame_in_memory, "mov %rsp, %rax; .cfi_def_cfa_register rax\n"
			  "sub $32, %rsp; and $-32, %rsp; mov %rax, 8(%rsp)\n"
			  ".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n"
			  "call frame_by_arithmetic\n"
			  "mov 8(%rsp), %rsp; .cfi_def_cfa rsp, 8; ret");

/* The CFA is rsp + (r13 << 4) + 16. */
FUNCTION(frame_by_arithmetic, "push %r13; .cfi_def_cfa_offset 16; .cfi_offset r13, -16\n"
			      "mov $3, %r13d; sub $48, %rsp\n"
			      ".cfi_escape 0x0f, 7, 0x77, 16, 0x7d, 0, 0x34, 0x24, 0x22\n"
			      "mov $40, %edi; call realigned\n"
			      "add $48, %rsp; .cfi_def_cfa rsp, 16\n"
			      "pop %r13; .cfi_def_cfa_offset 8; ret");
#else
__attribute__((noinline)) void frame_in_rbx(void)
{
	realigned(40 + spins % 2);
}
#endif

static int compare(const void *a, const void *b)
{
	frame_in_rbx();
	return *(const int *)a - *(const int *)b;
}

static double run_once(void)
{
	int keys[] = { 2, 1 };
	qsort(keys, 2, sizeof keys[0], compare);
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		spins = 100000;
		for (double seconds = atof(argv[1]); run_once() < seconds;)
			continue;
		return 0;
	}
	kill(getpid(), SIGSTOP);
	run_once();
	kill(getpid(), SIGSTOP);
	return 0;
}
