/* Code with samples beside it, as lines that a caller lays out. All its text is untrusted. */
#pragma once

#include "tools/views/annotate/annotator.h"
#include "tools/views/annotate/disassembler.h"

typedef enum {
	LINE_FILE,	  /* the source lines below are from the file `text` */
	LINE_SOURCE,	  /* among instructions it has no weights, since they carry them */
	LINE_INSTRUCTION, /* without text where the code could not be read */
	LINE_GAP,	  /* lines without samples are left out here */
	LINE_WARNING,
} LineKind;

typedef struct {
	LineKind kind;
	const char *text;
	const Weight *weights; /* one for each event; NULL when nothing was sampled here */
	uint64_t inlined;      /* the first event's value in calls that were inlined at this line */
	uint64_t total;	       /* the first event's value in all that ran here or was called */
	const char *file;      /* NULL and 0 when unknown */
	uint32_t number;
	uint64_t address; /* this and the fields below are for instructions */
	uint32_t size;
	Flow flow;
	uint64_t target; /* of a jump within the function, else 0 */
} Line;

typedef struct {
	GArray *lines;	 /* of Line */
	Weight *weights; /* of the whole function or file, for each event */
	uint64_t total;	 /* the first event's value with callees; 0 where those are not shown */
	uint32_t event_count;
	GStringChunk *strings;
	GPtrArray *owned;
} Listing;

#define CONTEXT_ALL UINT32_MAX

/*
 * With neither view asked for, a listing is of the source if that can be read, else the assembly.
 */
typedef struct {
	bool source;
	bool assembly;
	Syntax syntax;
	uint32_t source_context; /* the lines kept on each side of one with samples */
	uint32_t assembly_context;
} ListingOptions;

/* Missing source, debug info or binaries become warnings in the listing. */
Listing *listing_of_function(Annotator *annotator, const HotFunction *function,
			     const ListingOptions *options);

/*
 * A listing for each source file that `functions` have samples in, the hottest first. Each is its
 * LINE_FILE, any warnings, and then the whole file.
 */
GPtrArray *listings_of_files(Annotator *annotator, const GPtrArray *functions);

void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

static inline const Line *listing_line(const Listing *listing, size_t index)
{
	return &g_array_index(listing->lines, Line, index);
}
