#include "tools/cli/amount.h"
#include "tools/oprofile/symbol_columns.h"

#include <math.h>

static void put_details(SymbolColumns *columns, const SymbolRows *rows, const SymbolRow *row)
{
	g_autofree uint64_t *running = g_new0(uint64_t, columns->class_count);
	g_autoptr(GList) details = symbol_row_details(row);
	for (const GList *link = details; link; link = link->next) {
		const SymbolRow *detail = link->data;
		const uint64_t *wholes = rows->report->global_percent ? rows->totals : row->counts;
		symbol_columns_put(columns, &(SymbolLine){ detail, detail->counts, wholes, running,
							   .indented = true });
	}
}

static double share_of(const SymbolRows *rows, const SymbolRow *row, const char *event)
{
	for (uint32_t i = 0; row && i < rows->profile->event_count; i++)
		if (g_str_equal(rows->profile->events[i].name, event))
			return percent_of(row->counts[i], rows->totals[i]);
	return 0;
}

static void find_changes(const SymbolRows *before, const SymbolRows *after, const SymbolRow *row,
			 double *changes)
{
	for (uint32_t i = 0; i < after->profile->event_count; i++) {
		const char *event = after->profile->events[i].name;
		double was = share_of(before, symbol_rows_find(before, row), event);
		double is = share_of(after, row, event);
		changes[i] = was == is	? 0
			     : was == 0 ? INFINITY
			     : is == 0	? -INFINITY
					: 100 * (is - was) / was;
	}
}

static void add_vanished(SymbolRows *after, const SymbolRows *before)
{
	for (size_t i = 0; i < before->rows->len; i++)
		if (!symbol_rows_find(after, before->rows->pdata[i]))
			symbol_rows_add_absent(after, before->rows->pdata[i]);
}

void old_report_symbols(const OldReport *report, Profile *profile, Profile *before, FILE *out)
{
	g_autoptr(SymbolRows) earlier = before ? symbol_rows_new(report, before, true) : NULL;
	g_autoptr(SymbolRows) rows = symbol_rows_new(report, profile, true);
	if (earlier)
		add_vanished(rows, earlier);
	symbol_rows_sort(rows);

	SymbolColumns columns = symbol_columns_start(rows, earlier, out);
	g_autofree uint64_t *running = g_new0(uint64_t, columns.class_count);
	g_autofree double *changes = g_new0(double, columns.class_count);
	for (size_t i = 0; i < rows->rows->len; i++) {
		const SymbolRow *row = rows->rows->pdata[i];
		const SymbolRow *was = earlier ? symbol_rows_find(earlier, row) : NULL;
		if (!symbol_rows_shows(rows, row) && !(was && symbol_rows_shows(earlier, was)))
			continue;
		if (earlier)
			find_changes(earlier, rows, row, changes);
		symbol_columns_put(&columns, &(SymbolLine){ row, row->counts, rows->totals, running,
							    .changes = changes });
		put_details(&columns, rows, row);
	}
}
