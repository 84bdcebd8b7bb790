#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What a release wrote must open whole in every later version, so no file in tests/released changes.
# Of 0.1.0: timer.data is from its `record` through perf, own.data from its own recorder with traps and
# --cost, and hardware.data from the generator. Of 0.2.0: waits.data, which also has system calls.
# Each JSON is from that version's `explain`.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-report.sh
. "$SOURCE/tests/lib-report.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

readonly BUILD_ID=0123456789abcdef0123456789abcdef01234567

setup() {
	need jq xz
	cp "$SOURCE"/tests/released/* .
	xz --decompress ./*.xz
	mkdir -p root/opt/sample
	x86_cc -nostdlib -static -Wl,-Ttext=0x401000,-Tbss=0x403000,--build-id=0x$BUILD_ID \
		-o root/opt/sample/counters counters.s
	sed 's/ROUNDS, 10000000/&0/' counters.s | x86_cc -nostdlib -static -o root/opt/sample/longer \
		-Wl,-Ttext=0x401000,-Tbss=0x403000,--build-id=0x${BUILD_ID/0/f} -x assembler -
	x86_cc -nostdlib -static -Wl,-Ttext=0x401000,-Tbss=0x403000,--build-id=0x${BUILD_ID/0/1} \
		-o root/opt/sample/turnstile turnstile.s
}

# keys FILE: prints the path of each key in that JSON, without the indices of arrays.
keys() {
	jq -r 'paths | map(strings) | join(".")' "$1" | sort -u
}

# explains_as_before NAME SAMPLES
explains_as_before() {
	c2c explain --json --symfs root -i "$1.data"
	assert_value '.evidence, .samples, .conclusive' "$(jq -r .evidence "$1.json") $2 true"
	assert_value '.findings[] | .verdict, (.fields[] | .name, .writers[], .writes)' \
		"$(jq -r '.findings[] | .verdict, (.fields[] | .name, .writers[], .writes)' "$1.json" | xargs)"
	comm -23 <(keys "$1.json") <(keys out) >lost-keys
	assert_empty lost-keys
}

# compares_with_today KIND CONTENDED...: the total, and then each pair of functions.
compares_with_today() {
	c2c diff --check --json --symfs root "$1.json" "$1.data"
	assert_value '.outcome, .total.before.contended, (.pairs | map(.before.contended) | sort[])' \
		"pass ${*:2}"
	assert_value '.findings[] | .change, (.before, .after | .findings[] | .verdict, .fields[])' \
		'noise false-sharing hits misses false-sharing hits misses'
}

test_a_timer_recording() {
	c2c report --function --symfs root -i timer.data
	assert_statistics 'Total records' 2072 'Threads sampled' 2 'Total Shared Cache Lines' 1
	assert_contains out '[.] count_misses'
	explains_as_before timer 2072
}

test_a_hardware_recording() {
	c2c report --function --symfs root -i hardware.data
	assert_statistics 'Total records' 280 'Load Local HITM' 200 'Store Operations' 80
	assert_contains out '[.] count_misses'
	explains_as_before hardware 280
}

test_a_recording_of_our_own_recorder() {
	local before
	explains_as_before own "$(jq .samples own.json)"
	before=$(query -c '[.findings[] | .contended, .strength, .worth, .gain.estimate]' own.json)
	assert_value '[.findings[] | .contended, .strength, .worth, .gain.estimate]' "$before"
}

test_a_recording_with_waits() {
	c2c explain --json --symfs root -i waits.data
	assert_value '.findings[].wait | .kind, .waiters[].function, (.holders[] | .function, .doing), (.seconds * 1000 | round)' \
		'mutex count flush rest 73'
	assert_value '.kernel.calls[] | .name, .callers[].function' 'getppid ask_parent'
	# The mutex's address is still in the first argument's register during those calls.
	assert_value '.findings[].wait.kernel_seconds' null
	comm -23 <(keys waits.json) <(keys out) >lost-keys
	assert_empty lost-keys
	c2c explain --json -i waits.json
	assert_value '.findings[].wait.holders[].function' flush
}

test_saved_findings() {
	compares_with_today timer 2000 999 1001
	compares_with_today hardware 200 80 120
}

run_tests
