/* Why a thread blocked, going by the kernel functions that it blocked in. */
#pragma once

#include "libsample/store/sample.h"

/* WAIT_OTHER when the function does not tell. */
WaitReason wait_reason_of_function(const char *name);

/* Remembers what each kernel frame told. For the writer's thread, as it looks up names. */
typedef struct WaitReasons WaitReasons;

WaitReasons *wait_reasons_new(void);
void wait_reasons_free(WaitReasons *reasons);

/* The innermost kernel frame that tells a reason decides. */
WaitReason wait_reasons_of_stack(WaitReasons *reasons, const Frame *frames, size_t depth);
