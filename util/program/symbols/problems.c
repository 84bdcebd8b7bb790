/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user is told about symbols: bad options, and objects that have none. */
#include "util/program/symbols/dsos.h"

#include <errno.h>

#include "util/program/symbols/search/debuginfod.h"
#include "util/program/symbols/search/search.h"

#define MAX_LISTED 8

static bool check_vmlinux(struct dsos *dsos, GError **error)
{
	const char *shown = dsos_escape(dsos, dsos->options.vmlinux);
	AUTO(elf_file_close) struct elf_file *file = elf_file_open(dsos->options.vmlinux, false);

	if (!file && errno != ENOEXEC && errno != ENODATA)
		return fail(error, "%s: %s; --vmlinux takes the kernel's ELF file", shown,
			    g_strerror(errno));
	if (!file)
		return fail(
			error,
			"%s: not an ELF file; --vmlinux takes the uncompressed vmlinux, not vmlinuz",
			shown);
	if (!elf_file_has_symtab(file))
		return fail(
			error,
			"%s: it has no symbols; use the vmlinux of the kernel's debug package, or --kallsyms",
			shown);
	return true;
}

static bool check_kallsyms(struct dsos *dsos, GError **error)
{
	const char *shown = dsos_escape(dsos, dsos->options.kallsyms);
	const struct symbol_list *list = find_kallsyms(dsos, KALLSYMS_OPTION);

	if (!list)
		return fail(error, "%s: %s; --kallsyms takes a copy of /proc/kallsyms", shown,
			    errno == EILSEQ ? "not ASCII or UTF-8 text" : g_strerror(errno));
	if (!list->symtab->len)
		return fail(
			error,
			"%s: no kernel symbol with an address; copy /proc/kallsyms as root, since others see zeros",
			shown);
	return true;
}

bool dsos_check_options(struct dsos *dsos, GError **error)
{
	const struct symbol_options *options = &dsos->options;

	if (options->symfs && !g_file_test(options->symfs, G_FILE_TEST_IS_DIR))
		return fail(
			error,
			"%s: not a directory; --symfs takes a copy of the recorded machine's root",
			dsos_escape(dsos, options->symfs));
	return (!options->vmlinux || check_vmlinux(dsos, error)) &&
	       (!options->kallsyms || check_kallsyms(dsos, error));
}

/* Names, each once, of which only the first few are spelt out. */
struct listing {
	GString *text;
	GHashTable *seen;
};

static void list_object(struct listing *listing, const struct object *object, const char *why)
{
	const struct dso *dso = &object->dso;

	if (!listing->text) {
		listing->text = g_string_new(NULL);
		listing->seen = g_hash_table_new(g_str_hash, g_str_equal);
	}
	if (!g_hash_table_add(listing->seen, (void *)dso->long_name) ||
	    g_hash_table_size(listing->seen) > MAX_LISTED)
		return;
	g_string_append_printf(listing->text, "%s%s", listing->text->len ? ", " : "",
			       dso->origin.kind == DSO_MODULE ? dso->name : dso->long_name);
	if (why)
		g_string_append_printf(listing->text, " (%s)", why);
}

/* NULL if nothing was listed. */
static char *finish_listing(struct listing *listing)
{
	guint count;

	if (!listing->text)
		return NULL;
	count = g_hash_table_size(listing->seen);
	if (count > MAX_LISTED)
		g_string_append_printf(listing->text, " and %u more", count - MAX_LISTED);
	g_hash_table_unref(listing->seen);
	return g_string_free(listing->text, false);
}

enum remedy {
	REMEDY_ARCHIVE,
	REMEDY_SYMFS,
	REMEDY_PUT_BACK,
	REMEDY_RECORD_AGAIN,
	REMEDY_PERMISSION,
	REMEDY_DEBUG_FILES,
	REMEDY_KERNEL,
	REMEDY_JIT,
	REMEDY_OTHER_JIT_MAP,
};

static const char *const remedies[] = {
	[REMEDY_ARCHIVE] =
		"Run 'perf archive' on the recorded machine and unpack it into ~/.debug, "
		"or give a copy of its files with --symfs.",
	[REMEDY_SYMFS] = "Give a copy of the recorded machine's files with --symfs; "
			 "'--symfs /' vouches for those here.",
	[REMEDY_PUT_BACK] = "Put the recorded build back, or record again.",
	[REMEDY_RECORD_AGAIN] =
		"Record again; or put the recorded build back, and vouch for it with '--symfs /'.",
	[REMEDY_PERMISSION] = "Run this as a user who may read it.",
	[REMEDY_DEBUG_FILES] = "Install the debug packages, set DEBUGINFOD_URLS, or record a build "
			       "that is not stripped.",
	[REMEDY_KERNEL] = "For the kernel, give the recorded build's --vmlinux, or --kallsyms with "
			  "that machine's /proc/kallsyms.",
	[REMEDY_JIT] =
		"Record again, and have the runtime write its map: node --perf-basic-prof, "
		"java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, python -X perf.",
	[REMEDY_OTHER_JIT_MAP] =
		"If that map is the recorded process's after all, vouch for it with '--symfs /'.",
};

static enum remedy remedy_for(const struct object *object)
{
	enum dso_kind kind = object->dso.origin.kind;
	bool has_id = object->dso.build_id.size;

	if (kind == DSO_KERNEL || kind == DSO_MODULE)
		return REMEDY_KERNEL;
	if (kind == DSO_VDSO)
		return REMEDY_ARCHIVE;
	if (object->code)
		return REMEDY_DEBUG_FILES;
	if (object->refusal == REFUSED_FORBIDDEN)
		return REMEDY_PERMISSION;
	if (kind == DSO_JIT)
		return object->refusal ? REMEDY_OTHER_JIT_MAP : REMEDY_JIT;
	/* An archive holds only files whose build ids are in the recording. */
	if (recorded_elsewhere(object->dsos))
		return has_id ? REMEDY_ARCHIVE : REMEDY_SYMFS;
	return has_id ? REMEDY_PUT_BACK : REMEDY_RECORD_AGAIN;
}

static char *cause_of_stripped(const struct object *object)
{
	g_autofree char *link = elf_file_debuglink(object->code, NULL);

	if (object->other_build && strcmp(object->other_build, object->dso.long_name) != 0)
		return g_strdup_printf("stripped, and %s has another build id",
				       object->other_build);
	/* Distributions name the file after the build id, which tells a reader nothing. */
	if (link && g_str_has_prefix(link, object->dso.name))
		return g_strdup_printf("stripped, and %s is not beside it", link);
	return g_strdup("stripped");
}

static char *cause_of(const struct object *object)
{
	static const char *const refusals[] = {
		[REFUSED_FORBIDDEN] = "permission denied",
		[REFUSED_CHANGED] = "it has changed since the recording",
		[REFUSED_FOREIGN] = "recorded on another machine, without a build id",
		[REFUSED_EARLIER_PROCESS] = "it was written before the recorded process started",
		[REFUSED_LATER_PROCESS] = "it was written after the recorded process ended",
	};
	const struct dso_origin *origin = &object->dso.origin;
	const struct symbol_list *given = object->dsos->kallsyms[KALLSYMS_OPTION];
	const struct symbol_list *running = object->dsos->kallsyms[KALLSYMS_RUNNING];

	if (object->code)
		return cause_of_stripped(object);
	if (origin->kind == DSO_KERNEL && given)
		return g_strdup_printf("the --kallsyms file lacks %s",
				       dsos_escape(object->dsos, origin->anchor));
	if (origin->kind == DSO_KERNEL && running && !running->symtab->len)
		return g_strdup("/proc/kallsyms shows its addresses only to root");
	if (object->refusal || !object->other_build)
		return g_strdup(refusals[object->refusal]);
	if (!strcmp(object->other_build, object->dso.long_name))
		return g_strdup("the file here has another build id");
	return g_strdup_printf("%s has another build id", object->other_build);
}

static bool lacks_symbols(const struct object *object)
{
	if ((object->dso.origin.kind == DSO_USER && !dso_is_file(&object->dso)) || object->unmapped)
		return false;
	/* The recorder named its methods. What is left are stubs, or was gone too soon. */
	if (object->runtime_was_read)
		return false;
	/* Every vdso is stripped, and the user's build has no say in that. */
	if (object->dso.origin.kind == DSO_VDSO && object->code)
		return false;
	/* Whoever wanted the code of a file that was refused should hear why. */
	if (!object->asked)
		return object->loaded && object->dso.origin.kind == DSO_USER && !object->code &&
		       !object->full && (object->refusal || object->other_build);
	/* A stripped file still has the symbols that it exports, which may have been enough. */
	return !object->symtab->len || (object->stripped && object->missed);
}

static void note_lacking(struct dsos *dsos, struct notes *notes)
{
	g_autoptr(GString) advice = g_string_new(NULL);
	struct listing listing = { 0 };
	g_autofree char *names = NULL;
	unsigned int needed = 0;

	for (guint i = 0; i < dsos->objects->len; i++) {
		struct object *object = dsos->objects->pdata[i];

		if (!object->lack_noted && lacks_symbols(object)) {
			g_autofree char *cause = cause_of(object);

			object->lack_noted = true;
			list_object(&listing, object, cause);
			needed |= BIT(remedy_for(object));
		}
	}
	for (size_t i = 0; i < G_N_ELEMENTS(remedies); i++) {
		if (needed & BIT(i))
			g_string_append_printf(advice, " %s", remedies[i]);
	}
	names = finish_listing(&listing);
	if (names)
		notes_add(notes, "no symbols for %s.%s", names, advice->str);
}

/* Under kptr_restrict the recorder cannot see the anchor's address, so KASLR cannot be undone. */
static bool is_unplaced_kernel(const struct object *object)
{
	return object->dso.origin.kind == DSO_KERNEL && !object->dso.origin.address &&
	       object->symtab->len && !object->dsos->options.kallsyms;
}

static void note_suspicion(struct dsos *dsos, enum suspicion suspicion, const char *why,
			   struct notes *notes)
{
	struct listing listing = { 0 };
	g_autofree char *names = NULL;

	for (guint i = 0; i < dsos->objects->len; i++) {
		struct object *object = dsos->objects->pdata[i];

		if (object->suspicion == suspicion && !object->suspicion_noted) {
			object->suspicion_noted = true;
			list_object(&listing, object, NULL);
		}
	}
	names = finish_listing(&listing);
	if (names)
		notes_add(notes, "names may be wrong in %s: %s. Record with --buildid-mmap.", names,
			  why);
}

static void note_own_problems(const struct object *object, struct notes *notes)
{
	const char *rewritten = object_rewritten_file(object);

	if (object->asked && is_unplaced_kernel(object))
		notes_add(
			notes,
			"kernel names may be wrong: the recording does not say where the kernel was loaded. Record as root, or give --kallsyms from the same boot.");
	if (object->unmapped)
		notes_add(
			notes,
			"%s could not be mapped into memory, so its names are missing; raise 'ulimit -v', or free some memory",
			object->unmapped);
	if (object->debug_problem)
		notes_add(notes, "debug information is missing for %s: %s", object->dso.long_name,
			  object->debug_problem);
	if (rewritten)
		notes_add(notes,
			  "%s was written to while it was being read, so its names may be wrong",
			  rewritten);
}

void dsos_note_missing(struct dsos *dsos, struct notes *notes)
{
	const char *failure = debuginfod_failure(dsos->debuginfod);

	note_lacking(dsos, notes);
	note_suspicion(dsos, SUSPECT_UNCHECKED,
		       "the recording has no build id to check the file by", notes);
	note_suspicion(dsos, SUSPECT_LATE_ID,
		       "the file was replaced, perhaps before perf read its build id", notes);
	for (guint i = 0; i < dsos->objects->len; i++)
		note_own_problems(dsos->objects->pdata[i], notes);
	if (failure)
		notes_add(notes, "gave up on the servers in DEBUGINFOD_URLS: %s", failure);
}
