#include "daemon/collect/memory/residents.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/proc_files.h"

#include <unistd.h>

enum {
	/*
	 * A process is read whenever it has touched NOTABLE_TOUCHES bytes, at each of the
	 * BUSY_TICKS ticks after a touch, and seldom after that.
	 */
	NOTABLE_TOUCHES = 4 << 20,
	BUSY_TICKS = 5,
	TICKS_PER_IDLE_READING = 30,
};

#define UNREAD UINT64_MAX

/* One process. It is reference counted, since a reading may outlive it. */
typedef struct {
	uint32_t pid;
	Thread *thread;	     /* the last to touch a page; NULL before that and once it has ended */
	uint64_t bytes;	     /* or UNREAD */
	uint64_t touched;    /* since the last reading */
	uint64_t touched_at; /* a tick */
	bool is_due;
} Resident;

typedef struct {
	Resident *resident;
	uint32_t pid;
	uint64_t bytes, time;
} Reading;

struct Residents {
	char *procfs;
	Loader *loader;
	WriterQueue *writer_queue;
	uint32_t first_counter;
	GHashTable *by_pid;
	GArray *due; /* of Reading */
	bool is_reading;
	uint64_t ticks;
};

typedef struct {
	Residents *residents;
	char *procfs;
	GArray *readings;
} Job;

static void forget_thread(void *resident)
{
	g_clear_pointer(&((Resident *)resident)->thread, thread_unref);
}

static void drop_resident(void *resident)
{
	forget_thread(resident);
	g_rc_box_release(resident);
}

static void clear_reading(void *reading)
{
	g_rc_box_release(((Reading *)reading)->resident);
}

static GArray *new_readings(void)
{
	GArray *readings = g_array_new(FALSE, FALSE, sizeof(Reading));
	g_array_set_clear_func(readings, clear_reading);
	return readings;
}

Residents *residents_new(const char *procfs, Loader *loader, WriterQueue *writer_queue,
			 uint32_t first_counter)
{
	Residents *residents = g_new(Residents, 1);
	*residents = (Residents){ .procfs = g_strdup(procfs),
				  .loader = loader,
				  .writer_queue = writer_queue,
				  .first_counter = first_counter,
				  .by_pid = g_hash_table_new_full(NULL, NULL, NULL, drop_resident),
				  .due = new_readings() };
	return residents;
}

void residents_free(Residents *residents)
{
	g_array_unref(residents->due);
	g_hash_table_unref(residents->by_pid);
	g_free(residents->procfs);
	g_free(residents);
}

static Resident *resident_of(Residents *residents, uint32_t pid)
{
	Resident *resident = g_hash_table_lookup(residents->by_pid, GUINT_TO_POINTER(pid));
	if (!resident) {
		resident = g_rc_box_new(Resident);
		*resident = (Resident){ .pid = pid, .bytes = UNREAD };
		g_hash_table_insert(residents->by_pid, GUINT_TO_POINTER(pid), resident);
	}
	return resident;
}

static void make_due(Residents *residents, Resident *resident)
{
	resident->touched = 0;
	if (!resident->is_due)
		g_array_append_vals(
			residents->due,
			&(Reading){ g_rc_box_acquire(resident), resident->pid, UNREAD, 0 }, 1);
	resident->is_due = true;
}

static void add_row(const Residents *residents, const Resident *resident, ResidentCounter counter,
		    uint64_t bytes, uint64_t time)
{
	writer_queue_add(residents->writer_queue,
			 &(Sample){ .time = time,
				    .thread = resident->thread,
				    .cpu = UNKNOWN_ID,
				    .counter = residents->first_counter + counter,
				    .count = 1,
				    .weight = bytes });
}

void residents_exec(Residents *residents, uint32_t pid)
{
	resident_of(residents, pid)->bytes = 0;
}

void residents_attach(Residents *residents, uint32_t pid)
{
	make_due(residents, resident_of(residents, pid));
}

void residents_end(Residents *residents, uint32_t pid, uint64_t time)
{
	const Resident *resident = g_hash_table_lookup(residents->by_pid, GUINT_TO_POINTER(pid));
	if (resident && resident->thread && time)
		add_row(residents, resident, RESIDENT_EXITED,
			resident->bytes == UNREAD ? 0 : resident->bytes, time);
	g_hash_table_remove(residents->by_pid, GUINT_TO_POINTER(pid));
}

void residents_note_touch(Residents *residents, Task *task, uint64_t bytes)
{
	if (task->process->ended)
		return;
	Resident *resident = resident_of(residents, task->process->facts.pid);
	bool is_first = !resident->thread;
	forget_thread(resident);
	resident->thread = thread_ref(task_stored(task));
	resident->touched += bytes;
	resident->touched_at = residents->ticks;
	if (is_first || resident->touched >= NOTABLE_TOUCHES)
		make_due(residents, resident);
}

/* A process that is exiting has a size of 0. */
static void read_sizes(void *data)
{
	const Job *job = data;
	for (guint i = 0; i < job->readings->len; i++) {
		Reading *reading = &g_array_index(job->readings, Reading, i);
		g_autofree char *text = proc_file_read(job->procfs, reading->pid, "statm");
		char *field = text;
		uint64_t pages[3] = { 0 }; /* mapped, resident, and of those not anonymous */
		for (size_t k = 0; text && k < G_N_ELEMENTS(pages); k++)
			pages[k] = g_ascii_strtoull(field, &field, 10);
		if (pages[0] && pages[1] >= pages[2])
			reading->bytes = (pages[1] - pages[2]) * (uint64_t)getpagesize();
		reading->time = clock_now();
	}
}

static void store_changes(void *data)
{
	Job *job = data;
	for (guint i = 0; i < job->readings->len; i++) {
		const Reading *reading = &g_array_index(job->readings, Reading, i);
		Resident *resident = reading->resident;
		uint64_t before = resident->bytes, after = reading->bytes;
		if (after == UNREAD || after == before)
			continue;
		resident->bytes = after;
		if (resident->thread && before != UNREAD)
			add_row(job->residents, resident,
				after > before ? RESIDENT_ROSE : RESIDENT_FELL,
				MAX(after, before) - MIN(after, before), reading->time);
	}
	job->residents->is_reading = false;
	g_array_unref(job->readings);
	g_free(job->procfs);
	g_free(job);
}

void residents_advance(Residents *residents)
{
	static const JobKind kind = { read_sizes, store_changes };
	if (residents->is_reading || !residents->due->len)
		return;
	Job *job = g_new(Job, 1);
	*job = (Job){ residents, g_strdup(residents->procfs), residents->due };
	residents->due = new_readings();
	residents->is_reading = true;
	for (guint i = 0; i < job->readings->len; i++)
		g_array_index(job->readings, Reading, i).resident->is_due = false;
	loader_submit(residents->loader, &kind, job);
}

static void tick_resident(void *pid G_GNUC_UNUSED, void *data, void *context)
{
	Resident *resident = data;
	Residents *residents = context;
	uint64_t idle = residents->ticks - resident->touched_at;
	if (resident->thread && (idle <= BUSY_TICKS || idle % TICKS_PER_IDLE_READING == 0))
		make_due(residents, resident);
}

void residents_tick(Residents *residents)
{
	residents->ticks++;
	g_hash_table_foreach(residents->by_pid, tick_resident, residents);
	residents_advance(residents);
}
