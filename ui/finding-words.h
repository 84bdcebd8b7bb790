/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sentences on findings that the text, the browser and the page share. */
#pragma once

#include "util/advice/findings.h"

/* "45% of the CPU time; a fix gains 3.1x (2.6 to 3.7)". NULL if neither is known. */
char *describe_cost(const struct finding *finding, enum evidence evidence);

/* The sentences that say how much a run without findings could have shown. May be empty. */
char *describe_limits(const struct findings *findings);

/* A sentence on field->allocated. Free it. */
char *describe_allocation(const struct finding_field *field);
