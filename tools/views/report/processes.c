/* The tree of processes. All that one pid ran is one node, named after the last of its programs. */
#include "tools/profile/intern_table.h"
#include "tools/views/report/heading.h"
#include "tools/views/report/key_columns.h"
#include "tools/views/report/outline.h"
#include "tools/views/report/view.h"
#include "tools/views/report/weight_columns.h"

#define PROCESS_CUTOFF ((Cutoff){ .threshold = 0.5 })
/*
 * In ns. A daemon that meets a process again after a restart has its start from /proc, which is
 * earlier than the record of its fork. No pid comes round again this soon.
 */
#define START_TIME_ERROR UINT64_C(250000000)

typedef struct {
	const char *host;
	uint64_t pid;
	uint64_t start_time;
} ProcessKey;

/* In this tree, a node's `symbol` is the index of a process in the profile. */
typedef struct {
	CallTree tree;
	const char **comms;    /* of each node's main thread */
	const char **starters; /* the program that each node ran when it started a child */
	uint32_t *copies;      /* how many more processes each node stands for */
	GArray *lines;
} ProcessTree;

static void process_tree_clear(ProcessTree *ptree)
{
	g_free(ptree->tree.nodes);
	g_free(ptree->comms);
	g_free(ptree->starters);
	g_free(ptree->copies);
	g_array_unref(ptree->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessTree, process_tree_clear)

/* `latest` has, for each host and pid, the start time that was last given. */
static ProcessKey key_of_process(InternTable *latest, const ProfileProcess *process)
{
	ProcessKey key = { process->host, process->pid, process->start_time };
	ProcessKey *known = intern_table_item(latest, intern_table_add(latest, &key));
	if (!known->start_time ||
	    MAX(known->start_time, key.start_time) - MIN(known->start_time, key.start_time) >
		    START_TIME_ERROR)
		known->start_time = key.start_time;
	return *known;
}

/* Gives an array with the node of each process, which the caller frees. */
static uint32_t *add_nodes(CallTree *tree, const Profile *profile)
{
	g_auto(InternTable) keys = intern_table_make(sizeof(ProcessKey), sizeof(ProcessKey));
	g_auto(InternTable) latest =
		intern_table_make(sizeof(ProcessKey), offsetof(ProcessKey, start_time));
	uint32_t *node_of = g_new(uint32_t, profile->process_count);
	tree->nodes = g_new(CallNode, profile->process_count + 1);
	tree->nodes[tree->count++] = (CallNode){ .parent = NO_INDEX, .first_child = NO_INDEX };
	for (uint32_t i = 0; i < profile->process_count; i++) {
		const ProfileProcess *process = &profile->processes[i];
		ProcessKey key = key_of_process(&latest, process);
		node_of[i] = 1 + intern_table_add(&keys, &key);
		CallNode *node = &tree->nodes[node_of[i]];
		if (node_of[i] == tree->count) {
			uint32_t parent = process->parent < i ? node_of[process->parent] : 0;
			*node = (CallNode){ .symbol = i,
					    .parent = parent,
					    .first_child = NO_INDEX };
			tree->count++;
		} else if (process->exec_number > profile->processes[node->symbol].exec_number) {
			node->symbol = i;
		}
	}
	return node_of;
}

static int compare_lightest_first(const void *left, const void *right, void *nodes)
{
	uint64_t a = ((const CallNode *)nodes)[*(const uint32_t *)left].total.value;
	uint64_t b = ((const CallNode *)nodes)[*(const uint32_t *)right].total.value;
	return (a > b) - (a < b);
}

static void sum_and_link(CallTree *tree)
{
	g_autofree uint32_t *order = g_new(uint32_t, tree->count);
	size_t count = 0;
	for (uint32_t i = tree->count - 1; i > 0; i--) {
		CallNode *node = &tree->nodes[i];
		weight_add(&node->total, node->self);
		weight_add(&tree->nodes[node->parent].total, node->total);
		if (node->total.value || node->total.samples)
			order[count++] = i;
	}
	g_qsort_with_data(order, (int)count, sizeof *order, compare_lightest_first, tree->nodes);
	for (size_t i = 0; i < count; i++) {
		CallNode *node = &tree->nodes[order[i]];
		node->next_sibling = tree->nodes[node->parent].first_child;
		tree->nodes[node->parent].first_child = order[i];
	}
}

/* The main thread of an interpreter is named after its script. */
static char *program_label(const ProfileProcess *process, const char *comm)
{
	const char *name = path_last_part(process->executable);
	if (process->arguments)
		return g_strdup(process->arguments);
	if (name && comm && !g_str_has_prefix(name, comm))
		return g_strdup_printf("%s (%s)", comm, name);
	return g_strdup(name ?: comm ?: "-");
}

/* A shell's last command takes over its pid, and would seem to have started the others. */
static char *process_label(const ProfileProcess *process, const char *comm, const char *starter)
{
	g_autofree char *program = program_label(process, comm);
	if (!starter || g_strcmp0(starter, process->executable) == 0)
		return g_steal_pointer(&program);
	return g_strdup_printf("%s, then %s", path_last_part(starter), program);
}

static char *node_label(const ProcessTree *ptree, const Profile *profile, uint32_t node)
{
	return process_label(&profile->processes[ptree->tree.nodes[node].symbol],
			     ptree->comms[node], ptree->starters[node]);
}

/* Children of one parent that have one label become one node, and so in turn may their children. */
static void merge_siblings(ProcessTree *ptree, const Profile *profile)
{
	CallNode *nodes = ptree->tree.nodes;
	g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree uint32_t *merged = g_new0(uint32_t, ptree->tree.count);
	for (uint32_t i = 1; i < ptree->tree.count; i++) {
		nodes[i].parent = merged[nodes[i].parent];
		g_autofree char *label = node_label(ptree, profile, i);
		g_autofree char *key = g_strdup_printf("%u %s", nodes[i].parent, label);
		/* Processes whose parent is unknown are no siblings. */
		uint32_t first =
			nodes[i].parent ? GPOINTER_TO_UINT(g_hash_table_lookup(firsts, key)) : 0;
		merged[i] = first ?: i;
		if (first) {
			ptree->copies[first]++;
			weight_add(&nodes[first].self, nodes[i].self);
			nodes[i].self = (Weight){ 0 };
		} else {
			g_hash_table_insert(firsts, g_steal_pointer(&key), GUINT_TO_POINTER(i));
		}
	}
}

static ProcessTree process_tree_find(const ReportShape *shape, const Profile *profile,
				     uint32_t event)
{
	ProcessTree ptree = { 0 };
	g_autofree uint32_t *node_of = add_nodes(&ptree.tree, profile);
	ptree.comms = g_new0(const char *, ptree.tree.count);
	for (uint32_t node = 1; node < ptree.tree.count; node++)
		ptree.comms[node] = profile->processes[ptree.tree.nodes[node].symbol].comm;
	ptree.starters = g_new0(const char *, ptree.tree.count);
	for (uint32_t i = 0; i < profile->process_count; i++) {
		uint32_t parent = profile->processes[i].parent;
		if (parent < i && node_of[parent] != node_of[i])
			ptree.starters[node_of[parent]] = profile->processes[parent].executable;
	}
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		const ProfileThread *thread = &profile->threads[row->thread];
		uint32_t node = node_of[thread->process];
		if (thread->tid == profile->processes[thread->process].pid &&
		    thread->process == ptree.tree.nodes[node].symbol)
			ptree.comms[node] = thread->comm;
		if (row->event == event)
			weight_add(&ptree.tree.nodes[node].self, row->weight);
	}
	ptree.copies = g_new0(uint32_t, ptree.tree.count);
	if (shape->format == FORMAT_TEXT)
		merge_siblings(&ptree, profile);
	sum_and_link(&ptree.tree);
	ptree.lines = outline_lines(&ptree.tree,
				    cutoff_resolve(shape->cutoff, shape->format, PROCESS_CUTOFF),
				    profile->events[event].total.value);
	return ptree;
}

static void print_tree(const ReportShape *shape, Profile *profile, uint32_t index,
		       Terminal *terminal)
{
	const ProfileEvent *event = &profile->events[index];
	g_auto(ProcessTree) ptree = process_tree_find(shape, profile, index);
	g_autoptr(TextTable) table = text_table_new();
	share_columns_add(table, profile->event_count > 1 ? event->name : "total", event);
	share_columns_add(table, "self", event);
	text_table_column(table, (TextColumn){ "pid", .right = true });
	text_table_column(table, (TextColumn){ "process", .cut = CUT_MIDDLE });
	uint64_t shown = 0;
	for (uint32_t line = 0; line < ptree.lines->len; line++) {
		uint32_t at = g_array_index(ptree.lines, OutlineLine, line).node;
		const CallNode *node = &ptree.tree.nodes[at];
		const ProfileProcess *process = &profile->processes[node->symbol];
		share_cells_add(table, node->total.value, event->total.value, event);
		share_cells_add(table, node->self.value, event->total.value, event);
		uint32_t copies = ptree.copies[at];
		g_autofree char *label = node_label(&ptree, profile, at);
		text_table_take(table, STYLE_DIM,
				key_value_text(KEY_PID, key_value_of_id(copies ? UNKNOWN_ID
									       : process->pid)));
		text_table_take(table, STYLE_PLAIN,
				copies ? g_strdup_printf("%s x%u", label, copies + 1)
				       : g_steal_pointer(&label));
		g_autofree char *prefix = outline_prefix(ptree.lines, line, false);
		text_table_prefix(table, prefix);
		shown += node->self.value;
	}
	text_table_print(table, terminal);
	if (shown < event->total.value)
		terminal_paragraph(terminal, STYLE_DIM, 0,
				   "Smaller processes are left out (--threshold 0 shows all).");
}

static void processes_print(const ReportShape *shape, Profile *profile, Terminal *terminal)
{
	for (uint32_t event = 0; event < profile->event_count; event++) {
		if (event)
			fputc('\n', terminal->out);
		print_tree(shape, profile, event, terminal);
	}
}

static bool processes_write(const ReportShape *shape, Profile *profile, FILE *out,
			    G_GNUC_UNUSED GError **error)
{
	static const char *const fields[] = { "event",	     "id",	  "parent", "depth",
					      "pid",	     "process",	  "comm",   "arguments",
					      WEIGHT_FIELDS, SELF_FIELDS, NULL };
	g_autoptr(RowWriter) writer = heading_open_rows(profile, out, shape->format, fields);
	uint64_t first_id = 0;
	for (uint32_t index = 0; index < profile->event_count; index++) {
		const ProfileEvent *event = &profile->events[index];
		g_auto(ProcessTree) ptree = process_tree_find(shape, profile, index);
		for (uint32_t i = 0; i < ptree.lines->len; i++) {
			const OutlineLine *line = &g_array_index(ptree.lines, OutlineLine, i);
			const CallNode *node = &ptree.tree.nodes[line->node];
			const ProfileProcess *process = &profile->processes[node->symbol];
			json_object *row = json_object_new_object();
			json_set_text(row, "event", event->name);
			outline_set_fields(row, line, first_id, i);
			keys_set_fields(row, &(Keys){ 1, { KEY_PID } },
					(KeyValue[]){ key_value_of_id(process->pid) });
			json_set_text(row, "process", path_last_part(process->executable));
			json_set_text(row, "comm", ptree.comms[line->node]);
			json_set_text(row, "arguments", process->arguments);
			weight_set_fields(row, node->total, event->total.value);
			weight_set_self_fields(row, node->self, event->total.value);
			row_writer_add(writer, row);
		}
		first_id += ptree.lines->len;
	}
	return true;
}

const ReportView process_tree_view = { processes_print, processes_write };
