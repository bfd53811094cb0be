// Templates, lambdas and deep inlining. It counts words for a fifth of a second.
#include <algorithm>
#include <ctime>
#include <map>
#include <string>
#include <vector>

namespace text
{
template <typename Word> struct Counter {
	std::map<Word, int> counts;

	__attribute__((noinline)) int add(std::vector<Word> words)
	{
		std::sort(words.begin(), words.end(),
			  [](const Word &a, const Word &b) { return b < a; });
		for (const Word &word : words)
			counts[word]++;
		return counts.size();
	}
};
} // namespace text

int main()
{
	text::Counter<std::string> words;
	text::Counter<long> numbers;
	while (std::clock() < CLOCKS_PER_SEC / 5) {
		std::vector<std::string> batch;
		for (int i = 0; i < 1000; i++)
			batch.push_back(std::to_string(i * 7919 % 1009));
		numbers.add(std::vector<long>(1000, words.add(batch)));
	}
}
