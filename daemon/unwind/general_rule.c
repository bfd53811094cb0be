#include "daemon/unwind/general_rule.h"

#include "libsample/image/cursor.h"

/* A text never leaves this build of tally, so a column is stored as it is, up to its pointer. */
#define COLUMN_SIZE offsetof(Column, expression)

static void encode_column(const Column *column, GByteArray *text)
{
	g_byte_array_append(text, (const uint8_t *)column, COLUMN_SIZE);
	if (column->expression_size)
		g_byte_array_append(text, column->expression, column->expression_size);
}

void general_rule_encode(const UnwindEntry *entry, const FrameRow *row, GByteArray *text)
{
	uint8_t head[] = { entry->return_column, entry->is_signal_frame };
	g_byte_array_append(text, head, sizeof head);
	g_byte_array_append(text, (const uint8_t *)&row->changed, sizeof row->changed);
	encode_column(&row->cfa, text);
	for (uint32_t left = row->changed; left; left &= left - 1)
		encode_column(&row->columns[__builtin_ctz(left)], text);
}

static const uint8_t *decode_column(const uint8_t *text, Column *column)
{
	memcpy(column, text, COLUMN_SIZE);
	column->expression = text + COLUMN_SIZE;
	return column->expression + column->expression_size;
}

void general_rule_decode(const RulePage *page, const Rule *rule, GeneralRule *general)
{
	const uint8_t *text = (const uint8_t *)page + rule->cfa_offset;
	*general = (GeneralRule){ .return_column = text[0], .is_signal_frame = text[1] };
	FrameRow *row = &general->row;
	text += 2;
	memcpy(&row->changed, text, sizeof row->changed);
	text = decode_column(text + sizeof row->changed, &row->cfa);
	for (uint32_t left = row->changed; left; left &= left - 1)
		text = decode_column(text, &row->columns[__builtin_ctz(left)]);
}

static void skip_column(Cursor *text)
{
	Column column = { 0 };
	const uint8_t *bytes = cursor_bytes(text, COLUMN_SIZE);
	if (bytes)
		memcpy(&column, bytes, COLUMN_SIZE);
	cursor_skip(text, column.expression_size);
}

bool general_rule_is_sound(const RulePage *page, const Rule *rule)
{
	Cursor text = cursor_over(page, page->size);
	cursor_skip(&text, (uint32_t)rule->cfa_offset);
	cursor_skip(&text, 2);
	uint32_t changed = cursor_u32(&text);
	for (int columns = 1 + __builtin_popcount(changed); columns; columns--)
		skip_column(&text);
	return !text.failed;
}
