/* Fills a profile. Each function gives the index of an equal thing if there is one already. */
#pragma once

#include "tools/profile/shared_debug.h"
#include "tools/profile/symbols.h"

Profile *profile_new(Detail detail);

/* The profile's own copy; NULL gives NULL. The functions below intern their strings themselves. */
const char *profile_intern(Profile *profile, const char *text);

/* A sentence for profile_notes(), unless it is there already. */
void profile_add_remark(Profile *profile, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Add gaps oldest first. One that continues an earlier gap is joined to it. */
void profile_add_gap_cause(Profile *profile, const Gap *gap);

/* Events are equal when their names are. The total starts at zero. */
uint32_t profile_add_event(Profile *profile, const ProfileEvent *event);
/* Swaps `event` with event 0. Not for a profile of inclusive sums. */
void profile_put_event_first(Profile *profile, uint32_t event);
/*
 * Makes `event` the only event, and removes all rows and arcs. Not for a profile of inclusive sums.
 */
void profile_replace_events(Profile *profile, const ProfileEvent *event);
/* Overrides the total, for an event whose rows do not add up. */
void profile_set_total(Profile *profile, uint32_t event, Weight total);
uint32_t profile_add_image(Profile *profile, const ImageInfo *info);
void profile_set_image_executable(Profile *profile, uint32_t image, const char *executable);
/* A name whose source is NAMES_IMPORTED is printed as it is. */
uint32_t profile_add_function(Profile *profile, uint32_t image, const Function *range);
uint32_t profile_add_frame(Profile *profile, uint32_t function, uint64_t offset, bool is_return);
/* A frame for what is no code, such as UNKNOWN_NAME, in an image of the same name. */
uint32_t profile_add_marker_frame(Profile *profile, const char *name);
uint32_t profile_add_node(Profile *profile, uint32_t parent, uint32_t frame);

/*
 * Fills in the thread's service and, if it has no user, the one that its cgroup implies. See
 * cgroup_service().
 */
void profile_name_owners(Profile *profile, ProfileThread *thread, const char *host_name);

/* These forget whatever the profile's detail does not ask for, and put time in its bucket. */
uint32_t profile_add_process(Profile *profile, const ProfileProcess *process);
uint32_t profile_add_thread(Profile *profile, const ProfileThread *thread);
/* With DETAIL_WAITING_THREADS, the thread for rows of blocked time. */
uint32_t profile_add_waiting_thread(Profile *profile, const ProfileThread *thread);
uint32_t profile_add_waker(Profile *profile, const ProfileWaker *waker);
/* Adds to the weight of an equal row, and to the event's total. */
uint32_t profile_add_row(Profile *profile, const ProfileRow *row);
/* For samples that only --focus or --ignore left out. `event` may be NO_INDEX. */
void profile_add_unfocused(Profile *profile, uint32_t event, Weight weight);
/* Counts the weight of idle waits that get no row. */
void profile_leave_out_idle(Profile *profile, uint32_t event, Weight weight);
void profile_add_arc(Profile *profile, const ProfileArc *arc);

/* Keeps a reference to `debug`, which then gives lines and, if `inlines`, inlined calls. */
void profile_use_debug_info(Profile *profile, SharedDebug *debug, bool inlines);

/*
 * Sets what profile_frame_calls() will give, for a source that knows it already. Each call's
 * `symbol` is ignored.
 */
void profile_set_frame_calls(Profile *profile, uint32_t frame, const Call *calls, size_t count);

/* Roughly the bytes of memory that it uses, with the names that showing it will add. */
size_t profile_size(const Profile *profile);
