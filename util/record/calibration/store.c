/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/calibration/store.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "util/base/regular-file.h"
#include "util/record/cpu.h"
#include "util/record/recorder/proc.h"

#define PREFIX "calibration-"

/* Seconds. One that was taken on a busy machine serves so long, and is then tried again. */
#define BUSY_LIFETIME 600
/* Seconds. Older files are mostly of earlier boots, and are removed. */
#define LIFETIME (30L * 24 * 3600)

enum shelf {
	IN_CACHE,
	IN_TEMPORARY,
	NR_SHELVES
};

/*
 * Machines share homes, and a guest may have its host's. The boot's id tells them apart, and is the
 * same in all containers. A virtual machine can move to another CPU without booting.
 */
static char *file_name(void)
{
	g_autofree char *boot = proc_read("/proc/sys/kernel/random/boot_id");
	g_autofree char *cpu = cpu_model();
	g_autofree char *key = g_strjoin("\n", VERSION, boot ?: g_get_host_name(), cpu, NULL);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);

	return g_strdup_printf(PREFIX "%.16s", digest);
}

static bool is_ours(const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_uid == geteuid();
}

/* Under `sudo -E` the home is another user's, who could not remove what we made there. */
static char *find_cache(void)
{
	const char *chosen = g_getenv("XDG_CACHE_HOME"), *home = g_getenv("HOME");
	g_autofree char *cache = NULL, *parent = NULL;

	if (chosen && g_path_is_absolute(chosen))
		cache = g_strdup(chosen);
	else if (home && g_path_is_absolute(home))
		cache = g_build_filename(home, ".cache", NULL);
	else
		return NULL;
	parent = g_path_get_dirname(cache);
	return is_ours(access(cache, F_OK) ? parent : cache)
		       ? g_build_filename(cache, "perf-c2c", NULL)
		       : NULL;
}

/* NULL unless it is a folder of ours: anyone can make one of that name in /tmp. */
static char *find_folder(enum shelf shelf, bool makes)
{
	g_autofree char *folder =
		shelf == IN_CACHE ? find_cache()
				  : g_strdup_printf("%s/perf-c2c-%u", g_get_tmp_dir(), geteuid());
	struct stat status;

	/* In the cache, other users must reach the library of --alloc. */
	if (folder && makes)
		g_mkdir_with_parents(folder, shelf == IN_CACHE ? 0755 : 0700);
	if (!folder || lstat(folder, &status) || !S_ISDIR(status.st_mode) ||
	    status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
		return NULL;
	return g_steal_pointer(&folder);
}

/* A file server's clock may be ahead of ours. */
static time_t age_of(const struct stat *file)
{
	return ABS(time(NULL) - file->st_mtime);
}

static bool load_file(const char *path, struct attached_calibration *calibration)
{
	u8 bytes[sizeof(*calibration)];
	int fd = file_open_regular(path);
	struct stat file;
	bool is_read;

	if (fd < 0)
		return false;
	is_read = !fstat(fd, &file) && read(fd, bytes, sizeof(bytes)) == sizeof(bytes);
	close(fd);
	return is_read && take_calibration(cursor_over(bytes, sizeof(bytes), false), calibration) &&
	       (calibration->is_together || age_of(&file) < BUSY_LIFETIME);
}

bool calibration_load(struct attached_calibration *calibration)
{
	g_autofree char *name = file_name();

	for (enum shelf shelf = 0; shelf < NR_SHELVES; shelf++) {
		g_autofree char *folder = find_folder(shelf, false);
		g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;

		if (path && load_file(path, calibration))
			return true;
	}
	return false;
}

static void remove_old_files(const char *folder)
{
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		struct stat file;

		if (g_str_has_prefix(name, PREFIX) && !lstat(path, &file) &&
		    age_of(&file) > LIFETIME)
			unlink(path);
	}
}

void calibration_save(const struct attached_calibration *calibration)
{
	g_autofree char *name = file_name();
	struct rlimit size;
	NATIVE_BYTES(data);

	put_calibration(&data, calibration);
	/* Writing past `ulimit -f` would end the process. */
	if (!getrlimit(RLIMIT_FSIZE, &size) && size.rlim_cur < data.size)
		return;
	for (enum shelf shelf = 0; shelf < NR_SHELVES; shelf++) {
		g_autofree char *folder = find_folder(shelf, true);
		g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;

		if (path &&
		    g_file_set_contents_full(path, (const char *)data.data, (gssize)data.size,
					     G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL)) {
			remove_old_files(folder);
			return;
		}
	}
}
