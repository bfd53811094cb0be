/* Why a thread blocked, going by the kernel functions that it blocked in. */
#pragma once

#include "libsample/store/sample.h"

/* WAIT_OTHER when the function does not tell. */
WaitReason wait_reason_of_function(const char *name);

/* Remembers what each kernel frame told. For the writer's thread, as it looks up names. */
typedef struct WaitReasons WaitReasons;

WaitReasons *wait_reasons_new(void);
void wait_reasons_free(WaitReasons *reasons);

/*
 * If the sample's reason is WAIT_OTHER, takes it from the innermost kernel frame that tells one.
 * Removes a waker that was merely interrupted, as by a timer. From any other waker's stack it
 * removes the frames that only did the waking.
 */
void wait_reasons_apply(WaitReasons *reasons, Sample *sample);
