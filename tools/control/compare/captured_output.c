#include "tools/control/compare/captured_output.h"

#include <fcntl.h>
#include <unistd.h>

enum {
	MOST_SHOWN = 8 << 10
};

struct CapturedOutput {
	int stdio[3];
};

/*
 * The output goes to a file. A pipe would need a reader, which would compete with the command for
 * the CPUs.
 */
CapturedOutput *captured_output_new(GError **error)
{
	g_autofree char *path = NULL;
	int fd = g_file_open_tmp("tally-XXXXXX", &path, error);
	if (fd < 0)
		return NULL;
	unlink(path);
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	fcntl(fd, F_SETFL, O_APPEND);
	CapturedOutput *output = g_new(CapturedOutput, 1);
	*output = (CapturedOutput){ { open("/dev/null", O_RDONLY | O_CLOEXEC), fd, fd } };
	return output;
}

void captured_output_free(CapturedOutput *output)
{
	close(output->stdio[STDIN_FILENO]);
	close(output->stdio[STDOUT_FILENO]);
	g_free(output);
}

const int *captured_output_stdio(const CapturedOutput *output)
{
	return output->stdio;
}

void captured_output_reset(CapturedOutput *output)
{
	TEMP_FAILURE_RETRY(ftruncate(output->stdio[STDOUT_FILENO], 0));
}

char *captured_output_tail(const CapturedOutput *output)
{
	int fd = output->stdio[STDOUT_FILENO];
	off_t start = MAX(lseek(fd, 0, SEEK_END), MOST_SHOWN) - MOST_SHOWN;
	char bytes[MOST_SHOWN];
	ssize_t size = pread(fd, bytes, sizeof bytes, start);
	GString *text = g_string_new(start ? "[...]" : "");
	for (ssize_t i = 0; i < size; i++)
		g_string_append_c(text, bytes[i] && bytes[i] != '\t' ? bytes[i] : ' ');
	return g_strchomp(g_string_free(text, FALSE));
}
