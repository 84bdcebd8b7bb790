/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any bytes as Arm SPE packets: to the decoder, and as the trace of a sound recording. */
#include "tests/fuzz/fuzz.h"
#include "tests/generator/script.h"
#include "util/evidence/spe/packets.h"

/* Neoverse V1, AmpereOne, HiSilicon, and a core whose data sources are not known. */
static const u64 cores[] = { 0x411fd401, 0xc00fac40, 0x481fd060, 0x410fd070 };

static void decode(const u8 *data, size_t size)
{
	struct spe_decoder decoder = spe_decoder_over(data, size);
	struct spe_record record;

	for (size_t count = 1; spe_next_record(&decoder, &record); count++) {
		g_assert(count <= size);
		for (size_t i = 0; i < G_N_ELEMENTS(cores); i++)
			spe_data_source(spe_family_of(cores[i]), &record);
	}
	g_assert(decoder.nr_bad_bytes <= size);
}

static void report(const u8 *data, size_t size)
{
	const char *path = fuzz_file(data, 0);
	struct gen *gen = gen_new(path);

	gen_script(gen, "machine arch=aarch64 cpuid=0x411fd401\n"
			"event arm_spe_0// type=8\n"
			"record time-conv u64:1,u64:4,u64:1000\n"
			"record auxtrace-info u32:4,u32:0,u64:8,u64:1\n"
			"mmap 10 0x10000 0x10000 prot=rwx");
	gen_auxtrace(gen, (struct gen_origin){ .tid = size % 2 ? 10 : -1 },
		     &(struct bytes){ .data = (u8 *)data, .size = size });
	gen_finish(gen);
	fuzz_report(path, size);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	decode(data, size);
	report(data, size);
	return 0;
}
