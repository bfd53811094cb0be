/* A row of DWARF's call frame table, and the interpreter that makes an entry's rows. */
#pragma once

#include "daemon/unwind/machine.h"
#include "libsample/image/frame_section.h"

typedef enum {
	COLUMN_SAME,
	COLUMN_UNDEFINED,
	COLUMN_AT_OFFSET,     /* saved at the CFA + offset */
	COLUMN_OFFSET,	      /* is the CFA + offset */
	COLUMN_REGISTER,      /* is a register + offset */
	COLUMN_AT_EXPRESSION, /* saved where the expression says */
	COLUMN_EXPRESSION,
} ColumnKind;

/* How to find the value that one register had in the caller, or the CFA. */
typedef struct {
	uint8_t kind;
	uint8_t number; /* of the register; MACHINE_MAX_REGISTERS for one that no sample holds */
	uint16_t expression_size;
	int32_t offset;
	const uint8_t *expression;
} Column;

typedef struct {
	Column cfa;
	uint32_t changed; /* a bit for each column that is not COLUMN_SAME */
	uint32_t touched; /* likewise, for those that may differ from the row before */
	Column columns[MACHINE_MAX_REGISTERS];
} FrameRow;

typedef void FrameRowVisitor(void *context, uint64_t start, uint64_t end, const FrameRow *row);

/*
 * Visits the rows that start below `limit`, in order. Columns of vector and other registers are
 * left out. Where the instructions stop making sense, the last row has an undefined CFA.
 */
void frame_rows_visit(const UnwindEntry *entry, uint16_t machine, uint64_t limit,
		      FrameRowVisitor *visit, void *context);
