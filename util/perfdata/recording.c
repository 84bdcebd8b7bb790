/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <elf.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/perfdata/input-file.h"
#include "util/perfdata/private.h"

static void close_part(void *part)
{
	close(((struct part *)part)->fd);
}

struct recording *recording_new(const char *name, struct notes *notes)
{
	struct recording *recording = g_new0(struct recording, 1);
	struct recording_private *priv = g_new0(struct recording_private, 1);

	recording->name = g_strdup(name);
	recording->notes = notes;
	recording->priv = priv;
	recorded_machine_init(&recording->machine);
	priv->parts = g_array_new(false, false, sizeof(struct part));
	g_array_set_clear_func(priv->parts, close_part);
	priv->events = g_ptr_array_new_with_free_func(event_free);
	priv->id_events = g_ptr_array_new();
	return recording;
}

struct recording *recording_open(const char *path, bool force, struct notes *notes, GError **error)
{
	AUTO(recording_close)
	struct recording *recording = recording_new(input_file_name(path), notes);

	recording->priv->force = force;
	if (!input_open(recording, path, error) || !header_read(recording, error) ||
	    !events_finish(recording, error))
		return NULL;
	return g_steal_pointer(&recording);
}

static void *drop_blocks(void *blocks)
{
	block_list_free(blocks);
	return NULL;
}

void recording_drop_unpacked(struct recording *recording)
{
	struct recording_private *priv = recording->priv;

	if (!priv->blocks || priv->blocks->unpacked < 0 || priv->has_dropper)
		return;
	priv->has_dropper = !pthread_create(&priv->dropper, NULL, drop_blocks, priv->blocks);
	if (priv->has_dropper)
		priv->blocks = NULL;
}

void recording_close(struct recording *recording)
{
	struct recording_private *priv = recording->priv;

	if (priv->has_dropper)
		pthread_join(priv->dropper, NULL);
	g_clear_pointer(&priv->blocks, block_list_free);
	g_array_unref(priv->parts);
	g_ptr_array_unref(priv->events);
	g_ptr_array_unref(priv->id_events);
	table_clear(&priv->ids);
	g_free(priv->folder);
	g_free(priv);
	recorded_machine_clear(&recording->machine);
	g_bytes_unref(recording->tracing_data);
	g_free(recording->name);
	g_free(recording);
}

unsigned int recording_elf_machine(const struct recording *recording)
{
	static const struct {
		const char *pattern;
		unsigned int machine;
	} machines[] = {
		{ "x86_64", EM_X86_64 }, { "i?86", EM_386 },   { "aarch64*", EM_AARCH64 },
		{ "arm64", EM_AARCH64 }, { "arm*", EM_ARM },   { "ppc64*", EM_PPC64 },
		{ "ppc*", EM_PPC },	 { "s390*", EM_S390 }, { "riscv*", EM_RISCV },
	};
	const char *arch = recording->machine.arch;
	struct utsname host;

	/* An unfinished recording does not say, and is most likely read where it was made. */
	if (!arch)
		arch = uname(&host) ? "" : host.machine;
	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
		if (g_pattern_match_simple(machines[i].pattern, arch))
			return machines[i].machine;
	}
	return EM_NONE;
}
