/*
 * Loads a BPF program called `counts`, prints a line, and keeps running it: for a third of a
 * second, or with an argument until it is killed. It exits with 77 when BPF is refused.
 */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	LENGTH = 1000
};

int main(int argc, char **argv)
{
	(void)argv;
	static struct bpf_insn code[LENGTH] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 } };
	for (int i = 1; i < LENGTH; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 12345 };
	code[LENGTH - 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };

	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .insn_cnt = LENGTH,
				       .prog_name = "counts" };
	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "MIT";
	static char packet[64];
	static union bpf_attr run = { .test = { .data_size_in = sizeof packet, .repeat = 10000 } };
	run.test.data_in = (uintptr_t)packet;
	long program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
	if (program < 0)
		return 77;
	run.test.prog_fd = program;
	puts("loaded");
	fflush(stdout);
	while (argc > 1 || clock() < CLOCKS_PER_SEC / 3)
		syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof run);
	return 0;
}
