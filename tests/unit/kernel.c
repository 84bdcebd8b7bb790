/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's code, symbols and types, from the recorder's excerpt to what naming reads. */
#include "util/arch/kernel.h"
#include "tests/unit.h"
#include "util/arch/x86/x86.h"
#include "util/program/function.h"
#include "util/program/symbols/formats/btf-dwarf.h"
#include "util/program/symbols/kernel/objects.h"
#include "util/program/types/globals.h"
#include "util/program/types/locals.h"
#include "util/record/kernel/snapshot.h"

#define START UINT64_C(0xffffffff81000000)
#define CPU_OFFSET UINT64_C(0xffff888000000000)
#define LOCK UINT64_C(0xffff888012345640)
#define RUNQUEUES 0x30000

/* NULL as from kernel_function_new(). */
static struct decoded_function *assemble(const char *hex)
{
	u8 bytes[64];
	size_t size = bytes_from_hex(hex, bytes);

	return kernel_function_new(&arch_x86_64,
				   &(struct code_bytes){ bytes, START, size, .is_function = true });
}

/* The blamed address of a tick at @offset in the function @name; 0 if it has none. */
static u64 blamed_address(const char *hex, const char *name, u64 offset, struct cpu_state cpu)
{
	AUTO(decoded_function_free) struct decoded_function *function = assemble(hex);
	AUTO(sample_site_free)
	struct sample_site *site = kernel_site_new(function, name, START + offset, NULL);
	u64 values[MAX_SITE_VALUES];

	if (!site || !site->nr_accesses || !site->accesses->blamed ||
	    site->accesses->recalls & solution_apply(&site->solution, &cpu, NULL, values))
		return 0;
	return values[site->accesses->address];
}

TEST(a_system_call_has_the_number_that_every_path_gives_it)
{
	static const struct {
		const char *hex;
		int kind;
		u64 value;
	} cases[] = {
		/* xor %eax,%eax */
		{ "31 c0 0f 05", SOURCE_CONSTANT, 0 },
		/* mov $202,%r9d; 1: mov %r9d,%eax; jz 1b */
		{ "41 b9 ca 00 00 00 44 89 c8 74 fb 0f 05", SOURCE_CONSTANT, 202 },
		/* mov %rdi,%rax; mov %rsi,%rdi */
		{ "48 89 f8 48 89 f7 0f 05", SOURCE_CALLER, X86_RDI },
		/* mov $1,%eax; jz 1f; mov $2,%eax; 1: */
		{ "b8 01 00 00 00 74 05 b8 02 00 00 00 0f 05", SOURCE_UNKNOWN, 0 },
		/* mov (%rdi),%eax */
		{ "8b 07 0f 05", SOURCE_UNKNOWN, 0 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		AUTO(decoded_function_free)
		struct decoded_function *function = assemble(cases[i].hex);
		const struct instruction *call = instruction_at(function, function->end - 2);
		struct register_source source = register_source(function, call, X86_RAX);

		assert_int_equal(call->operation, OP_SYSTEM_CALL);
		assert_int_equal(source.kind, cases[i].kind);
		assert_int_equal(source.constant + source.reg, cases[i].value);
	}
	assert_string_equal(system_call_name(&arch_x86_64, 202), "futex");
	assert_string_equal(system_call_name(&arch_x86_64, 426), "io_uring_enter");
	assert_null(system_call_name(&arch_x86_64, 400));
	assert_null(system_call_name(&arch_x86_64, UINT64_MAX));
}

TEST(per_cpu_data_is_at_the_offset_of_the_sampled_cpu)
{
	/* incq %gs:0x30008; ret */
	const char *hex = "65 48 ff 04 25 08 00 03 00 c3";

	assert_int_equal(
		blamed_address(hex, "count", 9, (struct cpu_state){ .thread_pointer = CPU_OFFSET }),
		CPU_OFFSET + RUNQUEUES + 8);
	assert_int_equal(blamed_address(hex, "count", 9, (struct cpu_state){ 0 }), 0);
}

TEST(a_tick_that_waited_for_interrupts_is_blamed_on_nothing)
{
	struct cpu_state cpu = { .registers[X86_RDI] = LOCK };

	/* lock incl (%rdi); ret: after a nop, after sti, and after popf */
	assert_int_equal(blamed_address("90 f0 ff 07 c3", "unlock", 4, cpu), LOCK);
	assert_int_equal(blamed_address("fb f0 ff 07 c3", "unlock", 4, cpu), 0);
	assert_int_equal(blamed_address("9d 90 90 90 90 f0 ff 07 c3", "unlock", 8, cpu), 0);
}

TEST(spinning_belongs_to_the_lock)
{
	/*
	 * lea 4(%rdi),%rbx; xchg %eax,(%rdi); mov %rsi,%rdi; 1: pause; mov (%rdi),%eax; jz 1b; ret
	 */
	const char *hex = "48 8d 5f 04 87 07 48 89 f7 f3 90 8b 07 74 fa c3";
	struct cpu_state cpu = { .registers = { [X86_RBX] = LOCK + 4, [X86_RDI] = CPU_OFFSET } };

	assert_int_equal(blamed_address(hex, "osq_lock", 13, cpu), LOCK);
	assert_int_equal(blamed_address(hex, "__pv_queued_spin_lock_slowpath", 11, cpu), LOCK);
	assert_int_equal(blamed_address(hex, "poll_flag", 13, cpu), CPU_OFFSET);
}

TEST(a_function_under_a_probe_is_not_read)
{
	/* push %rbx; mov (%rdi),%rax; ret; and padding */
	AUTO(decoded_function_free)
	struct decoded_function *padded = assemble("53 48 8b 07 c3 cc cc");

	assert_non_null(padded);
	assert_null(assemble("53 cc 8b 07 c3 cc cc"));
}

/* struct rq { long flags:3; long nr_running; struct far *next; }, and functions that take one. */
static struct btf *make_types(void)
{
	struct btf *btf = btf__new_empty();
	int number = btf__add_int(btf, "long", 8, BTF_INT_SIGNED), target = number, queue,
	    prototype;

	for (int i = 0; i < 6; i++) {
		int pointer = btf__add_ptr(btf, target);

		target = btf__add_struct(btf, i == 5 ? "rq" : "far", 24);
		btf__add_field(btf, "flags", number, 0, 3);
		btf__add_field(btf, "nr_running", number, 64, 0);
		btf__add_field(btf, "next", pointer, 128, 0);
	}
	btf__add_var(btf, "runqueues", BTF_VAR_GLOBAL_ALLOCATED, target);
	queue = btf__add_ptr(btf, btf__add_type_tag(btf, "rcu", target));
	prototype = btf__add_func_proto(btf, 0);
	btf__add_func_param(btf, "cpu", number);
	btf__add_func_param(btf, "queue", queue);
	btf__add_func(btf, "enqueue", BTF_FUNC_GLOBAL, prototype);
	btf__add_func(btf, "twice", BTF_FUNC_STATIC, prototype);
	btf__add_func(btf, "twice", BTF_FUNC_STATIC, prototype);
	btf__add_struct(btf, "unused", 0);
	return btf;
}

static void add_to_kernel(struct dsos *dsos, enum attachment_kind kind, struct bytes *data)
{
	dsos_add_to_kernel(
		dsos,
		&(struct attachment){ kind, .data = cursor_over(data->data, data->size, false) });
	data->size = 0;
}

/* Saves a kernel as the recorder does, with a byte of its types overwritten if @damaged is one. */
static struct dso *save_kernel(struct dsos *dsos, u32 damaged)
{
	const struct range symbols[] = {
		{ RUNQUEUES, RUNQUEUES + 24, "runqueues", .flags = SYMBOL_DATA | SYMBOL_PER_CPU },
		{ START, START + 1, .what = "enqueue" },
		{ START + 1, START + 2, .what = "twice" },
	};
	AUTO(kernel_image_free) struct kernel_image *image = kernel_image_new();
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GBytes) code = g_bytes_new_static("\xc3", 1);
	struct btf *whole = make_types(), *excerpt;
	g_autofree u8 *raw = NULL;
	const void *types;
	NATIVE_BYTES(data);
	u32 size;

	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
		g_hash_table_add(names, (void *)symbols[i].what);
		put_kernel_symbol(&data, image, &symbols[i]);
	}
	add_to_kernel(dsos, ATTACHMENT_KERNEL_SYMBOLS, &data);
	for (u64 cpu = 0; cpu < 4; cpu++)
		put_u64(&data, CPU_OFFSET + (cpu << 20));
	add_to_kernel(dsos, ATTACHMENT_KERNEL_CPUS, &data);
	for (u64 i = 0; i < 3; i++) {
		put_kernel_code(&data, START + !!i, i < 2 ? code : NULL);
		add_to_kernel(dsos, ATTACHMENT_KERNEL_CODE, &data);
	}
	excerpt = btf_excerpt(whole, names, NULL);
	types = btf__raw_data(excerpt, &size);
	raw = g_memdup2(types, size);
	if (damaged < size)
		raw[damaged] ^= damaged % 2 ? 0x80 : 0x03;
	for (u32 at = 0; at < size; at += 100) {
		put_kernel_types(&data, image->parts->pdata[0], raw + at, MIN(size - at, 100));
		add_to_kernel(dsos, ATTACHMENT_KERNEL_TYPES, &data);
	}
	btf__free(excerpt);
	btf__free(whole);
	return dsos_get(dsos, &(struct dso_origin){ DSO_KERNEL, KERNEL_NAME, .anchor = "_text",
						    .address = START });
}

static int open_recording(void **state)
{
	struct recording *recording = *state = g_new0(struct recording, 1);

	recording->name = "perf.data";
	recording->machine.arch = "x86_64";
	recording->machine.build_ids = g_array_new(false, false, sizeof(struct recorded_build_id));
	return 0;
}

static int close_recording(void **state)
{
	g_array_unref(((struct recording *)*state)->machine.build_ids);
	g_free(*state);
	return 0;
}

TEST(a_saved_kernel_has_its_per_cpu_variables_and_their_types)
{
	AUTO(dsos_free) struct dsos *dsos = dsos_new(*state, &(struct symbol_options){ 0 });
	struct dso *kernel = save_kernel(dsos, UINT32_MAX);
	AUTO(catalog_free) struct catalog *catalog = catalog_new(kernel);
	const struct variable *variable;
	struct kernel_data data;
	const struct type *type;

	assert_false(dsos_find_kernel_data(dsos, CPU_OFFSET + RUNQUEUES + 24, &data));
	assert_false(dsos_find_kernel_data(dsos, RUNQUEUES, &data));
	assert_true(dsos_find_kernel_data(dsos, CPU_OFFSET + (3 << 20) + RUNQUEUES + 8, &data));
	assert_int_equal(data.cpu, 3);
	variable = catalog_find_variable(catalog, data.link_address, 0);
	assert_string_equal(variable->name, "runqueues");
	type = variable->type;
	assert_string_equal(type->name, "struct rq");
	assert_int_equal(type->members[0].bits, 3);
	assert_string_equal(type->members[1].name, "nr_running");
	assert_int_equal(type->members[1].offset, 8);

	/* What is many pointers away keeps its name only. */
	for (int i = 0; i < 5; i++) {
		assert_int_equal(type->nr_members, 3);
		type = type_pointee(type->members[2].type);
	}
	assert_int_equal(type->kind, TYPE_OPAQUE);
	assert_string_equal(type->name, "struct far");
	assert_null(catalog_find_struct(catalog, "unused"));
}

TEST(a_saved_function_has_its_code_and_its_parameters)
{
	AUTO(dsos_free) struct dsos *dsos = dsos_new(*state, &(struct symbol_options){ 0 });
	struct dso *kernel = save_kernel(dsos, UINT32_MAX);
	AUTO(catalog_free) struct catalog *catalog = catalog_new(kernel);
	g_autoptr(GArray) locals = NULL;
	const struct local *queue;
	Dwarf_Die function;

	assert_true(dso_decode(kernel, START)->is_kernel);
	assert_true(catalog_find_function(catalog, START, &function));
	locals = locals_read(catalog, &function, START, START + 1);
	assert_int_equal(locals->len, 1);
	queue = (const struct local *)locals->data;
	assert_int_equal(queue->place, LOCAL_AT_ENTRY);
	assert_int_equal(queue->reg, X86_RSI);
	assert_string_equal(type_pointee(queue->type)->name, "struct rq");

	/* Its code was taken back, and its prototype may be another's. */
	assert_null(dso_decode(kernel, START + 1));
	assert_false(catalog_find_function(catalog, START + 1, &function));
}

TEST(damaged_types_are_survived)
{
	unsigned int nr_typed = 0;

	for (u32 at = 0; at < 600; at++) {
		AUTO(dsos_free) struct dsos *dsos = dsos_new(*state, &(struct symbol_options){ 0 });
		AUTO(catalog_free) struct catalog *catalog = catalog_new(save_kernel(dsos, at));

		nr_typed += catalog_find_variable(catalog, RUNQUEUES, 0) != NULL;
	}
	assert_in_range(nr_typed, 100, 599);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_system_call_has_the_number_that_every_path_gives_it),
		cmocka_unit_test(per_cpu_data_is_at_the_offset_of_the_sampled_cpu),
		cmocka_unit_test(a_tick_that_waited_for_interrupts_is_blamed_on_nothing),
		cmocka_unit_test(spinning_belongs_to_the_lock),
		cmocka_unit_test(a_function_under_a_probe_is_not_read),
		cmocka_unit_test(a_saved_kernel_has_its_per_cpu_variables_and_their_types),
		cmocka_unit_test(a_saved_function_has_its_code_and_its_parameters),
		cmocka_unit_test(damaged_types_are_survived),
	};

	return cmocka_run_group_tests(tests, open_recording, close_recording);
}
