/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ELF files that recorded processes map, and perf's cache of them by build id. */
#pragma once

#include "util/base/notes.h"
#include "util/perfdata/encode.h"
#include "util/program/machine/machine.h"

struct binary {
	char *path; /* as the process named it */
	u64 inode;
	struct build_id build_id; /* its size is 0 if it has none */
	bool used;		  /* see binary_use() */
	int fd;			  /* held from then on; -1 if that failed */
};

/* NULL unless @map is a private one of an ELF file. */
static inline struct binary *binary_of(const struct map *map)
{
	return map->shared ? NULL : map->dso->held;
}

struct binaries;

struct binaries *binaries_new(void);
void binaries_free(struct binaries *binaries);

/* The file of a @map of the process of @tid. NULL unless it is ELF and could be opened. */
struct binary *binaries_find(struct binaries *binaries, s32 tid, const struct map_record *map);

/* Notes that the reports will need @binary, and holds on to it, lest it be replaced. */
void binary_use(struct binary *binary, s32 tid, u64 map_start, u64 map_end);

/* Whether its path leads to it now, as this process sees the file system. */
bool binary_is_in_place(const struct binary *binary);

/* Whether the file that is held still is what was mapped. */
bool binary_is_intact(const struct binary *binary);

/* Puts the build ids of the used binaries, of the kernel and of its vdso. */
void binaries_put_build_ids(const struct binaries *binaries, struct bytes *out, bool in_pipe);

/* Adds the used binaries to the cache, and @with_kernel the kernel's symbols. */
void binaries_cache(const struct binaries *binaries, bool with_kernel, struct notes *notes);

/* Where the cache's entry for @id has, or would have, the @file: "elf", "vdso" or "kallsyms". */
char *cache_path(const struct build_id *id, const char *file);

/* Stores the binary @name, open as @fd: as a hard link if it can, else as a copy. */
bool cache_add_file(const char *name, const struct build_id *id, int fd, GError **error);

bool cache_add_bytes(const char *name, const struct build_id *id, const char *file,
		     const void *bytes, size_t size, GError **error);
