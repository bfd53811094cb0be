/* The steps of finding a process's generated names that touch files, as jobs for the loader. */
#pragma once

#include "daemon/collect/generated.h"
#include "daemon/collect/loader.h"
#include "daemon/collect/records.h"

void generated_job_attach(Loader *loader, GeneratedCode *code);

/* `dump` is the mapping that announces a jitdump. */
void generated_job_add_dump(Loader *loader, const char *procfs, const MapRecord *dump,
			    GeneratedCode *code);
