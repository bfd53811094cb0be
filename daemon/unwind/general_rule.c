#include "daemon/unwind/general_rule.h"

#include "libsample/image/cursor.h"

/*
 * An encoded rule never leaves this build of tally, so a column is stored as it lies in memory, up
 * to its pointer.
 */
#define COLUMN_SIZE offsetof(Column, expression)

static void encode_column(const Column *column, GByteArray *encoded)
{
	g_byte_array_append(encoded, (const uint8_t *)column, COLUMN_SIZE);
	if (column->expression_size)
		g_byte_array_append(encoded, column->expression, column->expression_size);
}

void general_rule_encode(const UnwindEntry *entry, const FrameRow *row, GByteArray *encoded)
{
	uint8_t head[] = { entry->return_column, entry->is_signal_frame };
	g_byte_array_append(encoded, head, sizeof head);
	g_byte_array_append(encoded, (const uint8_t *)&row->changed, sizeof row->changed);
	encode_column(&row->cfa, encoded);
	for (uint32_t left = row->changed; left; left &= left - 1)
		encode_column(&row->columns[__builtin_ctz(left)], encoded);
}

static const uint8_t *decode_column(const uint8_t *encoded, Column *column)
{
	memcpy(column, encoded, COLUMN_SIZE);
	column->expression = encoded + COLUMN_SIZE;
	return column->expression + column->expression_size;
}

void general_rule_decode(const RulePage *page, const Rule *rule, GeneralRule *general)
{
	const uint8_t *encoded = (const uint8_t *)page + rule->cfa_offset;
	*general = (GeneralRule){ .return_column = encoded[0], .is_signal_frame = encoded[1] };
	FrameRow *row = &general->row;
	encoded += 2;
	memcpy(&row->changed, encoded, sizeof row->changed);
	encoded = decode_column(encoded + sizeof row->changed, &row->cfa);
	for (uint32_t left = row->changed; left; left &= left - 1)
		encoded = decode_column(encoded, &row->columns[__builtin_ctz(left)]);
}

static void skip_column(Cursor *encoded)
{
	Column column = { 0 };
	const uint8_t *bytes = cursor_bytes(encoded, COLUMN_SIZE);
	if (bytes)
		memcpy(&column, bytes, COLUMN_SIZE);
	cursor_skip(encoded, column.expression_size);
}

bool general_rule_is_sound(const RulePage *page, const Rule *rule)
{
	Cursor encoded = cursor_over(page, page->size);
	cursor_skip(&encoded, (uint32_t)rule->cfa_offset);
	cursor_skip(&encoded, 2);
	uint32_t changed = cursor_u32(&encoded);
	for (int columns = 1 + __builtin_popcount(changed); columns; columns--)
		skip_column(&encoded);
	return !encoded.failed;
}
