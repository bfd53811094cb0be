#include "tools/query/crash_stack.h"

#include "tools/profile/own_code.h"

static void clear_frame(void *data)
{
	CrashFrame *frame = data;
	g_free(frame->name);
	g_free(frame->image);
	g_free(frame->file);
}

void crash_stack_free(CrashStack *stack)
{
	g_array_unref(stack->frames);
	g_free(stack);
}

/* Outermost first. */
static GPtrArray *list_calls(Profile *profile, uint32_t leaf)
{
	GPtrArray *list = g_ptr_array_new();
	for (uint32_t node = leaf; node != NO_INDEX; node = profile->nodes[node].parent) {
		size_t count;
		const Call *calls =
			profile_frame_calls(profile, profile->nodes[node].frame, &count);
		while (count-- > 0)
			g_ptr_array_insert(list, 0, (void *)&calls[count]);
	}
	return list;
}

/* A caller that is at no return address was interrupted there, so what follows is a handler. */
static size_t count_before_handler(const Profile *profile, const GPtrArray *calls)
{
	for (size_t i = 0; i + 1 < calls->len; i++) {
		const Call *call = calls->pdata[i], *next = calls->pdata[i + 1];
		if (!next->inlined && !profile->frames[call->frame].is_return &&
		    profile_frame_image(profile, call->frame)->info.kind == IMAGE_USER &&
		    !profile->frames[next->frame].is_return &&
		    profile_frame_image(profile, next->frame)->info.kind == IMAGE_USER &&
		    i + 2 < calls->len)
			return i + 1;
	}
	return calls->len;
}

/* GCC moves the calls of abort() out of a function, into a part with a name of its own. */
static char *source_name(const char *name)
{
	return g_strndup(name,
			 strlen(name) - (g_str_has_suffix(name, ".cold") ? strlen(".cold") : 0));
}

static void fill(CrashStack *stack, Profile *profile, uint32_t leaf)
{
	g_autoptr(GPtrArray) calls = list_calls(profile, leaf);
	size_t before_handler = count_before_handler(profile, calls);
	CodeRank best = RANK_LIBRARY;
	for (size_t i = 0; i < calls->len; i++) {
		const Call *call = calls->pdata[i];
		CrashFrame frame = { source_name(call->name),
				     g_strdup(profile_frame_image(profile, call->frame)->name),
				     g_strdup(call->file), call->line };
		g_array_append_val(stack->frames, frame);
		CodeRank rank = code_rank(profile, call);
		if (i < before_handler && rank >= best) {
			best = rank;
			stack->symbol = frame.name;
		}
	}
}

CrashStack *crash_stack_read(QueryStore *store, const Query *query, const LogEntry *entry,
			     const ProgressCallback *on_progress, GError **error)
{
	char *events[] = { CRASH_EVENT, NULL };
	g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_array_append_vals(pids, &entry->subject.pid, 1);
	int64_t second = entry->when.start - entry->when.start % NS_PER_SECOND;
	Query own = { .selection = { second, second + NS_PER_SECOND, .events = events, .pids = pids,
				     .no_inline = query->selection.no_inline,
				     .native = query->selection.native },
		      .detail = { DETAIL_STACKS | DETAIL_ADDRESSES,
				  .rules = query->detail.rules } };
	g_autoptr(GError) failure = NULL;
	g_autoptr(Profile) profile = query_store_ask(store, &own, on_progress, &failure);
	/* An archive may have been made without the samples of crashes. The stack is then empty. */
	if (failure && !g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_EVENT) &&
	    !g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_RANGE)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	CrashStack *stack = g_new(CrashStack, 1);
	*stack = (CrashStack){ .frames = g_array_new(FALSE, FALSE, sizeof(CrashFrame)) };
	g_array_set_clear_func(stack->frames, clear_frame);
	if (profile && profile->row_count) {
		fill(stack, profile, profile->rows[0].stack);
		stack->cut = profile->rows[0].cut;
	}
	return stack;
}
