#include "tools/views/web/question.h"

#include "tools/profile/builder.h"

GPtrArray *question_arguments(const Question *question)
{
	GPtrArray *words = g_ptr_array_new();
	g_ptr_array_extend(words, question->site->place, NULL, NULL);
	g_ptr_array_extend(words, (GPtrArray *)question->flags, NULL, NULL);
	g_ptr_array_add(words, NULL);
	return words;
}

SelectOptions *question_parse(const Question *question, const struct poptOption *table,
			      GError **error)
{
	g_autoptr(SelectOptions) options = select_options_new();
	const struct poptOption whole[] = {
		{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = (void *)table },
		select_options_row(options, FROM_ANYWHERE),
		POPT_TABLEEND,
	};
	g_autoptr(GPtrArray) words = question_arguments(question);
	poptContext context = poptGetContext(NULL, (int)words->len - 1, (const char **)words->pdata,
					     whole, POPT_CONTEXT_KEEP_FIRST);
	int status = poptGetNextOpt(context);
	if (status < -1)
		g_set_error(error, USAGE_ERROR, 0, "%s: %s",
			    poptBadOption(context, POPT_BADOPTION_NOALIAS), poptStrerror(status));
	poptFreeContext(context);
	return status == -1 && select_options_parse(options, error) ? g_steal_pointer(&options)
								    : NULL;
}

Profile *question_ask(const Question *question, QueryStore *store, const SelectOptions *options,
		      const Query *query, GError **error)
{
	Profile *profile = query_store_ask(store, query, question->on_progress, error);
	if (!profile)
		return NULL;
	select_options_label(options, profile);
	for (guint i = 0; i < profile->damage->len; i++)
		profile_add_remark(profile, "%s", (const char *)profile->damage->pdata[i]);
	return profile;
}
