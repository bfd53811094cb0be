// Input for the "compile" workload: template-heavy, so that the compiler runs
// for seconds with deep and varied stacks. Usage: clang++ -O2 -c compile.cpp
#include <algorithm>
#include <map>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

template <int N> struct Key {
	long value;
	bool operator<(const Key &other) const
	{
		return value < other.value;
	}
};

template <int N> long work(const std::string &text)
{
	std::map<Key<N>, std::string> ordered;
	std::vector<Key<N>> keys;
	for (char c : text)
		keys.push_back({ c * N });
	std::stable_sort(keys.begin(), keys.end());
	for (auto key : keys)
		ordered[key] += text;
	if constexpr (N > 1)
		return long(ordered.size()) + work<N - 1>(text);
	else
		return std::regex_search(text, std::regex("(a|b)+c[0-9]*"));
}

long run(const std::string &text)
{
	return work<24>(text);
}
