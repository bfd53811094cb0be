/* interpreter ROUNDS: a stack machine whose hot paths no compiler can guess from the source. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
	int64_t stack[8];
	int depth;
	int64_t total;
} Machine;

typedef void Operation(Machine *machine, int64_t operand);

static void push(Machine *machine, int64_t operand)
{
	machine->stack[machine->depth++ & 7] = operand;
}

static void add(Machine *machine, int64_t operand)
{
	int64_t *top = &machine->stack[machine->depth & 7];
	*top += operand;
	if (*top > 1000000)
		*top %= 1000;
	machine->total += *top;
}

static void divide(Machine *machine, int64_t operand)
{
	machine->total /= operand + 2;
}

__attribute__((noinline)) static void interpret(Machine *machine, Operation **code, int length)
{
	for (int at = 0; at < length; at++)
		code[at](machine, at);
}

int main(int argc, char **argv)
{
	static Operation *code[1000];
	for (int at = 0; at < 1000; at++)
		code[at] = at % (argc * 100) == 0 ? divide : at % 250 == 1 ? push : add;
	Machine machine = { 0 };
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--)
		interpret(&machine, code, 1000);
	printf("%lld\n", (long long)machine.total);
	return 0;
}
