#include "libsample/store/encode/function_ids.h"

#include "libsample/store/encode/id_map.h"

#include <xxhash.h>

enum {
	/* A chunk is in memory several times over while it is packed. */
	DUE_SIZE = 256 << 10
};

struct FunctionIds {
	IdMap by_digest;
	uint32_t next_id;
	uint32_t first_new_id;
	Columns out;
	/* The previous values in the open segment. The next are stored relative to them. */
	uint32_t last_image;
	uint64_t last_end;
};

FunctionIds *function_ids_new(void)
{
	FunctionIds *ids = g_new(FunctionIds, 1);
	*ids = (FunctionIds){ .by_digest = id_map_start(), .next_id = 1, .first_new_id = 1 };
	return ids;
}

void function_ids_free(FunctionIds *ids)
{
	id_map_clear(&ids->by_digest);
	columns_clear(&ids->out);
	g_free(ids);
}

/* Generated code may put another function where one was, so the name counts too. */
static uint64_t digest(const Function *function, uint32_t salt)
{
	const uint64_t numbers[] = { function->start, function->size, function->unnamed,
				     function->first_line };
	const char *name = function->name ?: "";
	uint64_t hash = XXH3_64bits_withSeed(numbers, sizeof numbers, salt) ^
			XXH3_64bits(name, strlen(name));
	return function->file ? XXH3_64bits_withSeed(function->file, strlen(function->file), hash)
			      : hash;
}

static void put_function(FunctionIds *ids, uint32_t image, const Function *function, bool named)
{
	Columns *out = &ids->out;
	if (image != ids->last_image)
		ids->last_end = 0;
	put_number(out, FUNCTION_KINDS, function->source << 1 | (image != ids->last_image));
	if (image != ids->last_image)
		put_number(out, FUNCTION_KINDS, image);
	put_signed(out, FUNCTION_GAPS, function->start - ids->last_end);
	put_number(out, FUNCTION_SIZES, function->size);
	put_string(out, FUNCTION_NAMES, named ? function->name : NULL, MAX_NAME_LENGTH);

	bool has_source = named && (function->file || function->first_line);
	UnnamedReason unnamed = !function->name ? function->unnamed
				: named		? UNNAMED_UNKNOWN
						: UNNAMED_OVER_LIMIT;
	put_number(out, FUNCTION_EXTRAS, unnamed << 1 | has_source);
	if (has_source) {
		put_string(out, FUNCTION_FILES, function->file, MAX_TEXT_LENGTH);
		put_number(out, FUNCTION_LINES, function->first_line);
	}
	ids->last_image = image;
	ids->last_end = function->start + function->size;
}

uint32_t function_ids_intern(FunctionIds *ids, Packer *packer, uint32_t image,
			     const Function *function)
{
	uint64_t key = digest(function, packer->salt);
	IdSlot *slot = id_map_find(&ids->by_digest, key, image);
	if (slot->id)
		return slot->id;
	uint32_t id = ids->next_id++;
	id_map_fill(&ids->by_digest, slot, (IdSlot){ key, image, id });

	/*
	 * Names are left out once the file nears the size that readers accept. Only a crafted
	 * binary has that many.
	 */
	put_function(ids, image, function, packer->unpacked_size < MAX_FILE_SIZE / 2);
	if (columns_size(&ids->out) > DUE_SIZE)
		function_ids_put(ids, packer);
	return id;
}

void function_ids_put(FunctionIds *ids, Packer *packer)
{
	if (ids->next_id == ids->first_new_id)
		return;
	put_number(&ids->out, HEADS, ids->first_new_id);
	put_number(&ids->out, HEADS, ids->next_id - ids->first_new_id);
	packer_put(packer, CHUNK_FUNCTIONS, NO_SPAN, &ids->out);
	ids->first_new_id = ids->next_id;
	ids->last_image = 0;
}
