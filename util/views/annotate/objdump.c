/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/annotate/objdump.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/text.h"

#define PROGRESS_STEP_MS 20
#define MAX_OUTPUT_BYTES (64 << 20)
#define MNEMONIC_WIDTH 6

static void add_words(GStrvBuilder *builder, const char *const *words)
{
	for (; *words; words++)
		g_strv_builder_add(builder, *words);
}

static char **command_line(const struct annotate_options *options,
			   const struct objdump_range *range)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *start = g_strdup_printf("--start-address=0x%" PRIx64, range->start);
	g_autofree char *stop = g_strdup_printf("--stop-address=0x%" PRIx64, range->end);
	/* So that no name is taken for a flag, or for an @file of flags. */
	g_autofree char *path = g_strconcat(*range->path == '/' ? "" : "./", range->path, NULL);

	add_words(words, (const char *[]){ options->objdump ?: "objdump", "-d", "-C",
					   "--no-show-raw-insn", start, stop, NULL });
	if (options->style)
		add_words(words, (const char *[]){ "-M", options->style, NULL });
	g_strv_builder_add(words, path);
	return g_strv_builder_end(words);
}

static bool read_all(int fd, GString *output, struct progress progress, GError **error)
{
	struct pollfd source = { .fd = fd, .events = POLLIN };
	char buffer[1 << 14];

	while (!progress.update || progress.update(progress.context, 0, 0, 0)) {
		ssize_t length;

		if (poll(&source, 1, PROGRESS_STEP_MS) <= 0)
			continue;
		length = read(fd, buffer, sizeof(buffer));
		if (length <= 0)
			return true;
		g_string_append_len(output, buffer, length);
		if (output->len > MAX_OUTPUT_BYTES)
			return fail(error, "the disassembly is longer than %d MB",
				    MAX_OUTPUT_BYTES >> 20);
	}
	g_set_error(error, C2C_ERROR, C2C_ERROR_CANCELLED, "stopped");
	return false;
}

/* Collects both of its outputs, since it must not write on the terminal. */
static bool run(char **words, GString *output, struct progress progress, GError **error)
{
	/* With descriptors left open, GLib spawns without copying our page tables. */
	const GSpawnFlags flags =
		G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
	g_autoptr(GError) cause = NULL;
	int ends[2], status = 0;
	GPid child;
	bool done;

	if (pipe2(ends, O_CLOEXEC))
		return fail(error, "cannot run %s: %s", words[0], g_strerror(errno));
	done = g_spawn_async_with_fds(NULL, words, NULL, flags, NULL, NULL, &child, -1, ends[1],
				      ends[1], &cause);
	close(ends[1]);
	if (!done) {
		close(ends[0]);
		return fail(error, "%s; install binutils, or name another program with --objdump",
			    cause->message);
	}
	done = read_all(ends[0], output, progress, error);
	close(ends[0]);
	if (!done)
		kill(child, SIGKILL);
	waitpid(child, &status, 0);
	if (!done || !status)
		return done;
	g_strstrip(output->str);
	return fail(
		error,
		"%s failed (%.*s); code for another CPU needs an objdump for it, named with --objdump",
		words[0], (int)strcspn(output->str, "\n"), output->str);
}

char *objdump_run(const struct annotate_options *options, const struct objdump_range *range,
		  struct progress progress, GError **error)
{
	g_auto(GStrv) words = command_line(options, range);
	GString *output = g_string_new(NULL);

	return g_string_free(output, !run(words, output, progress, error));
}

/* The two programs pad with tabs and blanks in different ways. */
static char *tidy(const char *raw)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *const blanks = " \t\r";

	for (raw += strspn(raw, blanks); *raw; raw += strspn(raw, blanks)) {
		size_t length = strcspn(raw, blanks);

		g_string_append_printf(text, "%-*.*s ", text->len ? 0 : MNEMONIC_WIDTH, (int)length,
				       raw);
		raw += length;
	}
	return text_escape(g_strchomp(text->str));
}

/* "jne 1180 <main+0x10>". An address of data comes after a comment sign, "# 4028 <counter>". */
static bool find_branch(const char *text, u64 *address)
{
	const char *end = strstr(text, " <"), *start = end;
	char *parsed;

	if (!end || g_strstr_len(text, end - text, "# ") || g_str_has_prefix(text, "adr") ||
	    g_str_has_prefix(text, "ldr"))
		return false;
	while (start > text && (g_ascii_isxdigit(start[-1]) || start[-1] == 'x'))
		start--;
	*address = g_ascii_strtoull(start, &parsed, 16);
	return start != end && parsed == end;
}

bool objdump_parse(const char *line, struct objdump_instruction *instruction)
{
	const char *start = line + strspn(line, " ");
	char *end;

	*instruction = (struct objdump_instruction){ .address = g_ascii_strtoull(start, &end, 16) };
	if (!g_ascii_isxdigit(*start) || *end != ':' || !strchr(end, '\t'))
		return false;
	instruction->text = tidy(end + 1);
	instruction->has_branch = find_branch(instruction->text, &instruction->branch);
	return true;
}
