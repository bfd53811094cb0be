#include "tools/query/files/truncation.h"

#include "tools/debuginfo/hints.h"
#include "tools/profile/cut_note.h"
#include "tools/query/files/filter.h"

typedef struct {
	uint64_t samples;
	uint32_t thread; /* one of the threads whose stacks end in this image */
} Ending;

static uint32_t outermost_image(const Tables *tables, uint32_t node)
{
	while (tables->nodes[node].parent != ROOT_NODE)
		node = tables->nodes[node].parent;
	return tables->frames[tables->nodes[node].frame].image;
}

void truncation_explain(Profile *profile, Reader *reader, const Selection *selection,
			SharedDebug *debug)
{
	const Header *header = reader_header(reader);
	ReadDetail detail = READ_LEAVES | READ_STACKS | filter_read_detail(selection, header);
	const Tables *tables = reader_load(
		reader, (TimeRange){ selection->since, selection->until }, detail, NULL);
	if (!tables)
		return;
	g_autoptr(Filter) filter = filter_new(selection, header, tables, debug);
	g_autofree Ending *endings = g_new0(Ending, tables->image_count);
	CutReason reason = cut_reason_commonest(profile->cuts);
	uint32_t worst = 0;
	size_t count;
	for (const StoredRow *rows; (rows = reader_next_rows(reader, &count));) {
		for (const StoredRow *row = rows; row < rows + count; row++) {
			if (row->cut != reason || row->node == ROOT_NODE ||
			    !filter_accepts(filter, row))
				continue;
			uint32_t image = outermost_image(tables, row->node);
			endings[image] =
				(Ending){ endings[image].samples + row->count, row->thread };
			if (endings[image].samples > endings[worst].samples)
				worst = image;
		}
	}
	if (!endings[worst].samples)
		return;
	const ImageInfo *image = &tables->images[worst];
	uint32_t process = tables->threads[endings[worst].thread].process;
	g_autofree char *hint = hint_for_truncated(image, tables->processes[process].executable);
	profile->coverage.truncated_in = profile_intern(profile, path_last_part(image->path));
	profile->coverage.truncated_hint = profile_intern(profile, hint);
}
