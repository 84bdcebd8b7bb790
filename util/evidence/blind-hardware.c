/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/blind-hardware.h"

#define AMD_PREFIX "AuthenticAMD,"
#define ZEN_3_AND_4_FAMILY 0x19

/* Reads "FIRST<separator>SECOND" off the start of @text. */
static bool parse_pair(const char *text, char separator, u64 *first, u64 *second)
{
	char *end;

	*first = g_ascii_strtoull(text, &end, 10);
	if (end == text || *end != separator || !g_ascii_isdigit(end[1]))
		return false;
	*second = g_ascii_strtoull(end + 1, NULL, 10);
	return true;
}

bool kernel_is_before(const char *release, unsigned int major, unsigned int minor)
{
	u64 its_major, its_minor;

	return release && parse_pair(release, '.', &its_major, &its_minor) &&
	       (its_major < major || (its_major == major && its_minor < minor));
}

static bool is_zen_3(const char *family_and_model)
{
	u64 family, model;

	return parse_pair(family_and_model, ',', &family, &model) && family == ZEN_3_AND_4_FAMILY &&
	       (model <= 0x0f || (model >= 0x20 && model <= 0x5f));
}

const char *blind_hardware_cause(const char *cpuid, const char *release)
{
	if (!cpuid || !g_str_has_prefix(cpuid, AMD_PREFIX))
		return NULL;
	if (is_zen_3(cpuid + strlen(AMD_PREFIX)))
		return "AMD Zen 3 does not report loads that hit a line modified by another core";
	if (kernel_is_before(release, 6, 1))
		return "before Linux 6.1, AMD's IBS samples have no data address or source";
	return NULL;
}
