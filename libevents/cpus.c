#include "libevents/cpus.h"

#include "libevents/internal/failure.h"
#include "libevents/internal/scope.h"
#include "libevents/internal/text.h"

#include <ctype.h>
#include <fcntl.h>

static const char *skip_space(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

static bool take_cpu(const char **text, unsigned long *cpu)
{
	const char *digits = skip_space(*text);
	if (!isdigit((unsigned char)*digits))
		return false;
	char *end;
	*cpu = strtoul(digits, &end, 10);
	*text = skip_space(end);
	return true;
}

static bool take_range(const char **text, unsigned long *first, unsigned long *last)
{
	if (!take_cpu(text, first))
		return false;
	*last = *first;
	if (**text != '-')
		return true;
	++*text;
	return take_cpu(text, last) && *last >= *first;
}

bool tally_cpus_parse(const char *list, TallyCpus *cpus, TallyError *error)
{
	TallyCpus parsed = { 0 };
	for (const char *text = skip_space(list); *text; text = skip_space(text + (*text == ','))) {
		unsigned long first, last;
		if (!take_range(&text, &first, &last) || (*text && *text != ','))
			return fail_invalid(error, "'%s' is not a list of CPUs such as 0-3,8",
					    list);
		if (last >= TALLY_MAX_CPUS)
			return fail_invalid(error, "'%s': CPU numbers end at %d", list,
					    TALLY_MAX_CPUS - 1);
		for (unsigned long cpu = first; cpu <= last; cpu++)
			tally_cpus_add(&parsed, (int)cpu);
	}
	*cpus = parsed;
	return true;
}

bool tally_cpus_online(TallyCpus *cpus, TallyError *error)
{
	static const char path[] = "/sys/devices/system/cpu/online";
	char list[TALLY_MAX_CPUS * 3];
	if (!text_read_file(AT_FDCWD, path, list, sizeof list))
		return fail_errno(error, "cannot read %s", path);
	return tally_cpus_parse(list, cpus, error);
}

void tally_cpus_add(TallyCpus *cpus, int cpu)
{
	if (cpu >= 0 && cpu < TALLY_MAX_CPUS)
		cpus->bits[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

bool tally_cpus_has(const TallyCpus *cpus, int cpu)
{
	return cpu >= 0 && cpu < TALLY_MAX_CPUS && (cpus->bits[cpu / 64] >> cpu % 64 & 1);
}

size_t tally_cpus_count(const TallyCpus *cpus)
{
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(cpus->bits); i++)
		count += __builtin_popcountll(cpus->bits[i]);
	return count;
}

int tally_cpus_next(const TallyCpus *cpus, int after)
{
	for (long cpu = after < 0 ? 0 : after + 1L; cpu < TALLY_MAX_CPUS; cpu = (cpu | 63) + 1) {
		uint64_t above = cpus->bits[cpu / 64] >> cpu % 64;
		if (above)
			return (int)cpu + __builtin_ctzll(above);
	}
	return -1;
}

char *tally_cpus_format(const TallyCpus *cpus)
{
	char *list = NULL;
	size_t size;
	FILE *out = open_memstream(&list, &size);
	if (!out)
		return NULL;
	const char *separator = "";
	for (int cpu = -1; (cpu = tally_cpus_next(cpus, cpu)) >= 0; separator = ",") {
		int first = cpu;
		while (tally_cpus_has(cpus, cpu + 1))
			cpu++;
		fprintf(out, "%s%d", separator, first);
		if (cpu > first)
			fprintf(out, "-%d", cpu);
	}
	fclose(out);
	return list;
}
