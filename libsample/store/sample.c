#include "libsample/store/sample.h"

#include <stddef.h>

/* Like GLib's reference-counted boxes, which do not tell their count. */
typedef struct {
	gatomicrefcount references;
	max_align_t object[];
} Box;

static Box *box_of(const void *object)
{
	return (Box *)((char *)object - offsetof(Box, object));
}

static void *box_new(size_t size)
{
	Box *box = g_malloc(sizeof(Box) + size);
	g_atomic_ref_count_init(&box->references);
	return box->object;
}

static void *box_ref(void *object)
{
	if (object)
		g_atomic_ref_count_inc(&box_of(object)->references);
	return object;
}

/* True when the caller must now free it. */
static bool box_unref(void *object)
{
	return object && g_atomic_ref_count_dec(&box_of(object)->references);
}

bool reference_is_last(const void *object)
{
	return g_atomic_ref_count_compare(&box_of(object)->references, 1);
}

Image *image_new(const ImageInfo *info, void *owner, GDestroyNotify release_owner)
{
	Image *image = box_new(sizeof(*image));
	*image = (Image){ *info, owner, release_owner };
	image->info.path = g_strdup(info->path);
	return image;
}

Image *image_ref(Image *image)
{
	return box_ref(image);
}

void image_unref(Image *image)
{
	if (!box_unref(image))
		return;
	if (image->release_owner)
		image->release_owner(image->owner);
	g_free((char *)image->info.path);
	g_free(box_of(image));
}

Process *process_new(const Process *facts)
{
	Process *process = box_new(sizeof(*process));
	*process = *facts;
	process->parent = process_ref(facts->parent);
	process->executable = g_strdup(facts->executable);
	process->arguments = g_strdup(facts->arguments);
	process->comm = g_strdup(facts->comm);
	return process;
}

Process *process_ref(Process *process)
{
	return box_ref(process);
}

void process_unref(Process *process)
{
	/* A loop, as a chain of ancestors can be longer than the stack allows. */
	while (box_unref(process)) {
		Process *parent = process->parent;
		g_free((char *)process->executable);
		g_free((char *)process->arguments);
		g_free((char *)process->comm);
		g_free(box_of(process));
		process = parent;
	}
}

Thread *thread_new(const Thread *facts)
{
	Thread *thread = box_new(sizeof(*thread));
	*thread = (Thread){
		.process = process_ref(facts->process),
		.tid = facts->tid,
		.comm = g_strdup(facts->comm),
		.cgroup = g_strdup(facts->cgroup),
		.user = g_strdup(facts->user),
		.host_name = g_strdup(facts->host_name),
	};
	return thread;
}

void thread_set_names(Thread *thread, const char *user, const char *host_name)
{
	g_autofree char *old_user = (char *)thread->user;
	g_autofree char *old_name = (char *)thread->host_name;
	thread->user = g_strdup(user);
	thread->host_name = g_strdup(host_name);
	thread->is_named = true;
}

Thread *thread_ref(Thread *thread)
{
	return box_ref(thread);
}

void thread_unref(Thread *thread)
{
	if (!box_unref(thread))
		return;
	process_unref(thread->process);
	g_free((char *)thread->comm);
	g_free((char *)thread->cgroup);
	g_free((char *)thread->user);
	g_free((char *)thread->host_name);
	g_free(box_of(thread));
}
