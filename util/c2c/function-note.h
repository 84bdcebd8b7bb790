/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the user what the function hierarchy leaves out. */
#pragma once

#include "util/c2c/function.h"

/* The text for functions->note, once the readers are ranked; NULL if there is nothing to say. */
char *c2c_functions_describe_gaps(const struct c2c_functions *functions);
