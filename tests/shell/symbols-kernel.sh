#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Where the symbols and lines of the kernel and its modules come from.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-symbols.sh
. "$SOURCE/tests/lib-symbols.sh"

readonly KERNEL='kernel schedule wake jiffies:8 slide=0x2e00000'
readonly WITH_LINE='wake [kernel.kallsyms] kernel.c:301'
readonly WITHOUT_LINE='wake [kernel.kallsyms] wake+16'

cached_kallsyms() {
	echo .debug/'[kernel.kallsyms]'/*/kallsyms
}

test_cached_kallsyms() {
	local cached
	record_at wake+16 "$KERNEL"
	assert_found k "$WITHOUT_LINE"
	cached=$(cached_kallsyms)
	mv "$cached" saved
	rm -r "${cached%/*}"
	cp saved "${cached%/*}"
	assert_found k "$WITHOUT_LINE"
}

test_kallsyms_of_another_boot() {
	record_at wake+16 "$KERNEL"
	sed -i 's/^ffffffff8/ffffffffa/' "$(cached_kallsyms)"
	assert_found k "$WITHOUT_LINE"
}

test_kallsyms_option() {
	record_at wake+16 "$KERNEL"
	sed 's/wake/mine/' "$(cached_kallsyms)" >mine
	assert_names 'mine [kernel.kallsyms] mine+16' --kallsyms <(cat mine)
	grep -v ' _text' mine >partial
	assert_unnamed 'the --kallsyms file lacks _text' --kallsyms partial
	sed 's/^[0-9a-f]*/0000000000000000/' mine >hidden
	c2c_fails 1 'hidden: no kernel symbol with an address' report --kallsyms hidden
	iconv -t UTF-16 mine >wide
	c2c_fails 1 'wide: not ASCII or UTF-8 text' report --kallsyms wide
	c2c_fails 1 'gone: No such file' report --kallsyms gone
}

test_this_machine_s_kernel_does_not_name_another_s() {
	record_at wake+16 'kernel schedule wake no-cache'
	assert_unnamed 'no symbols for [kernel.kallsyms]. For the kernel'
}

test_the_running_kernel_names_its_own_recording() {
	local id text
	id=$(od -An -v -tx1 /sys/kernel/notes | tr -d ' \n' |
		sed -En 's/.*040000001400000003000000474e5500(.{40}).*/\1/p') || true
	text=$(awk '$3 == "schedule" { print $1; exit }' /proc/kallsyms) || true
	[[ $id && $text == *[1-9a-f]* ]] || skip 'needs the build id and addresses of the kernel'
	record_at "0x$text+1" "build-id [kernel.kallsyms] $id kernel" \
		"mmap -1 0x$text 4096 [kernel.kallsyms]schedule offset=0x$text kernel old"
	c2c report --stdio
	assert_contains out '[k] schedule '
}

test_vmlinux() {
	record_at wake+16 'machine release=6.1.0' "$KERNEL vmlinux=image no-cache"
	assert_found v "$WITH_LINE" -k image
	put image root/usr/lib/debug/boot/vmlinux-6.1.0
	assert_found v "$WITH_LINE" --symfs root
	record_at wake+16 "$KERNEL vmlinux"
	assert_found v "$WITH_LINE"
}

test_wrong_vmlinux() {
	record_at wake 'kernel other wake vmlinux=image no-cache'
	record_at wake+16 "$KERNEL"
	assert_unnamed 'image has another build id' -k image
	mv image vmlinux
	assert_found k "$WITHOUT_LINE"
	strip vmlinux
	c2c_fails 1 'vmlinux: it has no symbols' report -k vmlinux
	c2c_fails 1 'perf.data: not an ELF file' report -k perf.data
	c2c_fails 1 'gone: No such file' report -k gone
	c2c_fails 1 'gone: not a directory' report --symfs gone
}

test_module_in_kallsyms() {
	record_at submit+4 "$KERNEL" 'module nvme_core probe submit'
	assert_found K 'submit [nvme_core] submit+4'
	sed -i '/nvme_core/s/^ffffffff./ffffffffe/' "$(cached_kallsyms)"
	assert_unnamed 'no symbols for [nvme_core]'
}

test_module_files() {
	local packer
	printf '%s\n' 'int queued;' 'void probe(void) {}' 'void submit(void) { queued++; }' >disk.c
	gcc -g -c disk.c
	ld -r --build-id disk.o -o my-disk.ko
	record_at submit "$KERNEL" 'module my_disk path=my-disk.ko'
	assert_found K 'submit [my_disk] disk.c:3'

	mv my-disk.ko plain.ko
	for packer in gzip:gz xz:xz zstd:zst; do
		cp plain.ko "my-disk.ko.${packer#*:}"
		record_at submit "$KERNEL" "module my_disk path=my-disk.ko.${packer#*:}"
		"${packer%:*}" <plain.ko >packed
		cp packed "my-disk.ko.${packer#*:}"
		assert_found m 'submit [my_disk] disk.c:3'
		head -c -20 packed >"my-disk.ko.${packer#*:}"
		assert_unnamed 'no symbols for [my_disk]'
	done

	objcopy --only-keep-debug plain.ko disk.debug
	put disk.debug "root/usr/lib/debug/$PWD/my-disk.ko"
	assert_found u 'submit [my_disk] disk.c:3' --symfs root
}

run_tests
