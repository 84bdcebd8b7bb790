/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/browsers/terminal.h"

#include <poll.h>
#include <signal.h>
#include <slang.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "ui/cli/fatal.h"
#include "util/base/text.h"

#define SEQUENCE_WAIT_MS 25 /* an ESC that nothing follows by then is the key itself */
#define OUR_KEYSYMS 0x1000  /* S-Lang leaves the symbols from here on to programs */

/* SIGBUS is caught all the time, by ui/cli/fatal.c. */
static const int fatal_signals[] = { SIGHUP,  SIGINT, SIGQUIT, SIGTERM, SIGABRT,
				     SIGSEGV, SIGFPE, SIGILL,  SIGTRAP };

static struct {
	int signals; /* a signalfd for SIGWINCH and SIGTSTP */
	sigset_t old_mask;
	GQueue keys; /* read, but not yet asked for */
	bool input_ended;

	/* S-Lang is not safe in a signal handler, which undoes its work with these. */
	struct sigaction old_actions[G_N_ELEMENTS(fatal_signals)];
	struct termios old_modes;
	GString *farewell;
} terminal;

static void restore_actions(void)
{
	fatal_set_cleanup(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
		sigaction(fatal_signals[i], &terminal.old_actions[i], NULL);
}

static void restore_screen(void)
{
	G_GNUC_UNUSED ssize_t written =
		write(STDOUT_FILENO, terminal.farewell->str, terminal.farewell->len);

	tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.old_modes);
}

static void on_fatal_signal(int number)
{
	restore_screen();
	restore_actions();
	raise(number);
}

static void catch_fatal_signals(void)
{
	struct sigaction action = { .sa_handler = on_fatal_signal };

	fatal_set_cleanup(restore_screen);
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &terminal.old_actions[i]);
		if (terminal.old_actions[i].sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	}
}

/* Plain text, a visible cursor, the normal keypad and the normal screen, by their termcap names. */
static GString *farewell_sequence(void)
{
	static const char *const capabilities[] = { "me", "ve", "ke", "te" };
	GString *sequence = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
		g_string_append(sequence, SLtt_tgetstr((char *)capabilities[i]) ?: "");
	return sequence;
}

static void define_styles(void)
{
	static const struct {
		const char *colour;
		SLtt_Char_Type attributes;
	} styles[NR_STYLES] = {
		[STYLE_PLAIN] = { "default", 0 },
		[STYLE_BAR] = { "default", SLTT_REV_MASK | SLTT_BOLD_MASK },
		[STYLE_HEADING] = { "default", SLTT_BOLD_MASK },
		[STYLE_SELECTED] = { "default", SLTT_REV_MASK },
		[STYLE_HOT] = { "red", SLTT_BOLD_MASK },
		[STYLE_WARM] = { "green", 0 },
		[STYLE_ASIDE] = { "cyan", 0 },
	};
	const char *no_colour = getenv("NO_COLOR");

	if (no_colour && *no_colour)
		SLtt_Use_Ansi_Colors = 0;
	for (int style = 0; style < NR_STYLES; style++) {
		for (int mark = 0; mark <= STYLE_MARKED; mark += STYLE_MARKED) {
			SLtt_Char_Type attributes =
				styles[style].attributes | (mark ? SLTT_ULINE_MASK : 0);

			SLtt_set_color(style | mark, NULL, (char *)styles[style].colour, "default");
			SLtt_add_color_attribute(style | mark, attributes);
			SLtt_set_mono(style | mark, NULL, attributes);
		}
	}
}

/* A sequence that breaks off must not block. */
static int read_sequence_byte(void)
{
	return SLang_input_pending(-SEQUENCE_WAIT_MS) > 0 ? (int)SLang_getkey()
							  : SLANG_GETKEY_ERROR;
}

/* Terminals send more forms than their terminfo entry lists. "^(kh)" is the entry's own. */
static void define_keys(void)
{
	static const struct {
		enum key key;
		const char *sequences[6];
	} keys[] = {
		{ KEY_UP, { "\033[A", "\033OA" } },
		{ KEY_DOWN, { "\033[B", "\033OB" } },
		{ KEY_RIGHT, { "\033[C", "\033OC" } },
		{ KEY_LEFT, { "\033[D", "\033OD" } },
		{ KEY_PAGE_UP, { "\033[5~", "^(kP)" } },
		{ KEY_PAGE_DOWN, { "\033[6~", "^(kN)" } },
		{ KEY_HOME, { "\033[H", "\033OH", "\033[1~", "\033[7~", "^(kh)" } },
		{ KEY_END, { "\033[F", "\033OF", "\033[4~", "\033[8~", "^(@7)" } },
		{ KEY_BACK_TAB, { "\033[Z" } },
		{ KEY_F1, { "\033OP", "\033[11~", "^(k1)" } },
		{ KEY_ENTER, { "\033OM" } },
	};

	SLkp_init();
	SLkp_set_getkey_function(read_sequence_byte);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		for (const char *const *sequence = keys[i].sequences; *sequence; sequence++)
			SLkp_define_keysym((char *)*sequence, OUR_KEYSYMS + keys[i].key);
	}
}

/* With no abort character, Ctrl-C arrives as a key. */
static bool take_keyboard(void)
{
	tcgetattr(STDOUT_FILENO, &terminal.old_modes);
	if (SLang_init_tty(_POSIX_VDISABLE, 1, 0) < 0)
		return false;
	catch_fatal_signals();
	return true;
}

static void release_keyboard(void)
{
	SLang_reset_tty();
	restore_actions();
}

/* It reads them whether or not the parent left them blocked, as perf leaves SIGWINCH. */
static void watch_signals(void)
{
	sigset_t watched;

	sigemptyset(&watched);
	sigaddset(&watched, SIGWINCH);
	sigaddset(&watched, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &watched, &terminal.old_mask);
	terminal.signals = signalfd(-1, &watched, SFD_CLOEXEC);
}

bool terminal_open(GError **error)
{
	SLutf8_enable(1);
	if (SLtt_initialize(NULL) < 0)
		return fail(error,
			    "cannot draw on a terminal of type '%s'; set TERM, or use --stdio",
			    getenv("TERM") ?: "");
	terminal.farewell = farewell_sequence();
	if (!take_keyboard()) {
		g_string_free(terminal.farewell, true);
		return fail(error, "cannot read keys from the terminal; use --stdio");
	}
	watch_signals();
	define_keys();
	define_styles();
	SLtt_get_screen_size();
	SLsmg_init_smg();
	terminal_show_cursor(false);
	terminal.input_ended = false;
	return true;
}

void terminal_close(void)
{
	terminal_show_cursor(true);
	SLsmg_reset_smg();
	release_keyboard();
	close(terminal.signals);
	pthread_sigmask(SIG_SETMASK, &terminal.old_mask, NULL);
	g_string_free(terminal.farewell, true);
	g_queue_clear(&terminal.keys);
}

int terminal_width(void)
{
	return SLtt_Screen_Cols;
}

int terminal_height(void)
{
	return SLtt_Screen_Rows;
}

void terminal_clear(void)
{
	for (int y = 0; y < terminal_height(); y++)
		terminal_fill_row(y, STYLE_PLAIN);
}

void terminal_fill_row(int y, enum style style)
{
	SLsmg_set_color(style);
	SLsmg_fill_region(y, 0, 1, terminal_width(), ' ');
}

void terminal_show(void)
{
	SLsmg_refresh();
}

int terminal_write(int y, int x, int margin, const char *text, enum style style)
{
	int end = x + (int)text_width(text);

	if (x < margin) {
		text += text_prefix(text, margin - x);
		/* A wide character may straddle the margin. */
		if (*text && end - (int)text_width(text) < margin)
			text += text_prefix(text, 2);
		x = end - (int)text_width(text);
	}
	if (x < terminal_width()) {
		SLsmg_set_color(style);
		SLsmg_gotorc(y, x);
		SLsmg_write_nchars((char *)text, text_prefix(text, terminal_width() - x));
	}
	return end;
}

void terminal_show_cursor(bool visible)
{
	SLtt_set_cursor_visibility(visible);
}

void terminal_invalidate(void)
{
	SLtt_get_screen_size();
	SLsmg_reinit_smg();
	SLsmg_cls();
}

/* Stops @who, as kill() takes it, once the terminal is fit for the shell. */
static void stop(pid_t who)
{
	sigset_t stopping;

	terminal_show_cursor(true);
	SLsmg_suspend_smg();
	release_keyboard();

	sigemptyset(&stopping);
	sigaddset(&stopping, SIGTSTP);
	kill(who, SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &stopping, NULL);
	pthread_sigmask(SIG_BLOCK, &stopping, NULL);

	/* After `bg` this stops us again, so that we save the modes that `fg` sets. */
	tcdrain(STDOUT_FILENO);
	terminal.input_ended |= !take_keyboard();
	SLsmg_resume_smg();
	terminal_show_cursor(false);
	terminal_invalidate();
}

void terminal_suspend(void)
{
	stop(0);
}

static void take_signal(void)
{
	struct signalfd_siginfo info;

	if (read(terminal.signals, &info, sizeof(info)) > 0 && info.ssi_signo == SIGTSTP)
		stop(getpid());
	else
		terminal_invalidate();
}

static int decode_escape(void)
{
	int next = read_sequence_byte();
	int symbol;

	if (next == SLANG_GETKEY_ERROR)
		return KEY_ESCAPE;
	SLang_ungetkey(next);
	if (next != '[' && next != 'O')
		return KEY_ESCAPE;
	SLang_ungetkey(KEY_ESCAPE);
	symbol = SLkp_getkey();
	return symbol > OUR_KEYSYMS && symbol != SL_KEY_ERR ? symbol - OUR_KEYSYMS : KEY_REDRAW;
}

static int decode_key(void)
{
	int byte = (int)SLang_getkey();

	switch (byte) {
	case SLANG_GETKEY_ERROR:
		terminal_end_input();
		return KEY_CLOSED;
	case KEY_ESCAPE:
		return decode_escape();
	case '\n':
		return KEY_ENTER;
	case '\b':
		return KEY_BACKSPACE;
	default:
		return byte ?: KEY_REDRAW;
	}
}

/* Queues one key, if one comes within @timeout as poll() takes it. */
static bool queue_key(int timeout)
{
	struct pollfd sources[] = { { .fd = terminal.signals, .events = POLLIN },
				    { .fd = SLang_TT_Read_FD, .events = POLLIN } };
	int key = KEY_REDRAW;

	if (terminal.input_ended)
		return false;
	if (!SLang_Input_Buffer_Len && poll(sources, G_N_ELEMENTS(sources), timeout) <= 0)
		return false;
	if (sources[0].revents)
		take_signal();
	else
		key = decode_key();
	g_queue_push_tail(&terminal.keys, GINT_TO_POINTER(key));
	return true;
}

int terminal_read_key(void)
{
	while (!terminal.input_ended && g_queue_is_empty(&terminal.keys))
		queue_key(-1);
	return terminal.input_ended ? KEY_CLOSED
				    : GPOINTER_TO_INT(g_queue_pop_head(&terminal.keys));
}

bool terminal_has_key(void)
{
	return terminal.input_ended || !g_queue_is_empty(&terminal.keys) || queue_key(0);
}

bool terminal_interrupted(void)
{
	while (queue_key(0))
		continue;
	if (!g_queue_find(&terminal.keys, GINT_TO_POINTER(CONTROL('c'))))
		return terminal.input_ended;
	g_queue_clear(&terminal.keys);
	return true;
}

void terminal_end_input(void)
{
	terminal.input_ended = true;
}
