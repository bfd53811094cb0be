/* Claims to be the V8 of Node 23, and has nothing else of it. */
#include <time.h>

int major __asm__("_ZN2v88internal7Version6major_E") = 12;
int minor __asm__("_ZN2v88internal7Version6minor_E") = 9;

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 10)
		continue;
	return 0;
}
