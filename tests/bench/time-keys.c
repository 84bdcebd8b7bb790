/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs a command on a 200x50 terminal, and types each line of standard input into it, with C's
 * escapes. Prints the milliseconds until its first output, and until its last.
 */
#include <err.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/base.h"

#define PATIENCE_MS 60000
#define QUIET_MS 400 /* so long a silence ends the answer to a key */

static bool read_output(int terminal, int timeout, GString *output)
{
	struct pollfd source = { .fd = terminal, .events = POLLIN };
	char buffer[1 << 16];
	ssize_t length = poll(&source, 1, timeout) > 0 ? read(terminal, buffer, sizeof(buffer)) : 0;

	g_string_append_len(output, buffer, MAX(length, 0));
	return length > 0;
}

static void type(int terminal, const char *escaped)
{
	g_autofree char *bytes = g_strcompress(escaped);

	if (write(terminal, bytes, strlen(bytes)) < 0)
		err(1, "cannot type");
}

static void time_key(int terminal, const char *key, GString *output)
{
	s64 start = g_get_monotonic_time(), first, last;

	type(terminal, key);
	if (!read_output(terminal, PATIENCE_MS, output))
		errx(1, "%s drew nothing", key);
	first = last = g_get_monotonic_time();
	while (read_output(terminal, QUIET_MS, output))
		last = g_get_monotonic_time();
	printf("%.1f %.1f\n", (double)(first - start) / 1000, (double)(last - start) / 1000);
}

int main(int argc, char **argv)
{
	g_autoptr(GString) output = g_string_new(NULL);
	int terminal, status;
	char key[256];
	pid_t child;

	if (argc < 2)
		errx(2, "usage: time-keys COMMAND... <KEYS");
	child = forkpty(&terminal, NULL, NULL, &(struct winsize){ .ws_row = 50, .ws_col = 200 });
	if (!child)
		execvp(argv[1], argv + 1);
	if (child <= 0)
		err(1, "%s", argv[1]);
	while (!strstr(output->str, "? - help")) {
		if (!read_output(terminal, PATIENCE_MS, output))
			errx(1, "no browser came up: %s", output->str);
	}
	while (fgets(key, sizeof(key), stdin))
		time_key(terminal, g_strchomp(key), output);
	type(terminal, "Q");
	while (read_output(terminal, PATIENCE_MS, output))
		continue;
	return waitpid(child, &status, 0) < 0 || status;
}
