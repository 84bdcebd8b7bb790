/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/findings.h"

#include "util/advice/edit/patch.h"
#include "util/base/text.h"

struct findings_storage {
	GPtrArray *blocks;
	GStringChunk *strings;
	struct sources *sources;
	GPtrArray *patches;
};

struct findings *findings_new(void)
{
	struct findings *findings = g_new0(struct findings, 1);

	findings->unseen = UNSEEN_UNKNOWN;
	findings->storage = g_new(struct findings_storage, 1);
	findings->storage->blocks = g_ptr_array_new_with_free_func(g_free);
	findings->storage->strings = g_string_chunk_new(4096);
	findings->storage->sources = sources_new();
	findings->storage->patches = g_ptr_array_new_with_free_func((GDestroyNotify)patch_free);
	return findings;
}

void findings_free(struct findings *findings)
{
	g_ptr_array_unref(findings->storage->blocks);
	g_string_chunk_free(findings->storage->strings);
	g_ptr_array_unref(findings->storage->patches);
	sources_free(findings->storage->sources);
	g_free(findings->storage);
	g_free(findings);
}

void *findings_alloc(struct findings *findings, size_t count, size_t size)
{
	void *block = g_malloc0_n(MAX(count, 1), size);

	g_ptr_array_add(findings->storage->blocks, block);
	return block;
}

void *findings_keep(struct findings *findings, GArray *array, size_t count)
{
	size_t size = g_array_get_element_size(array);
	void *copy = findings_alloc(findings, count, size);

	return count ? memcpy(copy, array->data, count * size) : copy;
}

const char *findings_text(struct findings *findings, const char *text)
{
	return text ? g_string_chunk_insert_const(findings->storage->strings, text) : NULL;
}

const char *findings_escape(struct findings *findings, const char *raw)
{
	g_autofree char *text = text_escape(raw);

	return findings_text(findings, text);
}

const char *findings_format(struct findings *findings, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	return findings_text(findings, text);
}

struct sources *findings_sources(struct findings *findings)
{
	return findings->storage->sources;
}

const struct patch *findings_keep_patch(struct findings *findings, struct patch *patch)
{
	g_ptr_array_add(findings->storage->patches, patch);
	return patch;
}

void findings_cut(struct findings *findings, size_t limit)
{
	size_t count = MIN(findings->nr_findings, limit);

	findings->nr_findings_left_out += findings->nr_findings - count;
	findings->nr_findings = count;
}

bool finding_has_lock(const struct finding *finding)
{
	for (size_t i = 0; i < finding->nr_fields; i++) {
		if (finding->fields[i].lock)
			return true;
	}
	return finding->wait;
}

double findings_share_left_out(const struct findings *findings)
{
	double share = 1;

	for (size_t i = 0; i < findings->nr_findings; i++)
		share -= findings->findings[i].share;
	return MAX(share, 0);
}

size_t finding_nr_first_fields(const struct finding *finding)
{
	size_t count = 0;

	while (count < finding->nr_fields && finding->fields[count].line == finding->fields[0].line)
		count++;
	return count;
}

const struct finding_field *finding_field_at(const struct finding *finding, u64 offset)
{
	/* Backwards, so that of two that overlap the inner one is found. */
	for (size_t i = finding_nr_first_fields(finding); i-- > 0;) {
		const struct finding_field *field = &finding->fields[i];

		if (offset >= field->offset && offset - field->offset < MAX(field->size, 1))
			return field;
	}
	return NULL;
}

const char *findings_escape_code(struct findings *findings, const char *raw)
{
	g_autoptr(GString) code = g_string_new(NULL);

	while (*raw) {
		size_t length = strcspn(raw, "\t\n");
		g_autofree char *piece = g_strndup(raw, length);
		g_autofree char *escaped = text_escape(piece);

		g_string_append(code, escaped);
		raw += length;
		if (*raw)
			g_string_append_c(code, *raw++);
	}
	return findings_text(findings, code->str);
}

static bool is_among_processes(const struct finding *finding)
{
	return finding->nr_processes > 1 && finding->nr_processes == finding->nr_threads;
}

const char *finding_actor(const struct finding *finding)
{
	return is_among_processes(finding) ? "process" : "thread";
}

const char *finding_actor_plural(const struct finding *finding, u64 count)
{
	return count != 1 && is_among_processes(finding) ? "es" : plural(count);
}
