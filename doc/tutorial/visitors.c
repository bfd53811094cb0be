/* Counts the distinct lines of a log. The tutorial finds out why it is slow. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef BUCKETS
#define BUCKETS 262144
#endif

typedef struct Visitor {
	struct Visitor *next;
	char name[];
} Visitor;

static unsigned hash(const char *name)
{
	unsigned sum = 0;
	for (; *name; name++)
		sum = sum + *name;
	return sum % BUCKETS;
}

__attribute__((noinline)) static Visitor *find(Visitor *visitor, const char *name)
{
	while (visitor && strcmp(visitor->name, name) != 0)
		visitor = visitor->next;
	return visitor;
}

static void add(Visitor **bucket, const char *name)
{
	size_t size = strlen(name) + 1;
	Visitor *visitor = malloc(sizeof *visitor + size);
	if (!visitor)
		abort();
	memcpy(visitor->name, name, size);
	visitor->next = *bucket;
	*bucket = visitor;
}

int main(int argc, char **argv)
{
	FILE *log = argc == 2 ? fopen(argv[1], "r") : NULL;
	if (!log) {
		fputs("Usage: visitors LOG\n", stderr);
		return 2;
	}
	static Visitor *buckets[BUCKETS];
	unsigned count = 0;
	for (char line[256]; fgets(line, sizeof line, log);) {
		Visitor **bucket = &buckets[hash(line)];
		if (!find(*bucket, line)) {
			add(bucket, line);
			count++;
		}
	}
	printf("%u visitors\n", count);
	return 0;
}
