/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an address alone tells: a variable, a symbol, a kernel allocation, or just a mapping. */
#pragma once

#include "util/naming/fields.h"
#include "util/naming/sites.h"

struct places *places_new(struct session *session, struct flow_cache *flows);
void places_free(struct places *places);

/* Describes what lay at @address for the process, and at the time, of @access, which @site made. */
void places_find(struct places *places, const struct site *site, const struct access *access,
		 u64 address, struct object_key *key);
