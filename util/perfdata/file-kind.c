/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/file-kind.h"

#include <unistd.h>

#include "util/base/text.h"

#define MAGIC(text) .magic = (text), .magic_size = sizeof(text) - 1

static const struct signature {
	enum file_kind kind;
	const char *magic;
	size_t magic_size, offset;
} signatures[] = {
	{ FILE_RECORDING, MAGIC("PERFILE2") },
	{ FILE_RECORDING, MAGIC("2ELIFREP") },
	{ FILE_RECORDING, MAGIC("PERFFILE") },
	{ FILE_TAR, MAGIC("ustar"), .offset = 257 },
	{ FILE_ELF, MAGIC("\177ELF") },
	{ FILE_UTF16, MAGIC("\xff\xfe") },
	{ FILE_UTF16, MAGIC("\xfe\xff") },
	{ FILE_UTF16_LITTLE, MAGIC("{\0") },
	{ FILE_UTF16_BIG, MAGIC("\0{") },
	{ FILE_GZIP, MAGIC("\x1f\x8b") },
	{ FILE_XZ, MAGIC("\3757zXZ") },
	{ FILE_ZSTD, MAGIC("\x28\xb5\x2f\xfd") },
	{ FILE_BZIP2, MAGIC("BZh") },
	{ FILE_LZ4, MAGIC("\x04\x22\x4d\x18") },
	{ FILE_ZIP, MAGIC("PK\3\4") },
	{ FILE_LFS_POINTER, MAGIC("version https://git-lfs") },
};

/* No command here overwrites a file. */
static const struct {
	const char *name;
	const char *filter;   /* turns standard input into what we read */
	const char *unpacker; /* takes an archive's name */
	const char *advice;   /* where there is neither */
} kinds[] = {
	[FILE_RECORDING] = { .name = "a recording" },
	[FILE_JSON] = { "JSON", .advice = "'perf-c2c explain' and 'diff' read saved findings" },
	[FILE_JSON_AMID_TEXT] = { "JSON mixed with other output, such as standard error",
				  .filter = "sed -n '/^{/,/^}/p'" },
	[FILE_HTML] = { "an HTML page", .advice = "open it in a web browser" },
	[FILE_ELF] = { "an ELF file", .advice = "record the program with 'perf-c2c record'" },
	[FILE_UTF16] = { "UTF-16 text", .filter = "iconv -f UTF-16 -t UTF-8" },
	[FILE_UTF16_LITTLE] = { "UTF-16 text", .filter = "iconv -f UTF-16LE -t UTF-8" },
	[FILE_UTF16_BIG] = { "UTF-16 text", .filter = "iconv -f UTF-16BE -t UTF-8" },
	[FILE_GZIP] = { "compressed with gzip", .filter = "gzip -dc" },
	[FILE_XZ] = { "compressed with xz", .filter = "xz -dc" },
	[FILE_ZSTD] = { "compressed with zstd", .filter = "zstd -dc" },
	[FILE_BZIP2] = { "compressed with bzip2", .filter = "bzip2 -dc" },
	[FILE_LZ4] = { "compressed with lz4", .filter = "lz4 -dc" },
	[FILE_TAR] = { "a tar archive", .unpacker = "tar -xkf" },
	[FILE_ZIP] = { "a zip archive", .unpacker = "unzip -n" },
	[FILE_LFS_POINTER] = { "a Git LFS pointer",
			       .advice = "fetch the file with 'git lfs pull'" },
};

static bool starts_in_any_case(const char *text, const char *prefix)
{
	return !g_ascii_strncasecmp(text, prefix, strlen(prefix));
}

static enum file_kind kind_of_text(const char *text)
{
	text += text_mark_length(text);
	text += strspn(text, " \t\r\n");
	if (*text == '{')
		return FILE_JSON;
	if (starts_in_any_case(text, "<!doctype html") || starts_in_any_case(text, "<html"))
		return FILE_HTML;
	/* Before the test for an array, since perf's messages start with a bracket. */
	if (strstr(text, "\n{"))
		return FILE_JSON_AMID_TEXT;
	return *text == '[' ? FILE_JSON : FILE_UNKNOWN;
}

enum file_kind file_kind_of(const char *start, size_t size)
{
	for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
		const struct signature *known = &signatures[i];

		if (size >= known->offset + known->magic_size &&
		    !memcmp(start + known->offset, known->magic, known->magic_size))
			return known->kind;
	}
	return kind_of_text(start);
}

enum file_kind file_kind_at(int fd)
{
	g_autofree char *start = g_malloc0(FILE_START_SIZE + 1);
	ssize_t size = pread(fd, start, FILE_START_SIZE, 0);

	return file_kind_of(start, MAX(size, 0));
}

const char *file_kind_name(enum file_kind kind)
{
	return kinds[kind].name;
}

static bool is_packed_tar(enum file_kind kind, const char *name)
{
	return kind >= FILE_GZIP && kind <= FILE_BZIP2 &&
	       g_regex_match_simple("\\.(tar\\.\\w+|t[gx]z|tbz2?|tzst)$", name, 0, 0);
}

bool file_kind_refuse(enum file_kind kind, const char *name, bool is_stream, GError **error)
{
	g_autofree char *word = shell_word(name);

	/* What `perf archive` writes beside a recording has the binaries, but not the recording. */
	if (kind == FILE_BZIP2 && g_str_has_suffix(name, ".data.tar.bz2"))
		return fail(
			error,
			"%s is named like the binaries that 'perf archive' packs; name the recording itself, after: mkdir -p ~/.debug && tar -C ~/.debug -xf %s",
			name, word);
	if (is_packed_tar(kind, name))
		kind = FILE_TAR;
	if (kinds[kind].advice)
		return fail(error, "%s is not a perf recording but %s; %s", name, kinds[kind].name,
			    kinds[kind].advice);
	if (kinds[kind].filter && is_stream)
		return fail(error, "%s is %s; pipe it through: %s", name, kinds[kind].name,
			    kinds[kind].filter);
	if (kinds[kind].filter)
		return fail(error, "%s is %s; in its place, give: <(%s <%s)", name,
			    kinds[kind].name, kinds[kind].filter, word);
	return fail(error, "%s is %s; name the file that is in it, after: %s %s", name,
		    kinds[kind].name, kinds[kind].unpacker, is_stream ? "ARCHIVE" : word);
}
