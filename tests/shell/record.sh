#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `record` on made-up machines, with a stand-in for perf. recorder.sh tests our own recorder.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

readonly CLOCK='record -e cpu-clock:u -d --sample-cpu --no-bpf-event'
readonly TIMER="$CLOCK --user-regs" CHAINS="$CLOCK --user-regs --user-callchains"
readonly HARDWARE='-d --phys-data --sample-cpu'

setup() {
	mkdir bin sys
	# It passes the test of its permissions, and logs all else.
	cat >bin/perf <<-'END'
		#!/bin/sh
		[ "$1" = stat ] || printf '%s\n' "$@" >"$HOME/words"
	END
	chmod +x bin/perf
}

# pmu NAME [FILE[=TEXT]...]
pmu() {
	local folder=sys/bus/event_source/devices/$1 file
	mkdir -p "$folder"/{events,caps,format}
	for file in "${@:2}"; do
		echo "${file#*=}" >"$folder/${file%%=*}"
	done
}

intel() {
	pmu cpu events/mem-loads events/mem-stores caps/max_precise=3
}

stand_in() {
	need_recording
	export PERF_CPUID=none SYSFS_PATH=$PWD/sys PATH=$PWD/bin:$PATH
}

# records EXPECTED ARGUMENT...
records() {
	rm -f words
	c2c record "${@:2}"
	assert_equal "$(paste -sd ' ' words)" "$1"
}

records_by_itself() {
	rm -f words perf.data
	c2c record "$@"
	[[ -s perf.data && ! -e words ]] || fail 'perf was run'
}

test_perf_as_the_workload_is_the_perf_that_records() {
	stand_in
	intel
	c2c record -o perf -- perf test -w datasym
	assert_equal "$(tail -n 6 words | paste -sd ' ')" "-o perf $PWD/bin/perf test -w datasym"
}

test_intel() {
	stand_in
	intel
	local loads='-e cpu/mem-loads,ldlat=30/P' stores='-e cpu/mem-stores/P'
	records "record -W $HARDWARE $loads $stores app" app
	assert_empty err
	records "record -W $HARDWARE ${loads/30/70} --all-user app" -e loads -l 70 -u app
	records "record $HARDWARE $stores --all-kernel -a" --event=ldlat-stores -k -a
	records "record -W $HARDWARE $loads $stores app" --hardware -e stores,loads app
	records_by_itself --timer -q true
	c2c_fails 2 "no memory event is called 'cycles'" record -e loads,cycles app
}

test_hybrid_intel_with_an_auxiliary_event() {
	stand_in
	pmu cpu_core cpus=0-7 events/mem-{loads,loads-aux,stores}
	pmu cpu_atom cpus=8-15 events/mem-{loads,stores}
	local atom='-e cpu_atom/mem-loads,ldlat=30/P -e cpu_atom/mem-stores/P'
	local core='-e {cpu_core/mem-loads-aux/,cpu_core/mem-loads,ldlat=30/}:P -e cpu_core/mem-stores/P'
	records "record -W $HARDWARE $atom $core app" app
	rm sys/bus/event_source/devices/cpu_atom/events/*
	records "record -W $HARDWARE $core app" app
	assert_contains err 'only CPUs 0-7'
}

test_amd() {
	stand_in
	pmu cpu events/cpu-cycles
	pmu ibs_fetch
	pmu ibs_op
	records "record -W $HARDWARE -e ibs_op// app" -l 256 app
	assert_contains err '-l has no effect'
	pmu ibs_op caps/ldlat=1 format/swfilt
	records "record -W $HARDWARE -e ibs_op/ldlat=0/ app" app
	records "record -W $HARDWARE -e ibs_op/ldlat=256/ app" --ldlat 256 app
	assert_contains err 'drops all stores'
	c2c_fails 2 'only 128 to 2048 cycles' record -l 30 app
	records "record -W $HARDWARE -e ibs_op/ldlat=0,swfilt=1/ --all-user app" -u app
}

test_arm() {
	stand_in
	pmu armv8_pmuv3_0 cpus=0-3
	pmu arm_spe_0
	local spe='-e arm_spe_0/ts_enable=1,pa_enable=1'
	records "record -W $HARDWARE $spe,load_filter=1,store_filter=1,min_latency=30/ app" app
	assert_empty err
	records "record -W $HARDWARE $spe,load_filter=1,min_latency=9/ $spe,store_filter=1/ app" \
		-e spe-load -e spe-store -l9 app
}

test_without_hardware_it_says_so_and_uses_the_timer() {
	stand_in
	records_by_itself true
	assert_contains err 'perf-c2c: this machine offers no memory sampling: recording timer samples instead'
	records_by_itself -q true
	assert_empty err
	records_by_itself -e ldlat-loads -l 50 -u true
	assert_contains err '-e and -l have no effect'
	c2c_fails 1 'offers no memory sampling' record --hardware app
	c2c_fails 1 'cover only user code' record -k app
	run 1 setarch i686 "$PERF_C2C" record app
	assert_contains err 'only on x86-64 and arm64, and this is i686'

	pmu cpu events/mem-loads events/mem-stores caps/max_precise=0
	records_by_itself true
}

# Only perf has -s.
test_options_reach_their_owner() {
	stand_in
	records "$CHAINS -F 2999 -s -o -u -p 12 -g -z" --timer -s -o -u -u -p 12 -g -z
	assert_contains err 'the option -s needs perf, which records without watchpoints'
	records "$CHAINS -sgF99 app" -usgF99 --timer app
	records "$CLOCK --user-callchains --count 5 --call-graph dwarf -s app" \
		--count 5 --call-graph dwarf -s --timer -u app
	records "$CHAINS -F 2999 -sg app -l -e x -- -F 1" --timer -sg -- app -l -e x -- -F 1
	records "$TIMER -F 2999 -k mono -e x -u root -- -app" --timer -- -k mono -e x -u root -- -app
	records "$CLOCK -F 2999 --user-regs=ax,di app" --timer --user-regs=ax,di app
	records "$CHAINS -F 2999 --call-graph lbr app" --timer --call-graph lbr app
	records "$TIMER -F 2999 --no-buildid app" --timer --no-buildid app
	records "$TIMER -F 2999 -v -sz5 app" -vsz5 -e timer app
	assert_contains err "calling: $PWD/bin/perf $TIMER"
	PERF_BUILDID_DIR=cache records "--buildid-dir cache $TIMER -F 2999 -s app" -s app

	c2c record -s app 'two words' '' "\$HOME"
	assert_same <(tail -n 3 words) <<<$'two words\n\n$HOME'
}

test_an_old_perf_gets_no_option_that_it_lacks() {
	stand_in
	sed -i '1a case $* in *no-bpf-event*) echo "Error: unknown option" >&2 && exit 129 ;; esac' bin/perf
	records "${TIMER/ --no-bpf-event/} -F 2999 -s app" --timer -s app
	intel
	records "record $HARDWARE -e cpu/mem-stores/P app" -e stores app
}

test_perf_writes_into_no_file_that_others_can_read() {
	stand_in
	install -m 644 /dev/null one
	install -m 644 /dev/null two
	c2c record --timer -so one app
	c2c record --timer -s --output=two app
	assert_equal "$(stat -c %a one two | xargs)" '600 600'
}

test_it_says_when_the_recording_goes_to_a_pipe() {
	stand_in
	"$PERF_C2C" record --timer -s app 2>err | cat
	assert_contains err 'the recording is written there; -o'
	"$PERF_C2C" record --timer -s -o - app 2>err | cat
	assert_lacks err pipe
}

test_wrong_usage() {
	stand_in
	c2c_fails 2 "'fast' is not a whole number" record -l fast app
	c2c_fails 2 '--event needs a value' record -e
	c2c_fails 2 'exclude each other' record --timer --hardware app
	c2c_fails 2 'exclude each other' record -uk app
	c2c_fails 2 "-F: 'fast' is not a whole number" record --timer -F fast app
	c2c_fails 2 "-m: '2G' is more than the limit" record --timer -m 2G app
	c2c_fails 2 "-p: 'me' is not a whole number" record --timer -p 1,me
	c2c_fails 2 '-o needs a value' record --timer -p 1 -o
}

test_event_list() {
	stand_in
	intel
	c2c record -e list
	assert_same out <<-END
		ldlat-loads  : available
		ldlat-stores : available
		timer        : available
	END
	c2c record -v -e list
	assert_contains out 'ldlat-stores cpu/mem-stores/P         : available'
}

test_a_missing_perf_is_not_mistaken_for_ourselves() {
	stand_in
	intel
	mkdir links
	ln -s "$PERF_C2C" links/perf
	local record=(env PATH="$PWD/links" "$PERF_C2C" record)
	run 1 "${record[@]}" --hardware /bin/true
	assert_contains err 'memory sampling needs perf, which is not on PATH'
	run 1 "${record[@]}" --timer -s /bin/true
	assert_contains err 'the option -s needs perf, which is not on PATH; leave it out, or install it'
	run 0 "${record[@]}" /bin/true
	assert_contains err 'not on PATH: recording timer samples instead'
}

test_events_that_perf_cannot_open_give_way_to_the_timer() {
	stand_in
	intel
	cat >bin/perf <<-'END'
		#!/bin/sh
		printf 'Warning: something else\nError:\nThe event is not supported.\nMore.\n' >&2
		exit 255
	END
	records_by_itself true
	assert_contains err 'does not work here (perf says: The event is not supported.): recording timer'
}

run_tests
