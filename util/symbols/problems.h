/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user is told about symbols: bad options, and objects that have none. */
#pragma once

#include "util/symbols/dsos.h"

/* Checks the files that the user named in the options, before any long work. */
bool dsos_check_options(struct dsos *dsos, GError **error);

/* One note on the objects that were asked for symbols and had none, with how to get them. */
void dsos_note_missing(const struct dsos *dsos, struct notes *notes);
