#include "tools/views/top/view_stack.h"

#include "tools/cli/fit.h"

static void open_view_free(gpointer data)
{
	OpenView *opened = data;
	subject_clear(&opened->view.subject);
	g_string_free(opened->view.filter, true);
	g_clear_pointer(&opened->sheet, sheet_free);
	g_free(opened);
}

static Refresh enter(ViewStack *stack, ViewKind kind, const Subject *subject)
{
	OpenView *opened = g_new0(OpenView, 1);
	opened->view = (TopView){ .kind = kind,
				  .subject = subject_copy(subject),
				  .filter = g_string_new("") };
	g_ptr_array_add(stack->views, opened);
	return REFRESH_PROFILE;
}

ViewStack view_stack_start(void)
{
	ViewStack stack = { .views = g_ptr_array_new_with_free_func(open_view_free) };
	enter(&stack, VIEW_FUNCTIONS, &(Subject){ 0 });
	return stack;
}

void view_stack_end(ViewStack *stack)
{
	g_ptr_array_unref(stack->views);
}

OpenView *view_stack_current(const ViewStack *stack)
{
	return stack->views->pdata[stack->views->len - 1];
}

const Subject *view_stack_process(const ViewStack *stack)
{
	for (guint i = 0; i < stack->views->len; i++) {
		const TopView *view = &((const OpenView *)stack->views->pdata[i])->view;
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

char *view_stack_describe(const ViewStack *stack)
{
	static const char *const kinds[] = { "Functions", "Processes", "Services",
					     "Callers",	  "Callees",   "Code" };
	static const char *const orders[] = { "self", "total", "name" };
	GString *text = g_string_new(NULL);
	for (guint i = 0; i < stack->views->len; i++) {
		const TopView *view = &((const OpenView *)stack->views->pdata[i])->view;
		g_string_append_printf(text, "%s%s", i ? text_glyph(" › ", " > ") : "",
				       kinds[view->kind]);
		if (view->subject.name)
			g_string_append_printf(text, " of %s", view->subject.name);
		if (view->subject.pid)
			g_string_append_printf(text, " (%u)", view->subject.pid);
		if (view->filter->len)
			g_string_append_printf(text, " with '%s'", view->filter->str);
		if (is_list(view) && i + 1 == stack->views->len)
			g_string_append_printf(text, ", by %s", orders[view->order]);
	}
	return g_string_free(text, false);
}

static const Row *row_at(const OpenView *current, guint index)
{
	return &g_array_index(current->sheet->rows, Row, index);
}

static const Subject *subject_at(const Sheet *sheet, guint index)
{
	return &g_array_index(sheet->subjects, Subject, index);
}

static const Subject *chosen_subject(const OpenView *current)
{
	bool has_row = current->sheet && current->chosen < current->sheet->rows->len;
	return has_row && subject_at(current->sheet, current->chosen)->name
		       ? subject_at(current->sheet, current->chosen)
		       : NULL;
}

void open_view_scroll(OpenView *current, guint room)
{
	guint count = current->sheet->rows->len;
	current->chosen = MAX(MIN(current->chosen + 1, count), 2) - 1;
	current->first = MIN(current->first, count > room ? count - room : 0);
	current->first =
		MAX(current->first, current->chosen >= room ? current->chosen - room + 1 : 0);
	current->first = CLAMP(current->first, 1, current->chosen);
}

/* Finds the subject's row in a new sheet. Recursion makes several, so the nearest one wins. */
static guint find_again(const OpenView *current, const Sheet *sheet, const Subject *subject)
{
	guint found = 0;
	for (guint i = 1; i < sheet->rows->len; i++)
		if (subject_equal(subject_at(sheet, i), subject) &&
		    (!found ||
		     ABS((int)(i - current->chosen)) < ABS((int)(found - current->chosen))))
			found = i;
	return found ?: current->chosen;
}

void open_view_set_sheet(OpenView *current, Sheet *sheet, guint room)
{
	const Subject *subject = current->follows ? chosen_subject(current) : NULL;
	if (subject)
		current->chosen = find_again(current, sheet, subject);
	g_clear_pointer(&current->sheet, sheet_free);
	current->sheet = sheet;
	if (current->view.kind == VIEW_CODE && !current->follows && sheet->rows->len > 1) {
		current->chosen = 1;
		for (guint i = 1; i < sheet->rows->len; i++)
			if (row_at(current, i)->percent > row_at(current, current->chosen)->percent)
				current->chosen = i;
		current->first = current->chosen - MIN(current->chosen, room / 2);
		current->follows = true;
	}
	open_view_scroll(current, room);
}

static guint next_sampled_row(const OpenView *current)
{
	guint count = current->sheet->rows->len;
	for (guint distance = 1; distance < count; distance++)
		if (row_at(current, (current->chosen + distance) % count)->percent > 0)
			return (current->chosen + distance) % count;
	return current->chosen;
}

static void move(OpenView *current, int input, guint room)
{
	if (input == INPUT_UP || input == 'k')
		current->chosen--;
	else if (input == INPUT_DOWN || input == 'j')
		current->chosen++;
	else if (input == INPUT_PAGE_UP)
		current->chosen -= MIN(current->chosen, room);
	else if (input == INPUT_PAGE_DOWN)
		current->chosen += room;
	else if (input == INPUT_HOME)
		current->chosen = 1;
	else if (input == INPUT_END)
		current->chosen = current->sheet->rows->len;
	else if (input == 'n' && current->view.kind == VIEW_CODE)
		current->chosen = next_sampled_row(current);
	else
		return;
	current->follows = current->chosen > 1 || !is_list(&current->view);
	open_view_scroll(current, room);
}

static Refresh restart(OpenView *current)
{
	current->chosen = 1;
	current->follows = false;
	return REFRESH_SHEET;
}

static Refresh type(ViewStack *stack, int input)
{
	GString *filter = view_stack_current(stack)->view.filter;
	stack->typing = input != INPUT_ENTER && input != INPUT_ESCAPE;
	if (input == INPUT_ESCAPE)
		g_string_truncate(filter, 0);
	else if (input == INPUT_BACKSPACE && filter->len)
		g_string_truncate(filter,
				  (g_utf8_find_prev_char(filter->str, filter->str + filter->len)
					   ?: filter->str) -
					  filter->str);
	else if (input >= ' ')
		g_string_append_c(filter, input);
	return restart(view_stack_current(stack));
}

static Refresh go_back(ViewStack *stack)
{
	OpenView *current = view_stack_current(stack);
	if (current->view.filter->len) {
		g_string_truncate(current->view.filter, 0);
		return restart(current);
	}
	if (stack->views->len == 1)
		return REFRESH_DRAWING;
	g_ptr_array_set_size(stack->views, stack->views->len - 1);
	return REFRESH_PROFILE;
}

static Refresh drill(ViewStack *stack, ViewKind kind)
{
	OpenView *current = view_stack_current(stack);
	const Subject *subject =
		current->view.kind == VIEW_CODE ? &current->view.subject : chosen_subject(current);
	if (!subject)
		return REFRESH_DRAWING;
	if (lists_programs(&current->view))
		kind = VIEW_FUNCTIONS;
	if (kind == current->view.kind && subject_equal(subject, &current->view.subject))
		return REFRESH_DRAWING;
	current->follows = true;
	return enter(stack, kind, subject);
}

/* Switches to `list` or, if that is the first view already, back to the list of functions. */
static Refresh switch_lists(ViewStack *stack, ViewKind list)
{
	const OpenView *first = stack->views->pdata[0];
	ViewKind kind = first->view.kind == list ? VIEW_FUNCTIONS : list;
	g_ptr_array_set_size(stack->views, 0);
	return enter(stack, kind, &(Subject){ 0 });
}

static Refresh cycle(OpenView *current)
{
	TopView *view = &current->view;
	if (view->kind == VIEW_CODE)
		view->form = (view->form + 1) % CODE_COUNT;
	else if (lists_programs(view))
		view->order = view->order == ORDER_NAME ? ORDER_SELF : ORDER_NAME;
	else
		view->order = (view->order + 1) % ORDER_COUNT;
	return restart(current);
}

Refresh view_stack_press(ViewStack *stack, int input, guint room)
{
	OpenView *current = view_stack_current(stack);
	if (stack->typing)
		return type(stack, input);
	switch (input) {
	case INPUT_ENTER:
	case INPUT_RIGHT:
		return drill(stack,
			     current->view.kind == VIEW_CALLEES ? VIEW_CALLEES : VIEW_CALLERS);
	case 'c':
		return drill(stack, VIEW_CALLERS);
	case 'e':
		return drill(stack, VIEW_CALLEES);
	case 'a':
		return drill(stack, VIEW_CODE);
	case INPUT_ESCAPE:
	case INPUT_LEFT:
	case INPUT_BACKSPACE:
		return go_back(stack);
	case '\t':
		return switch_lists(stack, VIEW_PROCESSES);
	case 'v':
		return switch_lists(stack, VIEW_SERVICES);
	case 's':
		return cycle(current);
	case '/':
		stack->typing = is_list(&current->view);
		return REFRESH_DRAWING;
	default:
		move(current, input, room);
		return REFRESH_DRAWING;
	}
}
