#include "tools/views/top/trail.h"

#include "tools/cli/fit.h"

static void step_free(gpointer data)
{
	TrailStep *step = data;
	subject_clear(&step->view.subject);
	g_string_free(step->view.filter, true);
	g_clear_pointer(&step->sheet, sheet_free);
	g_free(step);
}

static Need enter(Trail *trail, ViewKind kind, const Subject *subject)
{
	TrailStep *step = g_new0(TrailStep, 1);
	step->view = (TopView){ .kind = kind,
				.subject = subject_copy(subject),
				.filter = g_string_new("") };
	g_ptr_array_add(trail->steps, step);
	return NEED_PROFILE;
}

Trail trail_start(void)
{
	Trail trail = { .steps = g_ptr_array_new_with_free_func(step_free) };
	enter(&trail, VIEW_FUNCTIONS, &(Subject){ 0 });
	return trail;
}

void trail_end(Trail *trail)
{
	g_ptr_array_unref(trail->steps);
}

TrailStep *trail_step(const Trail *trail)
{
	return trail->steps->pdata[trail->steps->len - 1];
}

const Subject *trail_process(const Trail *trail)
{
	for (guint i = 0; i < trail->steps->len; i++) {
		const TopView *view = &((const TrailStep *)trail->steps->pdata[i])->view;
		if (view->kind == VIEW_FUNCTIONS && view->subject.name)
			return &view->subject;
	}
	return NULL;
}

static bool lists_programs(const TopView *view)
{
	return view->kind == VIEW_PROCESSES || view->kind == VIEW_SERVICES;
}

static bool is_list(const TopView *view)
{
	return view->kind == VIEW_FUNCTIONS || lists_programs(view);
}

char *trail_describe(const Trail *trail)
{
	static const char *const kinds[] = { "Functions", "Processes", "Services",
					     "Callers",	  "Callees",   "Code" };
	static const char *const orders[] = { "self", "total", "name" };
	GString *text = g_string_new(NULL);
	for (guint i = 0; i < trail->steps->len; i++) {
		const TopView *view = &((const TrailStep *)trail->steps->pdata[i])->view;
		g_string_append_printf(text, "%s%s", i ? text_glyph(" › ", " > ") : "",
				       kinds[view->kind]);
		if (view->subject.name)
			g_string_append_printf(text, " of %s", view->subject.name);
		if (view->subject.pid)
			g_string_append_printf(text, " (%u)", view->subject.pid);
		if (view->filter->len)
			g_string_append_printf(text, " with '%s'", view->filter->str);
		if (is_list(view) && i + 1 == trail->steps->len)
			g_string_append_printf(text, ", by %s", orders[view->order]);
	}
	return g_string_free(text, false);
}

static const Row *row_at(const TrailStep *step, guint index)
{
	return &g_array_index(step->sheet->rows, Row, index);
}

static const Subject *subject_at(const Sheet *sheet, guint index)
{
	return &g_array_index(sheet->subjects, Subject, index);
}

static const Subject *chosen_subject(const TrailStep *step)
{
	bool has_row = step->sheet && step->chosen < step->sheet->rows->len;
	return has_row && subject_at(step->sheet, step->chosen)->name
		       ? subject_at(step->sheet, step->chosen)
		       : NULL;
}

void trail_step_scroll(TrailStep *step, guint room)
{
	guint count = step->sheet->rows->len;
	step->chosen = MAX(MIN(step->chosen + 1, count), 2) - 1;
	step->first = MIN(step->first, count > room ? count - room : 0);
	step->first = MAX(step->first, step->chosen >= room ? step->chosen - room + 1 : 0);
	step->first = CLAMP(step->first, 1, step->chosen);
}

/* Of the rows with that subject, as recursion makes several, the nearest to the cursor. */
static guint find_again(const TrailStep *step, const Sheet *sheet, const Subject *subject)
{
	guint found = 0;
	for (guint i = 1; i < sheet->rows->len; i++)
		if (subject_equal(subject_at(sheet, i), subject) &&
		    (!found || ABS((int)(i - step->chosen)) < ABS((int)(found - step->chosen))))
			found = i;
	return found ?: step->chosen;
}

void trail_step_set_sheet(TrailStep *step, Sheet *sheet, guint room)
{
	const Subject *subject = step->follows ? chosen_subject(step) : NULL;
	if (subject)
		step->chosen = find_again(step, sheet, subject);
	g_clear_pointer(&step->sheet, sheet_free);
	step->sheet = sheet;
	if (step->view.kind == VIEW_CODE && !step->follows && sheet->rows->len > 1) {
		step->chosen = 1;
		for (guint i = 1; i < sheet->rows->len; i++)
			if (row_at(step, i)->percent > row_at(step, step->chosen)->percent)
				step->chosen = i;
		step->first = step->chosen - MIN(step->chosen, room / 2);
		step->follows = true;
	}
	trail_step_scroll(step, room);
}

static guint next_sampled_row(const TrailStep *step)
{
	guint count = step->sheet->rows->len;
	for (guint distance = 1; distance < count; distance++)
		if (row_at(step, (step->chosen + distance) % count)->percent > 0)
			return (step->chosen + distance) % count;
	return step->chosen;
}

static void move(TrailStep *step, int input, guint room)
{
	if (input == INPUT_UP || input == 'k')
		step->chosen--;
	else if (input == INPUT_DOWN || input == 'j')
		step->chosen++;
	else if (input == INPUT_PAGE_UP)
		step->chosen -= MIN(step->chosen, room);
	else if (input == INPUT_PAGE_DOWN)
		step->chosen += room;
	else if (input == INPUT_HOME)
		step->chosen = 1;
	else if (input == INPUT_END)
		step->chosen = step->sheet->rows->len;
	else if (input == 'n' && step->view.kind == VIEW_CODE)
		step->chosen = next_sampled_row(step);
	else
		return;
	step->follows = step->chosen > 1 || !is_list(&step->view);
	trail_step_scroll(step, room);
}

static Need restart(TrailStep *step)
{
	step->chosen = 1;
	step->follows = false;
	return NEED_SHEET;
}

static Need type(Trail *trail, int input)
{
	GString *filter = trail_step(trail)->view.filter;
	trail->typing = input != INPUT_ENTER && input != INPUT_ESCAPE;
	if (input == INPUT_ESCAPE)
		g_string_truncate(filter, 0);
	else if (input == INPUT_BACKSPACE && filter->len)
		g_string_truncate(filter,
				  (g_utf8_find_prev_char(filter->str, filter->str + filter->len)
					   ?: filter->str) -
					  filter->str);
	else if (input >= ' ')
		g_string_append_c(filter, input);
	return restart(trail_step(trail));
}

static Need go_back(Trail *trail)
{
	TrailStep *step = trail_step(trail);
	if (step->view.filter->len) {
		g_string_truncate(step->view.filter, 0);
		return restart(step);
	}
	if (trail->steps->len == 1)
		return NEED_DRAWING;
	g_ptr_array_set_size(trail->steps, trail->steps->len - 1);
	return NEED_PROFILE;
}

static Need drill(Trail *trail, ViewKind kind)
{
	TrailStep *step = trail_step(trail);
	const Subject *subject =
		step->view.kind == VIEW_CODE ? &step->view.subject : chosen_subject(step);
	if (!subject)
		return NEED_DRAWING;
	if (lists_programs(&step->view))
		kind = VIEW_FUNCTIONS;
	if (kind == step->view.kind && subject_equal(subject, &step->view.subject))
		return NEED_DRAWING;
	step->follows = true;
	return enter(trail, kind, subject);
}

/* To that list, or from it to that of functions. */
static Need switch_lists(Trail *trail, ViewKind list)
{
	const TrailStep *first = trail->steps->pdata[0];
	ViewKind kind = first->view.kind == list ? VIEW_FUNCTIONS : list;
	g_ptr_array_set_size(trail->steps, 0);
	return enter(trail, kind, &(Subject){ 0 });
}

static Need cycle(TrailStep *step)
{
	TopView *view = &step->view;
	if (view->kind == VIEW_CODE)
		view->form = (view->form + 1) % CODE_COUNT;
	else if (lists_programs(view))
		view->order = view->order == ORDER_NAME ? ORDER_SELF : ORDER_NAME;
	else
		view->order = (view->order + 1) % ORDER_COUNT;
	return restart(step);
}

Need trail_press(Trail *trail, int input, guint room)
{
	TrailStep *step = trail_step(trail);
	if (trail->typing)
		return type(trail, input);
	switch (input) {
	case INPUT_ENTER:
	case INPUT_RIGHT:
		return drill(trail, step->view.kind == VIEW_CALLEES ? VIEW_CALLEES : VIEW_CALLERS);
	case 'c':
		return drill(trail, VIEW_CALLERS);
	case 'e':
		return drill(trail, VIEW_CALLEES);
	case 'a':
		return drill(trail, VIEW_CODE);
	case INPUT_ESCAPE:
	case INPUT_LEFT:
	case INPUT_BACKSPACE:
		return go_back(trail);
	case '\t':
		return switch_lists(trail, VIEW_PROCESSES);
	case 'v':
		return switch_lists(trail, VIEW_SERVICES);
	case 's':
		return cycle(step);
	case '/':
		trail->typing = is_list(&step->view);
		return NEED_DRAWING;
	default:
		move(step, input, room);
		return NEED_DRAWING;
	}
}
