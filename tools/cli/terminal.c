#include "tools/cli/terminal.h"

#include "tools/cli/fit.h"
#include "tools/cli/printable.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char *const style_codes[] = {
	[STYLE_BOLD] = "1",    [STYLE_DIM] = "2",    [STYLE_RED] = "31",
	[STYLE_YELLOW] = "33", [STYLE_GREEN] = "32", [STYLE_CYAN] = "36",
};

static bool colour_is_wanted(void)
{
	const char *refusal = getenv("NO_COLOR");
	return !(refusal && *refusal) && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

Terminal *terminal_open(FILE *file, bool page)
{
	Terminal *terminal = g_new0(Terminal, 1);
	terminal->out = file;
	struct winsize size;
	if (ioctl(fileno(file), TIOCGWINSZ, &size) != 0)
		return terminal;

	/* Serial lines and some containers give no size. */
	terminal->width = size.ws_col ? size.ws_col : 80;
	terminal->height = size.ws_row;
	terminal->colour = colour_is_wanted();
	FILE *memory = page && terminal->height
			       ? open_memstream(&terminal->held, &terminal->held_size)
			       : NULL;
	if (memory) {
		terminal->screen = file;
		terminal->out = memory;
	}
	return terminal;
}

static bool fits_on_screen(const Terminal *terminal)
{
	size_t lines = 0;
	for (size_t i = 0; i < terminal->held_size; i++)
		lines += terminal->held[i] == '\n';
	return lines < terminal->height;
}

/* NULL when the user wants none, or the one they name is not installed. */
static const char *find_pager(void)
{
	const char *command = getenv("TALLY_PAGER");
	if (!command)
		command = getenv("PAGER");
	if (!command)
		command = "less";
	g_auto(GStrv) words = NULL;
	if (!g_shell_parse_argv(command, NULL, &words, NULL))
		return NULL;
	g_autofree char *program = g_find_program_in_path(words[0]);
	return program ? command : NULL;
}

static bool show_in_pager(const Terminal *terminal)
{
	const char *command = find_pager();
	if (!command)
		return false;
	g_setenv("LESS", "FRX", FALSE);
	/* Being allowed to run a report through sudo must not give a root shell. */
	if (getenv("SUDO_UID"))
		g_setenv("LESSSECURE", "1", TRUE);
	fflush(terminal->screen);
	FILE *pager = popen(command, "we");
	if (!pager)
		return false;

	/* The pager may quit early, and Ctrl-C is its to handle while it has the screen. */
	sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN);
	sighandler_t on_interrupt = signal(SIGINT, SIG_IGN);
	fwrite(terminal->held, 1, terminal->held_size, pager);
	pclose(pager);
	signal(SIGINT, on_interrupt);
	signal(SIGPIPE, on_pipe);
	return true;
}

void terminal_close(Terminal *terminal)
{
	if (terminal->screen) {
		fclose(terminal->out);
		if (fits_on_screen(terminal) || !show_in_pager(terminal))
			fwrite(terminal->held, 1, terminal->held_size, terminal->screen);
		fflush(terminal->screen);
		free(terminal->held);
	}
	g_free(terminal);
}

void terminal_write(Terminal *terminal, Style style, const char *text)
{
	if (terminal->colour && style != STYLE_PLAIN && *text)
		fprintf(terminal->out, "\033[%sm%s\033[0m", style_codes[style], text);
	else
		fputs(text, terminal->out);
}

/* The space at which `line` must break to fit in `room` columns, or NULL. */
static char *find_break(char *line, size_t room)
{
	char *end = line + text_fitting_length(line, room);
	if (!*end)
		return NULL;
	char *space = memrchr(line, ' ', end - line + 1);
	return space ? space : strchr(end, ' ');
}

void terminal_paragraph(Terminal *terminal, Style style, unsigned indent, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *bytes = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *text = text_as_printable(bytes);
	char *line = text;
	size_t room = terminal->width;
	for (char *space; terminal->width > indent && (space = find_break(line, room));) {
		*space = '\0';
		terminal_write(terminal, style, line);
		fprintf(terminal->out, "\n%*s", indent, "");
		line = space + 1;
		room = terminal->width - indent;
	}
	terminal_write(terminal, style, line);
	fputc('\n', terminal->out);
}
