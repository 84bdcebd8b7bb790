/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether a program could load the library of `record --alloc`. That library asks too, between
 * vfork() and exec, so this allocates nothing and calls nothing that a sanitizer intercepts.
 */
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The linker's name for the ELF header of the file that this code is in. */
extern const Elf64_Ehdr own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

/* As much of a file as the kernel reads to tell how to run it. */
union file_start {
	Elf64_Ehdr header;
	char text[256];
};

/* False unless the file may be executed and read. */
static inline bool read_file_start(const char *path, union file_start *start)
{
	long fd = syscall(SYS_faccessat, AT_FDCWD, path, X_OK)
			  ? -1
			  : syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	long size = fd < 0 ? -1 : syscall(SYS_pread64, fd, start, sizeof(*start) - 1, 0L);

	if (fd >= 0)
		syscall(SYS_close, fd);
	if (size >= 0)
		start->text[size] = '\0';
	return size >= 0;
}

/* The same for the file that execvp() would find. */
static inline bool search_file_start(const char *name, union file_start *start)
{
	const char *folders = getenv("PATH") ?: "/bin:/usr/bin", *at;
	char path[PATH_MAX];

	for (at = name; *at; at++) {
		if (*at == '/')
			return read_file_start(name, start);
	}
	do {
		size_t length = 0;

		while (*folders && *folders != ':' && length < sizeof(path) - 2)
			path[length++] = *folders++;
		if (length)
			path[length++] = '/';
		for (at = name; *at && length < sizeof(path) - 1;)
			path[length++] = *at++;
		path[length] = '\0';
		if (read_file_start(path, start))
			return true;
	} while (*folders++);
	return false;
}

/* Whether @program, or the interpreter of that script, is 32-bit or for another CPU. */
static inline bool is_foreign_program(const char *program, bool searches_path)
{
	union file_start start = { 0 };
	const unsigned char *identity = start.header.e_ident;

	if (!(searches_path ? search_file_start : read_file_start)(program, &start))
		return false;
	if (start.text[0] == '#' && start.text[1] == '!') {
		union file_start script = start;
		char *name = script.text + 2, *end;

		while (*name == ' ' || *name == '\t')
			name++;
		for (end = name; (unsigned char)*end > ' ';)
			end++;
		*end = '\0';
		if (!read_file_start(name, &start))
			return false;
	}
	return identity[EI_MAG0] == ELFMAG0 && identity[EI_MAG1] == ELFMAG1 &&
	       (identity[EI_CLASS] != own_header.e_ident[EI_CLASS] ||
		start.header.e_machine != own_header.e_machine);
}
