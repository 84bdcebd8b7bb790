/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an object tells of programs that real compilers made. Addresses come from binutils. */
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "tests/unit.h"
#include "util/program/symbols/debug-info.h"
#include "util/program/symbols/dsos.h"

static const char source[] = "int puts(const char *);\n"
			     "static volatile long counter[4];\n"
			     "static inline __attribute__((always_inline)) void bump(void) {\n"
			     "	counter[1] = 7; __asm__ volatile(\"mark: nop\");\n"
			     "}\n"
			     "__attribute__((noinline)) void work(void) {\n"
			     "	bump();\n"
			     "}\n"
			     "int main(void) { work(); return puts(\"\"); }\n";

struct fixture {
	struct recording recording;
	struct dsos *dsos;
};

/* Runs a shell command, and returns the hexadecimal number that its output starts with. */
static G_GNUC_PRINTF(1, 2) u64 shell(const char *format, ...)
{
	g_autofree char *command = NULL, *output = NULL;
	va_list args;
	int status;

	va_start(args, format);
	command = g_strdup_vprintf(format, args);
	va_end(args);
	if (!g_spawn_sync(NULL, (char *[]){ "/bin/sh", "-ec", command, NULL }, NULL,
			  G_SPAWN_DEFAULT, NULL, NULL, &output, NULL, &status, NULL) ||
	    status)
		fail_msg("failed: %s", command);
	return g_ascii_strtoull(output, NULL, 16);
}

static u64 address_of(const char *file, const char *name)
{
	return shell("nm %s | grep ' %s$'", file, name);
}

static int set_up(void **state)
{
	struct fixture *fixture = g_new0(struct fixture, 1);

	fixture->recording.machine.build_ids =
		g_array_new(false, false, sizeof(struct recorded_build_id));
	fixture->dsos = dsos_new(&fixture->recording, &(struct symbol_options){ 0 });
	*state = fixture;
	return !g_file_set_contents("app.c", source, -1, NULL);
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	dsos_free(fixture->dsos);
	g_array_unref(fixture->recording.machine.build_ids);
	g_free(fixture);
	return 0;
}

static struct dso *open_object(void **state, enum dso_kind kind, const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name, NULL);

	return dsos_get(((struct fixture *)*state)->dsos,
			&(struct dso_origin){ .kind = kind, .path = path });
}

static u64 offset_of(struct dso *dso, u64 address)
{
	u64 offset, back;

	assert_true(dso_offset(dso, address, &offset));
	assert_true(dso_link_address(dso, offset, &back));
	assert_int_equal(back, address);
	return offset;
}

static const char *name_at(struct dso *dso, u64 address)
{
	const struct symbol *symbol = dso_find_symbol(dso, offset_of(dso, address));

	return symbol ? symbol->name : "nothing";
}

static void assert_inlined_at(struct dso *dso, u64 offset)
{
	g_autoptr(GArray) array = dso_inline_frames(dso, offset);
	const struct inline_frame *frames = (const struct inline_frame *)array->data;
	g_autofree char *path = g_canonicalize_filename("app.c", NULL);
	g_autofree char *label = dso_source_label(dso, offset);

	assert_string_equal(label, "app.c:4");
	assert_int_equal(array->len, 2);
	assert_string_equal(frames[0].name, "bump");
	assert_int_equal(frames[0].source.line, 4);
	assert_string_equal(frames[1].name, "work");
	assert_int_equal(frames[1].source.line, 7);
	assert_string_equal(frames[1].source.path, path);
}

TEST(every_form_of_dwarf_gives_lines_and_inlined_frames)
{
	static const char *const compilers[] = {
		"gcc -gdwarf-4 -no-pie",
		"gcc -gdwarf-5 -gz",
		"gcc -g -gsplit-dwarf",
		"gcc -g -flto",
		"clang -gdwarf-5 -ffunction-sections",
		"gcc -g -Wl,--compress-debug-sections=zstd",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
		g_autofree char *name = g_strdup_printf("form%zu", i);
		struct dso *dso = open_object(state, DSO_USER, name);

		if (strstr(compilers[i], "zstd") && !shell("ld --help | grep -c zstd || true"))
			continue;
		shell("%s -O1 app.c -o %s", compilers[i], name);
		assert_inlined_at(dso, offset_of(dso, address_of(name, "mark")));
	}
}

TEST(dwz_s_shared_file_is_used_if_it_is_the_right_one)
{
	struct dso *twin = open_object(state, DSO_USER, "twin");
	struct dso *dso = open_object(state, DSO_USER, "first");

	shell("gcc -g -O1 app.c -o first; cp first twin; dwz -m shared -r first twin");
	assert_inlined_at(dso, offset_of(dso, address_of("first", "mark")));
	assert_non_null(dwarf_getalt(dso_dwarf(dso)));
	shell("rm shared; cp first shared");
	assert_non_null(dso_dwarf(twin));
	assert_null(dwarf_getalt(dso_dwarf(twin)));
}

TEST(a_module_is_laid_out_and_relocated)
{
	static const char *const targets[] = { "x86_64-linux",	  "x86_64-linux -gz",
					       "aarch64-linux",	  "powerpc64-linux -gz",
					       "powerpc64-linux", "i386-linux" };

	for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
		g_autofree char *name = g_strdup_printf("module%zu.ko", i);

		/* The 32 bytes before the function are resident; the 64 before those are not. */
		shell("printf '%%s\\n' '.section .init.text,\"ax\"' '.skip 64' '.section .first,\"ax\"' "
		      "'.skip 32' | sed 's/\"/\\\\\"/g; s/.*/__asm__(\"&\");/' >head.h; "
		      "clang --target=%s -g -O1 -ffunction-sections -include head.h -c app.c -o %s",
		      targets[i], name);
		assert_inlined_at(open_object(state, DSO_MODULE, name),
				  32 + address_of(name, "mark"));
	}
}

TEST(variables_stubs_and_bytes)
{
	struct dso *dso = open_object(state, DSO_USER, "plain");
	const struct symbol *variable;
	u64 counter, start;
	size_t size;

	shell("gcc -O1 app.c -o plain");
	counter = address_of("plain", "counter");
	variable = dso_find_variable(dso, counter + 31, &start);
	assert_string_equal(variable->name, "counter");
	assert_int_equal(start, counter);
	assert_int_equal(variable->end - variable->start, 32);
	assert_ptr_equal(dso_find_symbol(dso, offset_of(dso, counter)), variable);
	assert_null(dso_find_variable(dso, address_of("plain", "work"), &start));
	assert_null(dso_bytes(dso, counter, &size));
	assert_memory_equal(dso_bytes(dso, 0, &size), ELFMAG, SELFMAG);
	assert_false(dso_offset(dso, counter + 0x100000, &start));
	assert_string_equal(name_at(dso, shell("objdump -d plain | grep '<puts@plt>:'") + 4),
			    "puts@plt");
	assert_string_equal(
		name_at(dso, shell("objdump -h plain | awk '$2 == \".plt\" { print $4 }'")),
		".plt");
}

TEST(a_stripped_program_keeps_its_bounds_and_unwinding_rules)
{
	struct dso *dso = open_object(state, DSO_USER, "stripped");
	g_autofree Dwarf_Frame *frame = NULL;
	u64 mark, start, end;

	shell("gcc -O1 app.c -o whole; strip whole -o stripped");
	mark = address_of("whole", "mark");
	assert_string_equal(name_at(dso, mark), "nothing");
	assert_true(dso_function_bounds(dso, mark, &start, &end));
	assert_int_equal(start, address_of("whole", "work"));
	assert_int_equal(end - start, shell("nm -S whole | awk '$4 == \"work\" { print $2 }'"));
	frame = dso_find_frame(dso, mark);
	assert_true(dwarf_frame_info(frame, &start, &end, NULL) >= 0);
	assert_in_range(mark, start, end - 1);
	assert_false(dso_function_bounds(dso, 16, &start, &end));
	assert_null(dso_find_frame(dso, 16));
}

TEST(programs_of_other_machines)
{
	static const char *const targets[] = { "i386", "thumbv7", "aarch64_be" };

	for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
		struct dso *dso = open_object(state, DSO_USER, targets[i]);
		u64 work;

		shell("clang --target=%s-linux -g -O1 -fPIC -shared -nostdlib -fuse-ld=lld app.c -o %s",
		      targets[i], targets[i]);
		work = address_of(targets[i], "work") & ~1ULL;
		assert_string_equal(name_at(dso, work), "work");
		assert_inlined_at(dso, offset_of(dso, address_of(targets[i], "mark")));
		/* Its last stub is for the last function that it calls. */
		if (i != 1)
			assert_string_equal(
				name_at(dso,
					shell("objdump -h %s | awk '$2 == \".plt\" { print \"0x\" $3 \"+0x\" $4 }' | { read -r sum; printf %%x $(($sum - 1)); }",
					      targets[i])),
				"puts@plt");
	}
}

static void say_recorded_here(struct fixture *fixture)
{
	static struct utsname here;

	uname(&here);
	fixture->recording.machine.hostname = here.nodename;
	fixture->recording.machine.os_release = here.release;
}

TEST(the_running_vdso_serves_only_its_own_machine)
{
	struct fixture *fixture = *state;
	struct dso_origin origin = { .kind = DSO_VDSO, .path = "[vdso]" };
	u64 start, end;

	if (!getauxval(AT_SYSINFO_EHDR))
		skip();
	assert_false(dso_symbol_range(dsos_get(fixture->dsos, &origin), &start, &end));
	say_recorded_here(fixture);
	origin.inode++;
	assert_true(dso_symbol_range(dsos_get(fixture->dsos, &origin), &start, &end));
	assert_non_null(dso_find_symbol(dsos_get(fixture->dsos, &origin), start));
	origin.build_id = (struct build_id){ "other", 5 };
	assert_false(dso_symbol_range(dsos_get(fixture->dsos, &origin), &start, &end));
}

TEST(only_a_vdso_that_is_missing_gets_a_note)
{
	struct fixture *fixture = *state;
	struct dso_origin origin = { .kind = DSO_VDSO, .path = "[vdso]" };
	AUTO(notes_free) struct notes *notes = notes_new();

	if (!getauxval(AT_SYSINFO_EHDR))
		skip();
	say_recorded_here(fixture);
	assert_null(dso_find_symbol(dsos_get(fixture->dsos, &origin), 1));
	dsos_note_missing(fixture->dsos, notes);
	assert_int_equal(notes->lines->len, 0);
	origin.build_id = (struct build_id){ "other", 5 };
	assert_null(dso_find_symbol(dsos_get(fixture->dsos, &origin), 1));
	dsos_note_missing(fixture->dsos, notes);
	assert_int_equal(notes->lines->len, 1);
}

#define OBJECT_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		OBJECT_TEST(every_form_of_dwarf_gives_lines_and_inlined_frames),
		OBJECT_TEST(dwz_s_shared_file_is_used_if_it_is_the_right_one),
		OBJECT_TEST(a_module_is_laid_out_and_relocated),
		OBJECT_TEST(variables_stubs_and_bytes),
		OBJECT_TEST(a_stripped_program_keeps_its_bounds_and_unwinding_rules),
		OBJECT_TEST(programs_of_other_machines),
		OBJECT_TEST(the_running_vdso_serves_only_its_own_machine),
		OBJECT_TEST(only_a_vdso_that_is_missing_gets_a_note),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
