/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the .dwo files of -gsplit-dwarf, or their package, may be. libdw checks their ids. */
#include "util/program/symbols/search/search.h"

#include <dwarf.h>

#define FIRST_LIBDW_WITH_DWP "0.191"
/* If none of so many units is in any folder, the rest will not be. */
#define MAX_UNITS_TRIED 32

/* What a skeleton unit says of its .dwo file. */
struct split_name {
	const char *name;
	const char *directory; /* of the build; relative after -ffile-prefix-map */
};

static struct split_name split_name_of(Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute));

	if (!name)
		name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
	return (struct split_name){
		name ?: "",
		dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute)) ?: "."
	};
}

static bool reads_packages(void)
{
	return strverscmp(dwfl_version(NULL), FIRST_LIBDW_WITH_DWP) >= 0;
}

/* The path of the program that has a .dwp beside it, or NULL. */
static char *find_packaged(const struct object *object)
{
	g_autofree char *path = OBJECT_PATH(object, object->dso.origin.path);
	g_autofree char *package = g_strconcat(path, ".dwp", NULL);

	return g_file_test(package, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

/* Where a build may have run: a program is often in a folder below that, or was moved with it. */
static GPtrArray *list_folders(const struct object *object, struct split_name split)
{
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *path = g_strdup(object->dso.origin.path);

	if (split.directory[0] == '/')
		g_ptr_array_add(folders, OBJECT_PATH(object, split.directory));
	for (char *slash; (slash = strrchr(path, '/'));) {
		*slash = '\0';
		g_ptr_array_add(folders, OBJECT_PATH(object, path, "/"));
	}
	g_ptr_array_add(folders, g_get_current_dir());
	return folders;
}

/* The .dwo file that libdw finds when it starts from @folder, or NULL. */
static char *find_from(const char *folder, struct split_name split)
{
	char *paths[] = { g_build_filename(folder, split.name, NULL),
			  g_build_filename(folder, split.directory, split.name, NULL) };
	char *found = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		if (!found && (!i || split.directory[0] != '/') &&
		    g_file_test(paths[i], G_FILE_TEST_IS_REGULAR))
			found = g_canonicalize_filename(paths[i], NULL);
		g_free(paths[i]);
	}
	return found;
}

/* The folder from which libdw finds the file, or NULL. */
static char *find_folder(const struct object *object, struct split_name split)
{
	g_autoptr(GPtrArray) folders = list_folders(object, split);

	for (guint i = 0; split.name[0] != '/' && i < folders->len; i++) {
		g_autofree char *found = find_from(folders->pdata[i], split);

		if (found)
			return g_strdup(folders->pdata[i]);
	}
	return NULL;
}

/* Any path in @folder that is no link to elsewhere, or NULL. */
static char *any_entry(const char *folder)
{
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* A path to pose as, so that libdw finds @skeleton's unit; or NULL. */
static char *find_pose(const struct object *object, Dwarf_Die *skeleton)
{
	char *program = reads_packages() ? find_packaged(object) : NULL;
	g_autofree char *folder = program ? NULL : find_folder(object, split_name_of(skeleton));

	return folder ? any_entry(folder) : program;
}

void split_dwarf_locate(struct object *object, const struct elf_file *file,
			struct dwarf_file *opened)
{
	g_autofree char *pose = NULL;
	struct elf_section addresses;
	unsigned int nr_tried = 0;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	u8 type;

	/* Split units cannot be relocated, so their addresses are all in this section. */
	if (!elf_file_section(file, ".debug_addr", &addresses))
		return;
	while (!pose && nr_tried < MAX_UNITS_TRIED &&
	       !dwarf_get_units(opened->dwarf, unit, &unit, NULL, &type, &die, NULL)) {
		if (type == DW_UT_skeleton) {
			pose = find_pose(object, &die);
			nr_tried++;
		}
	}
	if (pose)
		dwarf_file_pose_as(opened, file, pose);
}

static void blame_package(struct object *object, const char *program)
{
	if (reads_packages())
		object_set_debug_problem(
			object,
			"%s.dwp is damaged or of another build; make it again from this build's .dwo files",
			program);
	else
		object_set_debug_problem(object,
					 "%s.dwp takes libdw " FIRST_LIBDW_WITH_DWP
					 " to read, and this is %s; put the .dwo files back",
					 program, dwfl_version(NULL));
}

void split_dwarf_blame(struct object *object, Dwarf_Die *skeleton)
{
	struct split_name split = split_name_of(skeleton);
	g_autofree char *program = NULL, *folder = NULL, *path = NULL;

	if (object->debug_problem)
		return;
	program = find_packaged(object);
	folder = find_folder(object, split);
	path = folder ? find_from(folder, split)
		      : g_canonicalize_filename(split.name,
						split.directory[0] == '/' ? split.directory : "/");
	if (folder || (split.name[0] == '/' && g_file_test(path, G_FILE_TEST_EXISTS)))
		object_set_debug_problem(
			object, "%s is damaged or of another build; put the recorded build's back",
			path);
	else if (program)
		blame_package(object, program);
	else if (split.name[0] == '/' || split.directory[0] == '/')
		object_set_debug_problem(object, "%s is missing; put it back", path);
	else
		object_set_debug_problem(
			object, "%s was not found; run this in the folder where it was built",
			path + 1);
}
