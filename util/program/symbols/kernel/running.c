/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The running kernel's image, from /proc/kallsyms and /proc/kcore. Nothing here changes the kernel.
 */
#include "util/program/symbols/kernel/image.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/program/symbols/dso.h"

#define KCORE "/proc/kcore"
#define KALLSYMS "/proc/kallsyms"
/* Modules have their per-CPU variables within so many bytes after the kernel's. */
#define MODULE_PER_CPU_ROOM (32 << 10)
#define MAX_POSSIBLE_CPUS 8192

struct kernel_memory {
	int fd;
	GArray *segments; /* GElf_Phdr */
};

static char *read_setting(const char *path)
{
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static bool is_in_container(void)
{
	return !access("/.dockerenv", F_OK) || !access("/run/.containerenv", F_OK) ||
	       !access("/run/systemd/container", F_OK) || g_getenv("KUBERNETES_SERVICE_HOST");
}

static bool explain_refusal(int cause, GError **error)
{
	g_autofree char *lockdown = read_setting("/sys/kernel/security/lockdown");
	struct stat status;
	/* Container runtimes mount /dev/null there. */
	bool is_masked = !stat(KCORE, &status) && !S_ISREG(status.st_mode);

	if (strstr(lockdown, "[confidentiality]"))
		return fail(error, "lockdown hides the kernel's code (" KCORE
				   "); boot with lockdown=integrity");
	if (is_masked || (cause != ENOENT && is_in_container()))
		return fail(error, "this container hides the kernel's code (" KCORE
				   "); record on the host, or in a privileged container");
	if (cause == ENOENT)
		return fail(error, "this kernel has no " KCORE "; boot one with CONFIG_PROC_KCORE");
	if (geteuid())
		return fail(error,
			    "only root may read the kernel's code (" KCORE "); record with sudo");
	return fail(error,
		    "the kernel's code cannot be read (" KCORE
		    ": %s); that takes CAP_SYS_RAWIO, and no lockdown",
		    g_strerror(cause));
}

void kernel_memory_close(struct kernel_memory *memory)
{
	close(memory->fd);
	g_array_unref(memory->segments);
	g_free(memory);
}

static struct kernel_memory *open_memory(GError **error)
{
	int fd = open(KCORE, O_RDONLY | O_CLOEXEC);
	struct kernel_memory *memory;
	GElf_Phdr segment;
	Elf *elf;

	if (fd < 0) {
		explain_refusal(errno, error);
		return NULL;
	}
	memory = g_new(struct kernel_memory, 1);
	*memory = (struct kernel_memory){ fd, g_array_new(false, false, sizeof(segment)) };
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			g_array_append_val(memory->segments, segment);
	}
	elf_end(elf);
	if (!memory->segments->len) {
		explain_refusal(EIO, error);
		g_clear_pointer(&memory, kernel_memory_close);
	}
	return memory;
}

bool kernel_read(const struct kernel_image *image, u64 address, void *buffer, size_t size)
{
	const GArray *segments = image->memory->segments;

	for (guint i = 0; i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);
		u64 offset = address - segment->p_vaddr;

		if (offset < segment->p_filesz && size <= segment->p_filesz - offset)
			return pread(image->memory->fd, buffer, size,
				     (off_t)(segment->p_offset + offset)) == (ssize_t)size;
	}
	return false;
}

bool kernel_read_variable(const struct kernel_image *image, const char *name, void *buffer,
			  size_t size)
{
	const struct range *symbol = symtab_find_name(image->symtab, name);

	return symbol && kernel_read(image, symbol->start, buffer, size);
}

/* Hidden addresses are zeros. Of the true ones only a few are, which come first. */
static bool shows_addresses(GError **error)
{
	FILE *symbols = fopen(KALLSYMS, "re");
	bool is_shown = false;
	char line[1024];

	if (!symbols)
		return fail(error,
			    "this kernel has no " KALLSYMS "; one with CONFIG_KALLSYMS_ALL would");
	for (int i = 0; !is_shown && i < 16 && fgets(line, sizeof(line), symbols); i++)
		is_shown = g_ascii_strtoull(line, NULL, 16);
	fclose(symbols);
	return is_shown ||
	       fail(error,
		    "kernel.kptr_restrict hides the kernel's addresses; set it to 1, and record as root");
}

/* Unlike perf's reading of "ADDRESS TYPE NAME [MODULE]", this takes symbols of every type. */
static void add_symbol(struct kernel_image *image, char *line)
{
	char *type, *name, *module;
	u64 address = g_ascii_strtoull(line, &type, 16);
	u32 flags = SYMBOL_SIZED;

	if (strlen(type) < strlen(" T x"))
		return;
	module = name = type + strlen(" T ");
	strsep(&module, "\t");
	flags |= strchr("tTwW", type[1]) ? 0 : SYMBOL_DATA;
	flags |= type[1] == 'W' ? SYMBOL_WEAK : g_ascii_isupper(type[1]) ? SYMBOL_GLOBAL : 0;
	/* The bounds of sections share their addresses with what starts there. */
	flags |= g_str_has_prefix(name, "__start_") || g_str_has_suffix(name, "_start") ||
				 g_str_has_suffix(name, "_end")
			 ? SYMBOL_LABEL
			 : 0;
	if (!is_kernel_marker(name))
		ranges_add(image->symtab, address, address,
			   g_string_chunk_insert(image->names, name),
			   flags | (module ? kernel_image_part(image, module) : 0)
					   << KERNEL_PART_SHIFT);
}

static void mark_per_cpu(GArray *symtab)
{
	const struct range *start = symtab_find_name(symtab, "__per_cpu_start");
	const struct range *end = symtab_find_name(symtab, "__per_cpu_end");

	for (guint i = 0; start && end && i < symtab->len; i++) {
		struct range *symbol = range_at(symtab, i);
		u64 room = symbol->flags >> KERNEL_PART_SHIFT ? MODULE_PER_CPU_ROOM : 0;

		if (symbol->start - start->start < end->start - start->start + room)
			symbol->flags |= SYMBOL_DATA | SYMBOL_PER_CPU;
	}
}

/*
 * A symbol ends at the next. Where that is of another part or far away, it is the last of a stretch
 * of memory, and only the rest of its page is certain to be the same. The kernel's own last symbols
 * just mark ends.
 */
static void find_ends(GArray *symtab)
{
	const struct range *next = NULL;

	ranges_sort(symtab);
	for (guint i = symtab->len; i--;) {
		struct range *symbol = range_at(symtab, i);
		u32 part = symbol->flags >> KERNEL_PART_SHIFT;
		u64 distance = next ? next->start - symbol->start : UINT64_MAX;

		if (next && next->flags >> KERNEL_PART_SHIFT == part && distance < UINT32_MAX)
			symbol->end = next->start;
		else if (part)
			symbol->end += MIN(distance, SMALLEST_PAGE - symbol->start % SMALLEST_PAGE);
		if (!part && !strcmp(symbol->what, "_end"))
			symbol->end = symbol->start;
		if (i && symbol[-1].start != symbol->start)
			next = symbol;
	}
}

static void read_cpu_offsets(struct kernel_image *image)
{
	u32 count = 0;

	kernel_read_variable(image, "nr_cpu_ids", &count, sizeof(count));
	g_array_set_size(image->cpu_offsets, MIN(count, MAX_POSSIBLE_CPUS));
	if (!kernel_read_variable(image, "__per_cpu_offset", image->cpu_offsets->data,
				  image->cpu_offsets->len * sizeof(u64)))
		g_array_set_size(image->cpu_offsets, 0);
}

struct kernel_image *kernel_image_of_running(GError **error)
{
	AUTO(kernel_image_free) struct kernel_image *image = kernel_image_new();
	g_autofree char *text = NULL;

	image->memory = open_memory(error);
	if (!image->memory || !shows_addresses(error) ||
	    !g_file_get_contents(KALLSYMS, &text, NULL, error))
		return NULL;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		add_symbol(image, line);
	mark_per_cpu(image->symtab);
	find_ends(image->symtab);
	kernel_image_index(image);
	read_cpu_offsets(image);
	return g_steal_pointer(&image);
}
