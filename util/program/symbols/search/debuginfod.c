/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/search/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

/* From <elfutils/debuginfod.h>, which the build can then do without. */
typedef void *begin_function(void);
typedef int find_function(void *client, const unsigned char *id, int id_size, char **path);
typedef void end_function(void *client);

struct debuginfod {
	void *library, *client;
	const char *failure;
};

struct debuginfod *debuginfod_new(void)
{
	return g_new0(struct debuginfod, 1);
}

void debuginfod_free(struct debuginfod *servers)
{
	/* The library stays loaded: those that it pulls in do not all survive dlclose(). */
	if (servers->client)
		((end_function *)dlsym(servers->library, "debuginfod_end"))(servers->client);
	g_free(servers);
}

static bool start_client(struct debuginfod *servers)
{
	const char *urls = g_getenv("DEBUGINFOD_URLS");

	if (!urls || !urls[strspn(urls, " ")] || servers->failure)
		return false;
	if (servers->client)
		return true;
	servers->library = dlopen(LIBRARY, RTLD_LAZY);
	if (servers->library)
		servers->client = ((begin_function *)dlsym(servers->library, "debuginfod_begin"))();
	if (!servers->client)
		servers->failure = "cannot load " LIBRARY;
	return servers->client;
}

char *debuginfod_fetch(struct debuginfod *servers, enum debuginfod_file file,
		       const struct build_id *id)
{
	find_function *find;
	char *path = NULL;
	int result;

	if (!id->size || !start_client(servers))
		return NULL;
	find = (find_function *)dlsym(servers->library, file == DEBUGINFOD_EXECUTABLE
								? "debuginfod_find_executable"
								: "debuginfod_find_debuginfo");
	result = find(servers->client, id->bytes, id->size, &path);
	if (result >= 0) {
		close(result);
		return path;
	}
	/* A server that is down would cost its timeout for every object. */
	if (result != -ENOENT && result != -EFBIG)
		servers->failure = g_strerror(-result);
	return NULL;
}

const char *debuginfod_failure(const struct debuginfod *servers)
{
	return servers->failure;
}
