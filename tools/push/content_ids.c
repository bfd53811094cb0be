#include "tools/push/content_ids.h"

#include <endian.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_number(uint64_t hash, uint64_t number)
{
	const uint64_t both[] = { htole64(hash), htole64(number) };
	return XXH3_64bits(both, sizeof both);
}

uint64_t hash_text(uint64_t hash, const char *text)
{
	return hash_number(hash, XXH3_64bits(text, text ? strlen(text) : 0));
}

static uint64_t image_hash(const ImageInfo *image)
{
	uint64_t hash = XXH3_64bits(image->identity.bytes, image->identity.size);
	hash = hash_text(hash_number(hash, image->kind), image->path);
	return image->holds_runtime ? hash_number(hash, true) : hash;
}

/*
 * The stored name is part of the id, because anyone can copy a build-id. Generated code may be
 * named long after it is sent, so its frames belong to their file instead. The frames of a function
 * get neighbouring ids, which makes the server sort them together and compress them well.
 */
static uint64_t frame_id(const ContentIds *ids, const Tables *tables, const StoredFrame *frame,
			 const uint64_t *images, const uint64_t *functions)
{
	uint64_t base = images[frame->image];
	if (tables->images[frame->image].kind == IMAGE_JIT)
		base = hash_number(ids->file, frame->image);
	else if (frame->function != NO_FUNCTION)
		base = functions[frame->function];
	return base + 2 * (uint64_t)frame->offset + frame->is_return;
}

void content_ids_update(ContentIds *ids, const Header *header, const Tables *tables)
{
	ids->file = hash_number(XXH3_64bits(header->uuid, UUID_SIZE), header->sequence);
	ids->frames = g_renew(uint64_t, ids->frames, tables->frame_count);
	ids->stacks = g_renew(uint64_t, ids->stacks, tables->node_count);
	g_autofree uint64_t *images = g_new(uint64_t, tables->image_count);
	for (size_t i = 0; i < tables->image_count; i++)
		images[i] = image_hash(&tables->images[i]);
	g_autofree uint64_t *functions = g_new(uint64_t, tables->function_count);
	for (size_t i = 0; i < tables->function_count; i++) {
		const Function *function = &tables->functions[i].function;
		functions[i] =
			hash_text(hash_number(images[tables->functions[i].image], function->start),
				  function->name);
		if (function->file)
			functions[i] = hash_text(functions[i], function->file);
	}
	for (size_t i = 0; i < tables->frame_count; i++)
		ids->frames[i] = frame_id(ids, tables, &tables->frames[i], images, functions);
	ids->stacks[ROOT_NODE] = 0;
	for (size_t i = ids->node_count; i < tables->node_count; i++)
		if (i != ROOT_NODE)
			ids->stacks[i] = hash_number(ids->stacks[tables->nodes[i].parent],
						     ids->frames[tables->nodes[i].frame]);
	ids->node_count = tables->node_count;
}

void content_ids_clear(ContentIds *ids)
{
	g_free(ids->frames);
	g_free(ids->stacks);
}
