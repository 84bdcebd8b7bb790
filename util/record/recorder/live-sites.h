/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works out, while the program runs, which memory a sample was on. */
#pragma once

#include "util/arch/site.h"
#include "util/record/recorder/tasks.h"

struct live_sites *live_sites_new(struct skids skids);
void live_sites_free(struct live_sites *sites);

/*
 * The site of a @sample in user code, or of its call if it is in a helper. NULL if its code cannot
 * be read. It lasts until the next call.
 */
const struct sample_site *live_sites_find(struct live_sites *sites,
					  const struct live_thread *thread,
					  const struct sample *sample);

/* Fills the MAX_SITE_VALUES @values of that @site. Returns the recalls that failed. */
u32 live_site_evaluate(const struct sample_site *site, const struct live_thread *thread,
		       const struct sample *sample, u64 *values);
