#include "daemon/unwind/kernel_unwinder.h"
#include "tests/unit.h"

TEST(kernels_that_the_program_could_hang_are_known)
{
	ck_assert(kernel_may_deadlock("5.19.0-50-generic", "#50-Ubuntu SMP"));
	ck_assert(kernel_may_deadlock("6.2.16", "#1 SMP"));
	ck_assert(kernel_may_deadlock("6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1"));
	ck_assert(
		!kernel_may_deadlock("6.1.0-26-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.112-1"));
	ck_assert(!kernel_may_deadlock("5.14.0-427.el9.x86_64", "#1 SMP"));
	ck_assert(!kernel_may_deadlock("6.8.0-45-generic", "#45-Ubuntu SMP"));
}
