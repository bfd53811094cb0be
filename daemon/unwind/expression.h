/* The DWARF expressions that call frame information may use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each gives false when the value is not to be had. */
typedef struct {
	bool (*read_register)(const void *context, uint64_t number, uint64_t *value);
	bool (*read_word)(const void *context, uint64_t address, uint64_t *value);
	const void *context;
} ExpressionInputs;

/*
 * `*first` is pushed before the start, unless `first` is NULL. False if the expression is
 * malformed, runs for too long, or needs an input that is not to be had.
 */
bool expression_evaluate(const uint8_t *bytes, size_t size, const ExpressionInputs *inputs,
			 const uint64_t *first, uint64_t *result);
