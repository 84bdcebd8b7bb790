/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user is told about symbols: bad options, and objects that have none. */
#pragma once

#include "util/program/symbols/dsos.h"

/* Checks the files that the user named in the options, before any long work. */
bool dsos_check_options(struct dsos *dsos, GError **error);

/*
 * Notes on the files that were wanted and could not be used, with remedies. Files are opened on
 * first use, so call it again after that; it adds only what is new.
 */
void dsos_note_missing(struct dsos *dsos, struct notes *notes);
