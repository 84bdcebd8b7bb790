/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/base/base.h"

static bool set_error(GError **error, enum c2c_error code, const char *format, va_list args)
	G_GNUC_PRINTF(3, 0);

static bool set_error(GError **error, enum c2c_error code, const char *format, va_list args)
{
	g_propagate_error(error, g_error_new_valist(C2C_ERROR, (int)code, format, args));
	return false;
}

bool fail(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_error(error, C2C_ERROR_FAILED, format, args);
	va_end(args);
	return false;
}

bool fail_usage(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_error(error, C2C_ERROR_USAGE, format, args);
	va_end(args);
	return false;
}
