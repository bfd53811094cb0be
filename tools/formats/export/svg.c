#include "tools/formats/export/svg.h"

#include "tools/cli/amount.h"
#include "tools/cli/fit.h"
#include "tools/cli/printable.h"
#include "tools/formats/export/flame_style.h"
#include "tools/profile/waiting.h"

/* Lengths are in tenths of a pixel: whole numbers print alike in every locale. */
enum {
	PICTURE_WIDTH = 12000,
	MARGIN = 120,
	GRAPH_WIDTH = PICTURE_WIDTH - 2 * MARGIN,
	HEADING_HEIGHT = 560,
	ROW_HEIGHT = 180,
	BOX_GAP = 10,
	NARROWEST_BOX = 3,
	LABEL_MARGIN = 40,
	LABEL_BASELINE = 125,
	CHARACTER_WIDTH = 67, /* of the 11 pixel monospaced font */
	FEWEST_CHARACTERS = 3,
	MOST_TITLE_CHARACTERS = 100,
	LEGEND_HEIGHT = 260,
	SWATCH_SIZE = 100,
};

typedef struct {
	uint64_t left;	/* the value of all that lies to its left */
	uint64_t taken; /* by its children so far */
	uint32_t depth;
} Position;

static Position *lay_out(const CallTree *tree)
{
	Position *positions = g_new0(Position, tree->count);
	for (uint32_t node = 1; node < tree->count; node++) {
		Position *parent = &positions[tree->nodes[node].parent];
		positions[node] = (Position){ parent->left + parent->taken, 0, parent->depth + 1 };
		parent->taken += tree->nodes[node].total.value;
	}
	return positions;
}

static int length_of(uint64_t value, const CallTree *tree)
{
	return MIN(percent_of(value, tree->nodes[0].total.value), 100) * GRAPH_WIDTH / 100;
}

static void write_text(FILE *out, const char *untrusted, size_t columns, Cut cut)
{
	g_autofree char *printable = text_as_printable(untrusted);
	g_autofree char *fitted = text_fit(printable, columns, cut);
	g_autofree char *escaped = g_markup_escape_text(fitted, -1);
	/* XML has no way to write U+FFFE and U+FFFF. */
	g_autoptr(GString) text = g_string_new(NULL);
	for (const char *at = escaped; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		g_string_append_unichar(
			text, character == 0xfffe || character == 0xffff ? 0xfffd : character);
	}
	fputs(text->str, out);
}

static void write_heading(FILE *out, const Profile *profile, int height)
{
	const ProfileEvent *event = &profile->events[0];
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		"viewBox=\"0 0 %d %d\" font-family=\"ui-monospace, DejaVu Sans Mono, Menlo, monospace\" "
		"font-size=\"110\" fill=\"#1c1a17\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"250\" font-size=\"160\" font-weight=\"bold\">",
		PICTURE_WIDTH / 10, height / 10, PICTURE_WIDTH, height, MARGIN);
	write_text(out, flame_title(profile), MOST_TITLE_CHARACTERS, CUT_END);

	g_autoptr(GPtrArray) facts = flame_facts(profile, 0);
	g_ptr_array_insert(
		facts, 0,
		g_strdup_printf("%s of %s in %s %s",
				amount_of(event->total.value, event->unit).text, event->name,
				amount_count(event->total.samples).text,
				g_str_equal(event->name, OFF_CPU_EVENT) ? "waits" : "samples"));
	g_ptr_array_add(facts, NULL);
	g_autofree char *line = g_strjoinv(" · ", (char **)facts->pdata);
	fprintf(out, "</text>\n<text x=\"%d\" y=\"440\" fill=\"#5d6773\">", MARGIN);
	write_text(out, line, GRAPH_WIDTH / CHARACTER_WIDTH, CUT_END);
	fputs("</text>\n", out);
}

static void write_box(FILE *out, const Flame *flame, uint32_t node, Position position)
{
	const CallTree *tree = flame->tree;
	const FlameLabel *label = flame->labels->pdata[tree->nodes[node].symbol];
	uint64_t value = tree->nodes[node].total.value;
	int x = MARGIN + length_of(position.left, tree);
	int y = HEADING_HEIGHT + ROW_HEIGHT * position.depth;
	int width = length_of(value, tree);

	fputs("<g><title>", out);
	write_text(out, label->name, 0, CUT_NEVER);
	fprintf(out,
		" (%s, %.1f%%)</title><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>",
		amount_of(value, flame->sides[0].profile->events[0].unit).text,
		percent_of(value, tree->nodes[0].total.value), x, y,
		width > 3 * BOX_GAP ? width - BOX_GAP : width, ROW_HEIGHT - BOX_GAP,
		flame_colour(label).text);
	int columns = (width - 2 * LABEL_MARGIN) / CHARACTER_WIDTH;
	if (columns >= FEWEST_CHARACTERS) {
		fprintf(out, "<text x=\"%d\" y=\"%d\"%s>", x + LABEL_MARGIN, y + LABEL_BASELINE,
			label->inlined ? " font-style=\"italic\"" : "");
		write_text(out, label->name, columns, CUT_SYMBOL);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

static void write_legend(FILE *out, int y)
{
	static const FlameLabel entries[] = {
		{ "programs", "", FLAME_USER, false },
		{ "inlined", "", FLAME_USER, true },
		{ "kernel", "", FLAME_KERNEL, false },
		{ "generated or interpreted", "", FLAME_GENERATED, false },
	};
	int x = MARGIN;
	for (const FlameLabel *entry = entries; entry < entries + G_N_ELEMENTS(entries); entry++) {
		fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>", x,
			y, SWATCH_SIZE, SWATCH_SIZE, flame_colour(entry).text);
		x += SWATCH_SIZE + LABEL_MARGIN;
		fprintf(out, "<text x=\"%d\" y=\"%d\"%s>%s</text>\n", x, y + SWATCH_SIZE - BOX_GAP,
			entry->inlined ? " font-style=\"italic\"" : "", entry->name);
		x += (int)strlen(entry->name) * CHARACTER_WIDTH + 2 * MARGIN;
	}
	fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\" fill=\"#5d6773\">%s</text>\n",
		PICTURE_WIDTH - MARGIN, y + SWATCH_SIZE - BOX_GAP,
		"Callees are below their callers, by name. Width is share.");
}

bool svg_write(Profile *profile, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_auto(FlameSide) side = flame_side_make(profile, 0, 0);
	g_autoptr(Flame) flame = NULL;
	for (double least = 100.0 * NARROWEST_BOX / GRAPH_WIDTH; !flame; least *= 2)
		flame = flame_new(&side, 1, least, CALL_TREE_MOST_NODES);
	const CallTree *tree = flame->tree;
	g_autofree Position *positions = lay_out(tree);
	g_autoptr(GArray) visible = g_array_new(false, false, sizeof(uint32_t));
	uint32_t rows = 0;
	for (uint32_t node = 0; node < tree->count; node++) {
		if (length_of(tree->nodes[node].total.value, tree) < NARROWEST_BOX)
			continue;
		g_array_append_val(visible, node);
		rows = MAX(rows, positions[node].depth + 1);
	}

	int bottom = HEADING_HEIGHT + (int)rows * ROW_HEIGHT + MARGIN;
	write_heading(out, profile, bottom + LEGEND_HEIGHT);
	for (guint i = 0; i < visible->len; i++) {
		uint32_t node = g_array_index(visible, uint32_t, i);
		write_box(out, flame, node, positions[node]);
	}
	write_legend(out, bottom);
	fputs("</svg>\n", out);
	return true;
}
