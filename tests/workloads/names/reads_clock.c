/* Spends a fifth of a second in the vDSO. */
#include "spin.h"

int main(void)
{
	struct timespec now;
	SPIN(200) clock_gettime(CLOCK_MONOTONIC, &now);
	return 0;
}
