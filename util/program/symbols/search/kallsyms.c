/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the kallsyms of the recorded kernel may be. */
#include <fcntl.h>

#include "util/base/regular-file.h"
#include "util/program/symbols/search/search.h"

bool is_running_kernel(const struct build_id *id)
{
	g_autofree char *notes = NULL;
	struct build_id running;
	size_t size;

	if (!id->size || !g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL))
		return false;
	running = build_id_from_notes(cursor_over(notes, size, false));
	return build_id_matches(id, &running);
}

static int open_cached_kallsyms(const struct dsos *dsos)
{
	g_autofree char *hex = build_id_text(&dsos->kernel_id);
	int fd = -1;

	for (guint i = 0; *hex && fd < 0 && i < dsos->caches->len; i++) {
		g_autofree char *entry =
			g_build_filename(dsos->caches->pdata[i], KERNEL_NAME, hex, NULL);
		g_autofree char *inside = g_build_filename(entry, "kallsyms", NULL);

		fd = file_open_regular(g_file_test(entry, G_FILE_TEST_IS_DIR) ? inside : entry);
	}
	return fd;
}

static int open_kallsyms(const struct dsos *dsos, enum kallsyms_place place)
{
	g_autofree char *saved = NULL;

	/* The user's file is the only one, and may well be a pipe. */
	if (dsos->options.kallsyms)
		return place == KALLSYMS_OPTION ? open(dsos->options.kallsyms, O_RDONLY | O_CLOEXEC)
						: -1;
	switch (place) {
	case KALLSYMS_IN_RECORDING:
		saved = g_build_filename(dsos->recording->name, "kcore_dir", "kallsyms", NULL);
		return file_open_regular(saved);
	case KALLSYMS_CACHED:
		return open_cached_kallsyms(dsos);
	case KALLSYMS_RUNNING:
		return is_running_kernel(&dsos->kernel_id)
			       ? open("/proc/kallsyms", O_RDONLY | O_CLOEXEC)
			       : -1;
	default:
		return -1;
	}
}

const struct symbol_list *find_kallsyms(struct dsos *dsos, enum kallsyms_place place)
{
	if (!dsos->kallsyms_tried[place]) {
		char *text = symbol_list_read(open_kallsyms(dsos, place));

		dsos->kallsyms_tried[place] = true;
		dsos->kallsyms[place] = text ? kallsyms_parse(text) : NULL;
	}
	return dsos->kallsyms[place];
}
