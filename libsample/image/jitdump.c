#include "libsample/image/jitdump.h"

#include "libsample/image/byte_source.h"
#include "libsample/image/code_history.h"
#include "libsample/image/cursor.h"
#include "libsample/image/long_name.h"

#include <stdlib.h>
#include <unistd.h>

/* 2017 in ns since the epoch; as an uptime, 47 years */
#define EARLIEST_DATE 1500000000000000000ULL

enum {
	MAGIC = 0x4a695444,
	HEADER_SIZE = 40,
	CPU_CLOCK_FLAG = 1,
	RECORD_HEAD_SIZE = 16,
	CODE_LOAD = 0,
	CODE_MOVE = 1,
	LOAD_SIZE = 56, /* up to the name */
	MOVE_SIZE = 64,
	MAX_RECORDS = 4 * CODE_HISTORY_MAX_COUNT,
};

/*
 * The high bits of a key are the number of a layer. When no code is known at the address yet, they
 * are this flag and the number of a slice of time. Slices grow with the run, so that keys stay few.
 */
enum {
	SLICE_FLAG = 1 << 14,
	SHORTEST_SLICE = 20 * 1000 * 1000,
	SLICES_PER_AGE = 8,
};

typedef struct {
	uint64_t first, last; /* of the samples in it */
} Slice;

typedef struct {
	uint64_t code_index;
	uint64_t record;
	uint64_t start; /* where it is now */
} Load;

struct Jitdump {
	ByteSource source;
	uint64_t consumed;
	uint64_t read_at; /* the time of the last look at the file */
	size_t records;
	bool has_other_clock; /* then only code that was never replaced has a name */
	CodeHistory history;
	GArray *loads; /* by index, for moves to refer to */
	GArray *slices;
	GString *name;
};

Jitdump *jitdump_new(int fd)
{
	Jitdump *dump = g_new0(Jitdump, 1);
	dump->source.fd = fd;
	dump->name = g_string_new(NULL);
	dump->loads = g_array_new(FALSE, FALSE, sizeof(Load));
	dump->slices = g_array_new(FALSE, FALSE, sizeof(Slice));
	return dump;
}

void jitdump_free(Jitdump *dump)
{
	if (!dump)
		return;
	close(dump->source.fd);
	code_history_clear(&dump->history);
	g_array_unref(dump->loads);
	g_array_unref(dump->slices);
	g_string_free(dump->name, TRUE);
	g_free(dump);
}

static bool read_header(Jitdump *dump)
{
	uint8_t bytes[HEADER_SIZE];
	Cursor cursor = cursor_over(bytes, byte_source_read(&dump->source, 0, bytes, sizeof bytes));
	uint32_t magic = cursor_u32(&cursor);
	cursor_skip(&cursor, 4); /* version */
	uint32_t size = cursor_u32(&cursor);
	cursor_skip(&cursor, 20); /* machine, padding, pid, time */
	dump->has_other_clock = cursor_u64(&cursor) & CPU_CLOCK_FLAG;
	/* Mono writes the whole header, but says that it has the size of a pointer. */
	if (!cursor.failed && magic == MAGIC)
		dump->consumed = MAX(size, HEADER_SIZE);
	return dump->consumed != 0;
}

static int compare_loads(const void *a, const void *b)
{
	const Load *left = a, *right = b;
	return (left->code_index > right->code_index) - (left->code_index < right->code_index);
}

/*
 * Updates the start of the load that was moved, and returns the position of its record, or 0. Not
 * every runtime numbers its code, so the old address must match too.
 */
static uint64_t move_load(Jitdump *dump, const Load *moved, uint64_t old_start)
{
	unsigned place;
	if (!g_array_binary_search(dump->loads, moved, compare_loads, &place))
		return 0;
	Load *load = &g_array_index(dump->loads, Load, place);
	if (load->start != old_start)
		return 0;
	load->start = moved->start;
	return load->record;
}

static void add_code(Jitdump *dump, Cursor *body, bool is_move, uint64_t time)
{
	cursor_skip(body, 16); /* pid, tid and vma */
	uint64_t old_start = is_move ? cursor_u64(body) : 0;
	Load load = { .record = dump->consumed, .start = cursor_u64(body) };
	uint64_t size = cursor_u64(body);
	load.code_index = cursor_u64(body);
	if (body->failed)
		return;
	if (is_move)
		load.record = move_load(dump, &load, old_start);
	else
		g_array_append_val(dump->loads, load);
	/*
	 * Some runtimes stamp records with the wall clock, or with 0, and set no flag in the
	 * header.
	 */
	dump->has_other_clock |= time == 0 || time > EARLIEST_DATE;
	code_history_add(&dump->history, load.start, size, time, load.record);
}

static bool read_record(Jitdump *dump)
{
	uint8_t bytes[MOVE_SIZE];
	size_t got = byte_source_read(&dump->source, dump->consumed, bytes, sizeof bytes);
	Cursor cursor = cursor_over(bytes, got);
	uint32_t type = cursor_u32(&cursor);
	uint32_t size = cursor_u32(&cursor);
	uint64_t time = cursor_u64(&cursor);
	if (cursor.failed || size < RECORD_HEAD_SIZE || size > dump->source.size - dump->consumed)
		return false;
	Cursor body = cursor_take(&cursor, MIN(size, got) - RECORD_HEAD_SIZE);
	if (type == CODE_LOAD || type == CODE_MOVE)
		add_code(dump, &body, type == CODE_MOVE, time);
	dump->consumed += size;
	dump->history.overflowed |= ++dump->records == MAX_RECORDS;
	return true;
}

void jitdump_update(Jitdump *dump)
{
	dump->read_at = (uint64_t)g_get_monotonic_time() * 1000;
	dump->source.size = MAX(lseek(dump->source.fd, 0, SEEK_END), 0);
	if (dump->consumed || read_header(dump))
		while (!dump->history.overflowed && read_record(dump))
			continue;
}

uint64_t jitdump_read_at(const Jitdump *dump)
{
	return dump->read_at;
}

static uint64_t slice_at(Jitdump *dump, uint64_t time)
{
	GArray *slices = dump->slices;
	Slice *last = slices->len ? &g_array_index(slices, Slice, slices->len - 1) : NULL;
	uint64_t age = last ? last->first - g_array_index(slices, Slice, 0).first : 0;
	if (!last || (time > last->first + MAX(SHORTEST_SLICE, age / SLICES_PER_AGE) &&
		      slices->len < SLICE_FLAG - 1)) {
		g_array_append_vals(slices, &(Slice){ time, time }, 1);
		return slices->len - 1;
	}
	/* Samples that waited for a binary come out of order, and belong to an earlier slice. */
	size_t number = slices->len - 1;
	while (number && g_array_index(slices, Slice, number).first > time)
		number--;
	Slice *slice = &g_array_index(slices, Slice, number);
	*slice = (Slice){ MIN(slice->first, time), MAX(slice->last, time) };
	return number;
}

/*
 * The layer that was current at `time`. Code can run a moment before its record is stamped, so
 * earlier times belong to the first layer.
 */
static size_t layer_at(const CodeLayers *layers, uint64_t time)
{
	size_t layer = layers->count - 1;
	while (layer && layers->pieces[layer]->time > time)
		layer--;
	return layer;
}

uint64_t jitdump_key(Jitdump *dump, uint64_t address, uint64_t time)
{
	address &= JITDUMP_ADDRESS_MASK;
	CodeLayers layers;
	if (!code_history_find(&dump->history, address, &layers))
		return address | (SLICE_FLAG | slice_at(dump, time)) << JITDUMP_ADDRESS_BITS;
	size_t layer = dump->has_other_clock ? 0 : layer_at(&layers, time);
	CodePiece *piece = layers.pieces[layer];
	if (layer + 1 == layers.count)
		piece->last_sample = MAX(piece->last_sample, time);
	return address | (uint64_t)layer << JITDUMP_ADDRESS_BITS;
}

static const CodePiece *piece_for(const Jitdump *dump, const CodeLayers *layers, size_t tag)
{
	if (dump->has_other_clock)
		return layers->count == 1 ? layers->pieces[0] : NULL;
	if (tag & SLICE_FLAG) {
		if (tag - SLICE_FLAG >= dump->slices->len)
			return NULL;
		Slice slice = g_array_index(dump->slices, Slice, tag - SLICE_FLAG);
		size_t layer = layer_at(layers, slice.first);
		return layer == layer_at(layers, slice.last) ? layers->pieces[layer] : NULL;
	}
	if (tag >= layers->count)
		return NULL;
	/*
	 * The next layer's record may have been read only after samples of its code were given this
	 * layer's key. The key then stands for both.
	 */
	const CodePiece *piece = layers->pieces[tag];
	bool is_mixed =
		tag + 1 < layers->count && layers->pieces[tag + 1]->time < piece->last_sample;
	return is_mixed ? NULL : piece;
}

bool jitdump_find(Jitdump *dump, uint64_t key, Function *function)
{
	CodeLayers layers;
	if (!code_history_find(&dump->history, key & JITDUMP_ADDRESS_MASK, &layers))
		return false;
	const CodePiece *piece = piece_for(dump, &layers, key >> JITDUMP_ADDRESS_BITS);
	if (!piece || !piece->record ||
	    !long_name_read(&dump->source, piece->record + LOAD_SIZE, '\0', dump->name))
		return false;
	*function = (Function){ .start = (key & ~JITDUMP_ADDRESS_MASK) | layers.start,
				.size = layers.end - layers.start,
				.name = dump->name->str,
				.source = NAMES_JITDUMP };
	return true;
}

bool jitdump_find_only(Jitdump *dump, uint64_t address, Function *function)
{
	CodeLayers layers;
	return code_history_find(&dump->history, address, &layers) && layers.count == 1 &&
	       jitdump_find(dump, address, function);
}

bool jitdump_is_over_limit(const Jitdump *dump)
{
	return dump->history.overflowed;
}

size_t jitdump_memory(const Jitdump *dump)
{
	return sizeof *dump + code_history_memory(&dump->history) +
	       dump->loads->len * sizeof(Load) + dump->slices->len * sizeof(Slice);
}
