#include "tests/unit.h"
#include "tools/formats/import/perf_stream.h"

#include <zstd.h>

enum {
	RECORDS = 60
};

static void append_record(GByteArray *bytes, uint32_t type, const void *body, size_t size)
{
	PerfRecord header = { type, 0, sizeof header + size };
	g_byte_array_append(bytes, (const uint8_t *)&header, sizeof header);
	g_byte_array_append(bytes, body, size);
}

static GByteArray *random_samples(GRand *random)
{
	GByteArray *bytes = g_byte_array_new();
	g_autofree uint8_t *body = g_malloc(UINT16_MAX);
	for (size_t i = 0; i < RECORDS; i++) {
		size_t size = i % 10 ? g_rand_int_range(random, 0, 300) : UINT16_MAX - 15;
		for (size_t at = 0; at < size; at++)
			body[at] = g_rand_int_range(random, 0, 4);
		append_record(bytes, PERF_RECORD_SAMPLE, body, size);
	}
	return bytes;
}

/* In pieces of any size, as records of both of perf's kinds. */
static GByteArray *compressed(const GByteArray *plain, GRand *random)
{
	size_t size = ZSTD_compressBound(plain->len);
	g_autofree uint8_t *packed = g_malloc(size);
	size = ZSTD_compress(packed, size, plain->data, plain->len, 1);
	GByteArray *bytes = g_byte_array_new();
	for (size_t at = 0; at < size;) {
		struct {
			uint64_t size;
			uint8_t bytes[4096];
		} padded = { g_rand_int_range(random, 1, 4096), { 0 } };
		padded.size = MIN(padded.size, size - at);
		memcpy(padded.bytes, packed + at, padded.size);
		if (g_rand_boolean(random))
			append_record(bytes, PERF_TOOL_COMPRESSED, padded.bytes, padded.size);
		else
			append_record(bytes, PERF_TOOL_COMPRESSED2, &padded, sizeof padded);
		at += padded.size;
	}
	return bytes;
}

static GByteArray *read_all(GByteArray *input, GError **error)
{
	FILE *file = fmemopen(input->data, input->len, "r");
	g_autoptr(PerfStream) stream = perf_stream_new(file, PERF_STREAM_UNTIL_END);
	GByteArray *bytes = g_byte_array_new();
	for (PerfRecord *record; (record = perf_stream_next(stream, error)); g_free(record))
		g_byte_array_append(bytes, (const uint8_t *)record, record->size);
	fclose(file);
	return bytes;
}

TEST(records_may_span_compressed_pieces)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autoptr(GByteArray) plain = random_samples(random);
	g_autoptr(GByteArray) input = compressed(plain, random);
	g_autoptr(GError) error = NULL;
	g_autoptr(GByteArray) output = read_all(input, &error);
	ck_assert_no_error(error);
	ck_assert_uint_eq(output->len, plain->len);
	ck_assert(memcmp(output->data, plain->data, plain->len) == 0);
}
END_TEST

TEST(half_a_compressed_record_is_truncation)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	g_autoptr(GByteArray) plain = random_samples(random);
	g_byte_array_set_size(plain, plain->len - 1);
	g_autoptr(GByteArray) input = compressed(plain, random);
	g_autoptr(GError) error = NULL;
	g_byte_array_unref(read_all(input, &error));
	ck_assert(error && g_str_has_prefix(error->message, "truncated"));
}
END_TEST

TEST(data_that_trails_a_record_is_skipped)
{
	static const uint8_t trailer[5000];
	g_autoptr(GByteArray) input = g_byte_array_new();
	append_record(input, PERF_TOOL_TRACING_DATA, (uint32_t[]){ sizeof trailer, UINT32_MAX }, 8);
	g_byte_array_append(input, trailer, sizeof trailer);
	append_record(input, PERF_TOOL_AUXTRACE, &(uint64_t){ 8 }, 8);
	g_byte_array_append(input, trailer, 8);
	append_record(input, PERF_RECORD_SAMPLE, "12345678", 8);
	g_autoptr(GError) error = NULL;
	g_autoptr(GByteArray) output = read_all(input, &error);
	ck_assert_no_error(error);
	ck_assert_uint_eq(output->len, 16);
	ck_assert_mem_eq(output->data + 8, "12345678", 8);
}
END_TEST
