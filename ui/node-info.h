/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The last column of a line's details: the NUMA nodes of the CPUs that made a row's accesses. */
#pragma once

#include "util/views/c2c/hists.h"

enum node_info {
	NODE_INFO_IDS,
	NODE_INFO_SHARES, /* -N */
	NODE_INFO_CPUS,	  /* -NN */
	NR_NODE_INFOS
};

const char *node_info_title(enum node_info info, enum c2c_display display);

void node_info_append(GString *cell, const struct c2c_hists *hists, const struct c2c_row *row,
		      enum node_info info);
