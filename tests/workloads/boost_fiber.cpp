// Spins for a quarter of a second in a fiber of Boost.Context.
#include <boost/context/fiber.hpp>
#include <ctime>

static volatile unsigned long sink;

extern "C" __attribute__((noinline)) void spin()
{
	while (std::clock() < CLOCKS_PER_SEC / 4)
		for (int i = 0; i < 1000000; i++)
			sink = sink + i;
}

int main()
{
	using boost::context::fiber;
	fiber([](fiber &&caller) {
		spin();
		return std::move(caller);
	}).resume();
}
