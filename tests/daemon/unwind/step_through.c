/*
 * Usage: step_through PROGRAM
 * Runs it one instruction at a time between its two SIGSTOPs, following its calls and returns, and
 * checks at each that a walk gives exactly those frames. On x86-64 it does the same for a precise
 * sample of each. Prints how many instructions there were.
 */
#include "daemon/unwind/analysis/operation.h"
#include "daemon/unwind/late_registers.h"
#include "tests/daemon/unwind/running_code.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	STACK_BYTES = 32 << 10,
	LONGEST_CALL = 8
};

typedef struct {
	pid_t pid;
	RunningCode *code;
	Walk start;
	uint64_t stack[STACK_BYTES / sizeof(uint64_t)];
	size_t stack_size;
	GArray *returns; /* the true return addresses, the outermost first */
} Tracee;

static void take_sample(Tracee *tracee)
{
	struct user_regs_struct r;
	g_assert_no_errno(ptrace(PTRACE_GETREGSET, tracee->pid, NT_PRSTATUS,
				 &(struct iovec){ &r, sizeof r }));
#if HOST_IS_X86
	uint64_t values[] = { r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
			      r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 };
#else
	uint64_t values[sizeof r / sizeof(uint64_t)];
	memcpy(values, &r, sizeof r);
#endif
	UserStack unused;
	g_assert_true(walk_start(&tracee->start, &unused, HOST_MACHINE, PERF_SAMPLE_REGS_ABI_64,
				 walk_register_mask(HOST_MACHINE), values));
	struct iovec local = { tracee->stack, STACK_BYTES };
	struct iovec remote = { (void *)tracee->start.stack_start, STACK_BYTES };
	tracee->stack_size = process_vm_readv(tracee->pid, &local, 1, &remote, 1, 0);
}

static void walk_whole(Tracee *tracee, UserStack *stack)
{
	Walk walk = tracee->start;
	StackCopy copy = { .bytes = tracee->stack, .size = tracee->stack_size };
	stack->depth = 0;
	if (walk_continue(&walk, &copy, &(CodeFinder){ running_code_find, tracee->code }, stack) !=
	    WALK_WHOLE)
		g_error("truncated after %zu frames, at file offset %#" PRIx64, stack->depth,
			running_code_find(tracee->code, stack->frames[stack->depth - 1].address)
				.file_offset);
}

/* In a recursion, a jump can lead to a return address too. */
static bool has_returned(const Tracee *tracee, const Registers *before)
{
	const Registers *now = &tracee->start.registers;
	return now->pc == g_array_index(tracee->returns, uint64_t, tracee->returns->len - 1) &&
	       (HOST_IS_X86 ? now->values[X86_RSP] > before->values[X86_RSP]
			    : now->pc == before->values[ARM64_LR]);
}

static void follow_calls(Tracee *tracee, const Registers *before)
{
	GArray *returns = tracee->returns;
	const Registers *now = &tracee->start.registers;
	uint64_t link = HOST_IS_X86 ? tracee->stack[0] : now->values[ARM64_LR];
	bool has_pushed = !HOST_IS_X86 || now->values[X86_RSP] < before->values[X86_RSP];
	if (has_returned(tracee, before))
		g_array_set_size(returns, returns->len - 1);
	else if (has_pushed && link > before->pc && link <= before->pc + LONGEST_CALL &&
		 link != now->pc)
		g_array_append_val(returns, link);
}

static void check_frames(const Tracee *tracee, const UserStack *stack, uint64_t pc)
{
	const GArray *returns = tracee->returns;
	bool same = stack->depth == returns->len + 1 && stack->frames[0].address == pc;
	for (size_t i = 0; same && i < returns->len; i++)
		same = stack->frames[returns->len - i].address ==
		       g_array_index(returns, uint64_t, i);
	if (!same)
		g_error("wrong frames at file offset %#" PRIx64,
			running_code_find(tracee->code, pc).file_offset);
}

/* It has the registers of now and the pc of before. Only a return needs the kernel's chain. */
static void check_precise_sample(const Tracee *tracee, const Registers *before, bool has_chain)
{
	Walk walk = tracee->start;
	walk.registers.pc = before->pc;
	walk.is_late = true;
	uint64_t pc = tracee->start.registers.pc;
	StackCopy copy = { tracee->stack, tracee->stack_size, .chain = &pc,
			   .chain_length = has_chain };
	UserStack stack;
	WalkOutcome outcome =
		walk_continue_late(&walk, &copy, &(CodeFinder){ running_code_find, tracee->code },
				   &(CodeFinder){ running_code_find_text, tracee->code }, &stack);
	if (!has_chain && has_returned(tracee, before)) {
		g_assert_true(outcome == WALK_TRUNCATED && walk.cut == CUT_REGISTERS_LATE);
		g_assert_cmpuint(stack.depth, ==, 1);
	} else {
		check_frames(tracee, &stack, before->pc);
	}
}

static int resume(const Tracee *tracee, enum __ptrace_request how)
{
	int status;
	g_assert_no_errno(ptrace(how, tracee->pid, NULL, NULL));
	g_assert_no_errno(waitpid(tracee->pid, &status, 0));
	g_assert_true(WIFSTOPPED(status));
	return WSTOPSIG(status);
}

static pid_t start_traced(char **command)
{
	pid_t pid = fork();
	if (pid == 0) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(command[0], command);
		_exit(127);
	}
	g_assert_no_errno(waitpid(pid, NULL, 0));
	g_assert_no_errno(ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_EXITKILL));
	return pid;
}

int main(int argc, char **argv)
{
	g_assert_cmpint(argc, ==, 2);
	Tracee tracee = { .pid = start_traced(argv + 1),
			  .returns = g_array_new(false, false, sizeof(uint64_t)) };
	g_assert_cmpint(resume(&tracee, PTRACE_CONT), ==, SIGSTOP);
	tracee.code = running_code_read(tracee.pid);
	take_sample(&tracee);
	UserStack first;
	walk_whole(&tracee, &first);
	for (size_t i = first.depth - 1; i > 0; i--) {
		uint64_t address = first.frames[i].address;
		g_array_append_val(tracee.returns, address);
	}

	size_t count = 0;
	for (; resume(&tracee, PTRACE_SINGLESTEP) == SIGTRAP; count++) {
		Registers before = tracee.start.registers;
		take_sample(&tracee);
		if (HOST_IS_X86 && operation_can_decode(HOST_MACHINE))
			check_precise_sample(&tracee, &before, count % 2);
		follow_calls(&tracee, &before);
		UserStack stack;
		walk_whole(&tracee, &stack);
		check_frames(&tracee, &stack, tracee.start.registers.pc);
	}
	printf("%zu\n", count);
	g_array_unref(tracee.returns);
	running_code_free(tracee.code);
	return 0;
}
