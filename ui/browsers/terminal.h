/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The terminal: the only file that knows S-Lang. While it is open, a signal that ends the program
 * first puts the terminal back as it was.
 */
#pragma once

#include "util/base/base.h"

#define CONTROL(letter) ((letter)&0x1f)

/* A key is a byte, or one of these. */
enum key {
	KEY_TAB = '\t',
	KEY_ENTER = '\r',
	KEY_ESCAPE = 0x1b,
	KEY_BACKSPACE = 0x7f,
	KEY_UP = 0x100,
	KEY_DOWN,
	KEY_LEFT,
	KEY_RIGHT,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
	KEY_HOME,
	KEY_END,
	KEY_BACK_TAB,
	KEY_F1,
	KEY_REDRAW, /* no key that we know: the size may have changed */
	KEY_CLOSED, /* there will be no more keys */
};

enum style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_HEADING,
	STYLE_SELECTED,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_ASIDE,
	NR_STYLES,
	STYLE_MARKED = 8, /* may be added to any other */
};

/* Takes over stdout's screen. Keys come from /dev/tty, so stdin may be a recording. */
bool terminal_open(GError **error);
void terminal_close(void);

int terminal_width(void);
int terminal_height(void);

/* Drawing goes to a buffer, which terminal_show() brings to the screen. */
void terminal_clear(void);
void terminal_fill_row(int y, enum style style);
void terminal_show(void);

/*
 * Draws escaped @text at @x, which may be negative, less what lies left of @margin or off the
 * screen. Returns the column after it. The terminal's cursor is left there.
 */
int terminal_write(int y, int x, int margin, const char *text, enum style style);

void terminal_show_cursor(bool visible);

/* Has the next terminal_show() send everything, after another program wrote on the screen. */
void terminal_invalidate(void);

/* Waits for an enum key or a byte. */
int terminal_read_key(void);
bool terminal_has_key(void);

/* Whether Ctrl-C was typed, which drops all waiting keys. Else they stay. It does not wait. */
bool terminal_interrupted(void);

/* From now on every key is KEY_CLOSED, so that all views return. */
void terminal_end_input(void);

/* Ctrl-Z: returns when the shell continues the program. */
void terminal_suspend(void);
