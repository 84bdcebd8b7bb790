/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/cli/output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/base/text.h"

#define PROGRESS_DELAY_US 300000 /* a load that is over by then shows no bar */
#define PROGRESS_STEP_US 80000
#define PROGRESS_WIDTH 30

void cli_message(const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	line = text_escape_vprintf(format, args);
	va_end(args);

	fprintf(stderr, "perf-c2c: %s\n", line);
}

int cli_fail(const GError *error)
{
	cli_message("%s", error->message);
	return g_error_matches(error, C2C_ERROR, C2C_ERROR_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}

void cli_print_notes(struct notes *notes)
{
	for (; notes->nr_shown < notes->lines->len; notes->nr_shown++)
		cli_message("%s", (const char *)notes->lines->pdata[notes->nr_shown]);
}

static bool draw_progress(void *context, unsigned int scan, u64 done, u64 total)
{
	struct progress_bar *bar = context;
	s64 now = g_get_monotonic_time();
	double share = total ? MIN((double)done / (double)total, 1) : 1;
	g_autofree char *filled = NULL;

	if (now < bar->next_draw)
		return true;
	filled = g_strnfill((size_t)(share * PROGRESS_WIDTH), '#');
	fprintf(stderr, "\rReading, pass %u [%-*s] %3.0f%%  Ctrl-C stops", scan + 1, PROGRESS_WIDTH,
		filled, 100 * share);
	bar->next_draw = now + PROGRESS_STEP_US;
	bar->drawn = true;
	return true;
}

struct progress cli_progress_start(struct progress_bar *bar)
{
	*bar = (struct progress_bar){ .next_draw = g_get_monotonic_time() + PROGRESS_DELAY_US };
	return (struct progress){ isatty(STDERR_FILENO) ? draw_progress : NULL, bar };
}

void cli_progress_end(struct progress_bar *bar)
{
	if (bar->drawn)
		fputs("\r\033[K", stderr);
	bar->drawn = false;
}

/* perf's order of choice. An empty command, or "cat", means none. */
static const char *pager_command(void)
{
	static const char *const installed[] = { "pager", "less" };
	const char *command = getenv("PERF_PAGER") ?: getenv("PAGER");

	for (size_t i = 0; !command && i < G_N_ELEMENTS(installed); i++) {
		g_autofree char *path = g_find_program_in_path(installed[i]);

		command = path ? installed[i] : NULL;
	}
	return command && *command && strcmp(command, "cat") != 0 ? command : NULL;
}

FILE *cli_output_open(void)
{
	const char *command = isatty(STDOUT_FILENO) ? pager_command() : NULL;
	FILE *pager;

	if (!command)
		return stdout;
	/* Leave at once if it all fits, and let wide tables scroll sideways. */
	setenv("LESS", "FRSX", false);
	pager = popen(command, "we"); /* NOLINT(cert-env33-c): the user's own command line */
	if (!pager)
		return stdout;
	/* The pager has the terminal now: outlive it, however it ends. */
	signal(SIGINT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	return pager;
}

static bool is_capable_terminal(void)
{
	const char *terminal = getenv("TERM");

	return isatty(STDOUT_FILENO) && terminal && *terminal && strcmp(terminal, "dumb") != 0;
}

bool cli_shows_colour(FILE *out)
{
	/* Without its option R, less spells the codes out. */
	return is_capable_terminal() && !*(getenv("NO_COLOR") ?: "") &&
	       (out == stdout || strchr(getenv("LESS") ?: "", 'R'));
}

int cli_output_close(FILE *out)
{
	if (out != stdout) {
		int status = pclose(out);

		if (!WIFEXITED(status) || WEXITSTATUS(status) < 126)
			return STATUS_DONE;
		cli_message("cannot run the pager '%s'; set PAGER to another", pager_command());
		return STATUS_FAILED;
	}
	if (!fflush(out) && !ferror(out))
		return STATUS_DONE;
	cli_message("cannot write the output: %s", g_strerror(errno));
	return STATUS_FAILED;
}

bool cli_can_browse(void)
{
#ifdef HAVE_SLANG
	return is_capable_terminal();
#else
	return false;
#endif
}
