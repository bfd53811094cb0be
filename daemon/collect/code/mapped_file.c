#include "daemon/collect/code/mapped_file_parts.h"
#include "daemon/collect/proc_files.h"

enum {
	/* A JIT that got the addresses of a closed library remaps them for ever. */
	MAX_REMAPPINGS = 8,
};

MappedFiles *mapped_files_new(Binaries *binaries, const HeldFiles *held)
{
	MappedFiles *files = g_new(MappedFiles, 1);
	*files = (MappedFiles){ .binaries = binaries, .held = held };
	return files;
}

void mapped_files_free(MappedFiles *files)
{
	known_files_clear(&files->known);
	g_free(files);
}

/* Owns the reference to `known` from now on. */
static MappedFile *allocate(MappedFiles *files, KnownFile *known, MapTime time)
{
	MappedFile *file = g_new(MappedFile, 1);
	*file = (MappedFile){ .files = files, .known = known, .time = time, .references = 1 };
	return file;
}

MappedFile *mapped_file_new(MappedFiles *files, const MapRecord *map, MapTime time)
{
	/* A 32-bit process has another vDSO than ours. */
	bool small_vdso = strcmp(map->file.path, "[vdso]") == 0 && map->end <= UINT32_MAX;
	g_autofree char *path = g_strdup(small_vdso ? "[vdso32]" : map->file.path);
	proc_path_trim(path);
	FileName name = map->file;
	name.path = path;
	return allocate(files, known_files_find(&files->known, &name), time);
}

MappedFile *mapped_file_new_beside(MappedFiles *files, const MapRecord *beside, uint64_t time)
{
	MappedFile *file = mapped_file_new(files, beside, (MapTime){ time, UINT64_MAX });
	file->copy = g_new(CodeCopy, 1);
	*file->copy =
		(CodeCopy){ .start = beside->start, .end = beside->end, .offset = beside->offset };
	return file;
}

MappedFile *mapped_file_new_over(const Mapping *earlier, uint64_t time)
{
	const MappedFile *before = earlier->file;
	if (!before || !before->known->name.inode || mapped_file_is_generated(before))
		return NULL;
	CodeCopy copy = before->copy ? *before->copy
				     : (CodeCopy){ earlier->start, earlier->end,
						   .offset = earlier->offset };
	copy.remappings = before->binary ? 0 : copy.remappings + 1;
	if (copy.remappings > MAX_REMAPPINGS)
		return NULL;
	MappedFile *file = allocate(before->files, known_file_ref(before->known),
				    (MapTime){ time, UINT64_MAX });
	file->copy = g_memdup2(&copy, sizeof copy);
	return file;
}

MappedFile *mapped_file_new_stub_arena(MappedFiles *files)
{
	return mapped_file_new(files, &(MapRecord){ .file.path = ARENA_PATH }, (MapTime){ 0 });
}

MappedFile *mapped_file_ref(MappedFile *file)
{
	file->references++;
	return file;
}

void mapped_file_unref(MappedFile *file)
{
	if (--file->references)
		return;
	g_clear_pointer(&file->binary, binary_unref);
	known_file_unref(file->known);
	g_free(file->copy);
	g_free(file);
}

size_t mapped_file_memory(void)
{
	return sizeof(MappedFile);
}

bool mappings_look_alike(const Mapping *a, const Mapping *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       (a->file ? b->file && a->file->known == b->file->known : !b->file);
}

bool mapped_file_is_generated(const MappedFile *file)
{
	return file->state >= FILE_GENERATED;
}

bool mapped_file_holds_runtime_stubs(const MappedFile *file)
{
	return file->state == FILE_RUNTIME_STUBS;
}

uint32_t mapped_file_id(const Mapping *mapping, uint64_t *offset)
{
	const MappedFile *file = mapping->file;
	if (!mapped_file_is_open(mapping))
		return 0;
	const BinaryFacts *facts = binary_facts(file->binary);
	*offset = file->copy ? mapping->start - file->copy->base
			     : mapping->offset - facts->info->embedded_offset;
	return facts->id;
}

bool mapped_file_is_pending(const Mapping *mapping)
{
	return !mapped_file_is_open(mapping) && mapping->file->state <= FILE_OPENING;
}

const Interpreter *mapped_file_interpreter(const Mapping *mapping, uint64_t *bias)
{
	uint64_t offset;
	if (!mapped_file_id(mapping, &offset))
		return NULL;
	const BinaryFacts *facts = binary_facts(mapping->file->binary);
	for (size_t i = 0; facts->interpreter && i < facts->info->segment_count; i++) {
		const Segment *segment = &facts->info->segments[i];
		*bias = mapping->start - offset - (segment->address - segment->offset);
		if (offset < segment->offset + segment->size &&
		    segment->offset < offset + (mapping->end - mapping->start))
			return facts->interpreter;
	}
	return NULL;
}

void mapped_file_place(const Mapping *mapping, Mapper mapper, uint64_t now, Frame *frames,
		       size_t count)
{
	MappedFile *file = mapping->file;
	uint64_t offset = file->copy ? 0 : mapping->offset;
	Image *image = mapped_file_id(mapping, &offset)
			       ? binary_image(file->binary, now)
			       : known_file_nameless(file->known, file->state == FILE_FAILED
									  ? file->failure
									  : UNNAMED_FILE_SLOW);
	for (size_t i = 0; i < count; i++) {
		frames[i].image = image;
		frames[i].offset += offset - mapping->start;
	}
	if (file->binary && binary_ask(file->binary, frames, count)) {
		FileUse use = mapped_file_use(mapping, mapper);
		binary_start_loading(file->binary, &use);
	}
}

FoundCode mapped_file_code(const Mapping *mapping, Mapper mapper, uint64_t address,
			   PageNumber *page_of)
{
	const MappedFile *file = mapping->file;
	if (mapped_file_is_generated(file))
		return (FoundCode){ .kind = mapped_file_holds_runtime_stubs(file)
						    ? CODE_RUNTIME_STUBS
						    : CODE_WITHOUT_RULES };
	FoundCode code = { .kind = CODE_NOT_LOADED };
	if (!mapped_file_id(mapping, &code.file_offset))
		return file->state == FILE_FAILED
			       ? (FoundCode){ .kind = CODE_WITHOUT_RULES,
					      .cut = CUT_FILE_UNREADABLE }
			       : (FoundCode){ .kind = CODE_NOT_LOADED, .cut = CUT_FILE_SLOW };
	code.file_offset += address - mapping->start;
	uint64_t number = page_of(code.file_offset);
	code.page = binary_rules(file->binary, number, &code.cut);
	if (!code.page && !code.cut) {
		FileUse use = mapped_file_use(mapping, mapper);
		binary_start_loading(file->binary, &use);
		/* A replay has them at once. */
		code.page = binary_rules(file->binary, number, &code.cut);
	}
	code.kind = code.page ? CODE_HAS_RULES : CODE_NOT_LOADED;
	return code;
}

void mapped_file_take_hot_rules(const Mapping *mapping, RulePageVisitor *visit, void *context)
{
	binary_take_hot_rules(mapping->file->binary, visit, context);
}
