// Spins for a tenth of a second in each of two methods. The test writes the list of TAGS.
#include "spin.h"
#include "tags.h"

template <class... Tags> struct Solver {
	__attribute__((noinline)) static void assemble()
	{
		SPIN(100) continue;
	}
	__attribute__((noinline)) static void iterate()
	{
		SPIN(101) continue;
	}
};

int main()
{
	Solver<TAGS>::assemble();
	Solver<TAGS>::iterate();
}
