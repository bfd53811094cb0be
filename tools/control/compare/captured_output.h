/* Holds what a command prints, to be shown if it fails. The command's input is empty. */
#pragma once

#include <glib.h>

typedef struct CapturedOutput CapturedOutput;

CapturedOutput *captured_output_new(GError **error);
void captured_output_free(CapturedOutput *output);

/* Descriptors for the command's stdin, stdout and stderr. */
const int *captured_output_stdio(const CapturedOutput *output);

void captured_output_reset(CapturedOutput *output);
/* The last few kilobytes that the command printed. To be freed. */
char *captured_output_tail(const CapturedOutput *output);
