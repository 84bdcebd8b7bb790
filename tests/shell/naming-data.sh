#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What is said of a field, and the names of data that has no type.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-naming.sh
. "$SOURCE/tests/lib-naming.sh"

# describe COMMAND: names the samples of the script on standard input, without their case numbers.
describe() {
	generate perf.data <<<"$(cat)"
	name_data "$1"
	cut -d '|' -f 2- out >described
}

# describe_app COMMAND COMPILER...: the same, with layouts.c loaded.
describe_app() {
	need "$2"
	"${@:2}" "$SOURCE/tests/naming/layouts.c" -o app
	describe "$1" < <(echo 'load 1 app' && echo 'set task=1 cpu=1 ip=main' && cat)
}

check_fields() {
	local expected=(cat)
	describe_app fields "$@" <<-'END'
		sample hitm period=1 addr=account+24
		sample hitm period=2 addr=odd+16
	END
	# Only DWARF 5 has _Atomic.
	sed -i 's/_Atomic //' described
	# On arm64 a mutex fills the rest of the line.
	[[ $(uname -m) != aarch64 ]] || expected=(sed '/^account.balance/d; s/|16|40|/|16|48|/')
	"${expected[@]}" <<-'END' | assert_same described
		account.name|account.name|char[12]|0|12|-|layouts.c:49
		account.lock|account.lock|pthread_mutex_t|16|40|lock|layouts.c:50
		account.balance|account.balance|long|56|8|-|layouts.c:51
		odd.names[0]|odd.names[]|const char *const|0|8|-|layouts.c:19
		odd.names[1]|odd.names[]|const char *const|8|8|-|layouts.c:19
		odd.compare|odd.compare|int (*)(const void *, ...)|16|8|-|layouts.c:20
		odd.rows|odd.rows|volatile unsigned long (*)[4]|24|8|-|layouts.c:21
		odd.state|odd.state|enum {...}|32|4|-|layouts.c:25
		odd.{ready,count}|odd.{ready,count}|unsigned int|36|1|-|layouts.c:26
		odd.{half,bytes}|odd.{half,bytes}|short|38|2|-|layouts.c:28
		odd.turn|odd.turn|char|40|1|-|layouts.c:33
	END
}

# Each variable starts a line, so that none shares one by chance.
readonly APART=(-fdata-sections '-Wl,-T,apart.ld')

setup() {
	echo 'SECTIONS { .apart : SUBALIGN(64) { *(.bss.*) . = ALIGN(64); } } INSERT AFTER .bss;' >apart.ld
}

test_the_fields_of_a_line() { check_fields gcc -g "${APART[@]}"; }
test_the_fields_with_clang() { check_fields clang -g "${APART[@]}"; }
test_the_fields_with_old_dwarf() { check_fields gcc -gdwarf-2 -gstrict-dwarf "${APART[@]}"; }
test_the_fields_with_split_dwarf() { check_fields gcc -g -gsplit-dwarf "${APART[@]}"; }
test_the_fields_with_type_units() { check_fields gcc -gdwarf-4 -fdebug-types-section "${APART[@]}"; }
test_the_fields_after_lto() { check_fields gcc -g -flto -rdynamic "${APART[@]}"; }

test_variables_that_merely_share_a_line() {
	need gcc
	printf '_Alignas(64) int first = 1;\nshort second = 2;\n_Alignas(64) int third = 3;\nint main(void) {}\n' >two.c
	gcc -g -fno-toplevel-reorder two.c -o two
	describe fields <<-'END'
		load 1 two
		sample hitm task=1 ip=main addr=second
	END
	assert_same described <<-'END'
		first|first|int|0|4|-|two.c:1
		second|second|short|4|2|-|two.c:2
	END
}

# Where a program's only thread-local word is, from the thread pointer.
first_thread_local() {
	if [[ $(uname -m) == aarch64 ]]; then echo +16; else echo -8; fi
}

# A shell or `time` has forked and started the program, and their maps were never removed.
test_maps_from_before_an_exec_name_nothing() {
	need_decoded_cpu
	need gcc
	echo '__thread long shells; long history[64]; int main(void) {}' >shell.c
	echo '__thread long helpers; int help(void) {}' >library.c
	echo '__thread long ours; int main(void) {}' >app.c
	gcc -g shell.c -o shell
	gcc -g -shared -fPIC library.c -o library.so
	gcc -g -fPIE -pie app.c -o app
	describe names <<-END
		machine arch=$(uname -m)
		load 1 shell base=0x100000000
		fork 2 1
		comm 2 app exec
		load 2 library.so base=0x200000000
		load 2 app base=0x300000000
		fork 3 2
		mmap 3 0x400000000 0x2000 //anon prot=rw
		# The thread pointer of 3, as an attachment.
		record 78 u64:0x6332632000000003,u64:0,u32:3,u32:3,u64:0,u64:8,u64:0x400001000
		sample hitm period=1 task=3 cpu=1 ip=main addr=0x400001000$(first_thread_local)
		sample hitm period=2 task=3 cpu=1 ip=main addr=history
	END
	assert_equal "$(cut -d '|' -f 2 described)" $'ours\n[unknown]'
}

# At the first sample, the loader still has its cache where the thread's block will be.
test_a_thread_pointer_holds_until_its_thread_ends() {
	need_decoded_cpu
	need gcc
	echo '__thread long ours; int main(void) {}' >app.c
	gcc -g -fPIE -pie app.c -o app
	describe names <<-END
		machine arch=$(uname -m)
		clock at=1000
		comm 1 app exec
		load 1 app base=0x300000000
		fork 1/2 1
		mmap 1 0x400000000 0x2000 /etc/ld.so.cache prot=r inode=7 time=100000
		# The thread pointer of 1, as an attachment.
		record 78 u64:0x6332632000000003,u64:0,u32:1,u32:1,u64:200000,u64:8,u64:0x400001000
		mmap 1 0x400000000 0x2000 //anon prot=rw time=300000
		sample hitm period=1 task=1/2 cpu=1 ip=main addr=0x400001000$(first_thread_local) time=400000
		exit 1 time=500000
		sample hitm period=2 task=1/2 cpu=1 ip=main addr=0x400001000$(first_thread_local) time=600000
	END
	assert_equal "$(cut -d '|' -f 1 described)" "$(printf 'ours\n[anon]+%#x' $((0x1000 + $(first_thread_local))))"
}

test_what_the_instruction_tells() {
	cat >code.s <<-'END'
		.globl main, data
		.type main, @function
		main: lock incl data+16(%rip)
		.org main+16, 0x90
		movups data(%rip), %xmm0
		.org main+32, 0x90
		addw $1, 8(%rsp)
		ret
		.size main, .-main
		.bss
		.type data, @object
		.size data, 64
		.balign 64
		data: .zero 64
		.section .note.GNU-stack
	END
	x86_cc -nostdlib -pie -Wl,-e,main code.s -o code
	describe names <<-'END'
		load 1 code
		mmap 1 0x10000000 0x1000 //anon prot=rw
		set task=1 cpu=1
		sample hitm period=1 ip=main addr=data+16
		sample hitm period=1 ip=main+16 addr=data
		sample store period=1 ip=main+16 addr=data+32
		sample hitm period=2 ip=main+32 addr=0x10000108
	END
	assert_same described <<-'END'
		data+0x10|data|-|16|4|-|-:0|writes 4 atomic
		data+0x0|data|-|0|16|-|-:0|reads 16
		data+0x20|data|-|32|0|-|-:0|writes 0
		[stack]+0x108|[stack]|-|8|2|-|-:0|writes 2
	END
}

test_functions_that_the_linker_folded_name_nothing() {
	need gcc ld.lld
	cat >fold.c <<-'END'
		struct apple { long weight; };
		struct pear { long sold; };
		struct plum { int ripe; };
		void weigh(struct apple *apple) { apple->weight++; }
		void sell(struct pear *pear) { pear->sold++; }
		void ripen(struct plum *plum) { plum->ripe++; }
		void __old_ripen(struct plum *) __attribute__((alias("ripen")));
		int main(void) {}
	END
	gcc -g -O2 -fcf-protection=none -ffunction-sections -fuse-ld=lld -Wl,--icf=all fold.c -o fold
	describe names <<-'END'
		load 1 fold
		mmap 1 0x10000 0x1000 [heap] prot=rw
		sample hitm task=1 cpu=1 period=1 ip=sell addr=0x10010
		sample hitm task=1 cpu=1 period=2 ip=ripen addr=0x10080
	END
	assert_equal "$(cut -d '|' -f 1 described | xargs)" '[heap]+0x10 struct plum.ripe'
}

test_a_fortran_array_gets_its_own_indexes() {
	need gfortran
	printf '%s\n' 'subroutine bump()' 'integer(8), save, volatile :: grid(2, 3)' \
		'grid(1, 2) = 1' end 'call bump()' end >grid.f90
	gfortran -g grid.f90 -o grid
	describe names <<-END
		load 1 grid
		sample store task=1 cpu=1 ip=main addr=$(from_main grid '^grid[.][0-9]')+16
	END
	assert_contains described 'grid(1,2)|grid(:,:)|'
}

test_bss_without_a_map() {
	need gcc
	printf 'struct { long a, b; } far[4096];\nint main(void) {}\n' >far.c
	gcc -g -no-pie far.c -o far
	local far text
	far=$(nm far | awk '$3 == "far" { print "0x" $1 }')
	text=$(readelf -lW far | awk '/LOAD.*R E/ { print $3, $6, "far prot=rx offset=" $2 }')
	describe names <<-END
		without hostname
		mmap 1 ${text/far/$PWD/far}
		sample hitm task=1 cpu=1 ip=0x1000 addr=$far+16*4000+8
	END
	assert_matches described '^far\[4000\]\.b\|far\[\]\.b\|long\|'
}

test_mappings() {
	describe names <<-'END'
		mmap 1 0x10000 0x1000 [heap] prot=rw
		mmap 1 0x20000 0x1000 //anon prot=rw
		mmap 1 0x30000 0x1000 [stack] prot=rw
		mmap 1 0x40000 0x2000 /dev/shm/board prot=rw shared inode=7
		mmap 2 0x90000 0x1000 /dev/shm/board prot=rw shared inode=7 offset=0x1000
		set task=1 cpu=1 ip=0x1000
		sample hitm period=1 addr=0x102a0
		sample store period=2 addr=0x20048
		sample hitm+locked period=3 addr=0x30f00
		sample hitm period=4 addr=0x41008
		sample hitm period=4 addr=0x90010 task=2
		sample hitm period=5 addr=0x77008
	END
	assert_same described <<-'END'
		[heap]+0x2a0|[heap]|-|32|0|-|-:0|reads 0
		[anon]+0x48|[anon]|-|8|0|-|-:0|writes 0
		[stack]+0xf00|[stack]|-|0|0|-|-:0|reads 0 atomic
		board+0x1008|board|-|8|0|-|-:0|reads 0
		board+0x1010|board|-|16|0|-|-:0|reads 0
		0x77008|[unknown]|-|8|0|-|-:0|reads 0
	END
}

test_kernel_symbols() {
	describe names <<-'END'
		kernel tick jiffies:64 runqueue:128 last:64 slide=0x1200000
		sample hitm task=1 cpu=1 ip=tick addr=runqueue+0x48
	END
	assert_matches described '^runqueue\+0x48\|runqueue\|'
}

test_kernel_variables_and_types_under_kaslr() {
	cat >kernel.c <<-'END'
		typedef struct { struct { int value; } raw; } spinlock_t;
		struct rq { long clock; spinlock_t lock; int running; } runqueues[2], *current_rq;
		void _text(void) { current_rq->running = 1; }
	END
	x86_cc -g -O2 -fcf-protection=none -mcmodel=kernel -fno-pie -static -nostdlib kernel.c -o vmlinux \
		-Wl,-e,_text,-Ttext=0xffffffff81000000,--build-id=0x1234567890abcdef1234567890abcdef12345678
	mkdir -p .debug/.build-id/12/34567890abcdef1234567890abcdef12345678
	cp vmlinux .debug/.build-id/12/34567890abcdef1234567890abcdef12345678/elf
	describe names <<-END
		let text 0xffffffff81000000+0x1200000
		let runqueues 0x$(nm vmlinux | awk '$3 == "runqueues" { print $1 }')+0x1200000
		build-id [kernel.kallsyms] 1234567890abcdef1234567890abcdef12345678 kernel
		mmap 0 text 0x100 [kernel.kallsyms]_text kernel old offset=text
		sample store task=1 cpu=1 period=1 ip=text addr=runqueues+24
		sample store task=1 cpu=1 period=2 ip=text+7 addr=0xffff88810000100c
	END
	cut -d '|' -f 1,6 described >names
	assert_same names <<-'END'
		runqueues[1].lock|lock
		struct rq.running|-
	END
}

readonly KMEM="memory-events
event kmem:kmalloc config=400 fields='unsigned long call_site,const void * ptr,size_t bytes_req,size_t bytes_alloc'
event kmem:kfree config=401 fields='unsigned long call_site,const void * ptr'
kernel alloc_pipe new_socket use
let object 0xffff888100001000"

test_slab_objects_as_they_were_at_the_time() {
	describe names <<-END
		$KMEM
		set task=1 cpu=1 ip=use
		sample hitm period=1 addr=object+0x50
		sample event=kmem:kmalloc cpu=0 fields=alloc_pipe+0x5c,object,168,192
		sample hitm period=2 addr=object+0x50
		sample hitm period=3 addr=object+0xc0
		sample event=kmem:kfree cpu=2 fields=use,object
		sample hitm period=4 addr=object+0x50
		sample event=kmem:kmalloc cpu=3 fields=new_socket+0x10,object+0x40,64,64
		sample hitm period=5 addr=object+0x50
	END
	cut -d '|' -f 1,2 described >names
	assert_same names <<-'END'
		0xffff888100001050|[unknown]
		slab(alloc_pipe+0x5c, 192)+0x50|slab(alloc_pipe, 192)
		0xffff8881000010c0|[unknown]
		0xffff888100001050|[unknown]
		slab(new_socket+0x10, 64)+0x10|slab(new_socket, 64)
	END
}

test_damaged_tracepoint_formats() {
	describe names <<-END
		feature tracing 170844,text:tracing0.6
		kernel use
		sample hitm task=1 cpu=1 ip=use addr=0xffff888100001050
	END
	assert_contains described '0xffff888100001050|'
	assert_contains err 'perf.data: the tracepoint formats are damaged'
}

# Past 16 MB of DWARF, only the units that spell a variable's address out are read.
test_a_variable_of_another_unit_in_large_dwarf() {
	local copies=()
	need gcc
	seq -f 'int member_%.0f;' 20000 | sed '1i struct filler {' | sed '$a };' >filler.c
	gcc -g -fno-eliminate-unused-debug-types -c filler.c
	while ((${#copies[@]} * 20000 * 10 < 20000000)); do copies+=(filler.o); done
	echo 'int main(void) {}' >main.c
	echo '_Alignas(64) struct { int hits; short misses; } cache = { 1 };' >far.c
	gcc -g main.c "${copies[@]}" far.c filler.o -o large
	describe fields <<-'END'
		load 1 large
		sample hitm task=1 ip=main addr=cache+4
	END
	assert_contains described 'cache.misses|cache.misses|short|4|2|-|far.c:1'
}

test_a_class_in_an_anonymous_namespace_defines_no_other() {
	need g++
	echo 'namespace { struct queue { long wrong[4]; }; } queue other; void *keep = &other;' >first.cc
	echo 'struct queue; struct owner { queue *inner; };
		void *fetch(queue *q) { return ((void **)q)[1]; } int main() {}' >main.cc
	echo 'struct queue { void *head, *tail; } real;' >last.cc
	g++ -g -O1 -fcf-protection=none first.cc main.cc last.cc -o app
	describe fields <<-'END'
		load 1 app
		mmap 1 0x10000000 0x1000
		sample hitm task=1 ip=_Z5fetchP5queue addr=0x10000008
	END
	assert_contains described 'queue.tail'
	assert_lacks described wrong
}

# A call in Go may change any register, and this one returns the buffer where `totals` was.
test_a_go_call_leaves_no_type_in_a_register() {
	need_x86_64
	need go objdump
	cat >reuse.go <<-'END'
		package main

		type stats struct{ requests, bytes int64 }
		type buffer struct{ start, length int64 }

		var spare any = &buffer{}

		//go:noinline
		func take() any { return spare }

		//go:noinline
		func handle(id int, totals *stats) {
			take().(*buffer).length = 0x5a5a
			totals.bytes += 0x6b6b
		}

		func main() { handle(1, &stats{}) }
	END
	GOCACHE=$BUILD/go-cache GOTOOLCHAIN=local CGO_ENABLED=0 go build -ldflags=-B=0x1234 reuse.go
	objdump -d --disassemble=main.handle reuse >code
	describe names <<-END
		load 1 reuse
		mmap 1 0xc000000000 4096
		set task=1 cpu=1
		sample store period=1 ip=0x$(awk -F '[ :]+' '/[$]0x5a5a,/ { print $2 }' code) addr=0xc000000008
		sample store period=2 ip=0x$(awk -F '[ :]+' '/[$]0x6b6b,/ { print $2 }' code) addr=0xc000000108
	END
	assert_equal "$(cut -d '|' -f 1 described | xargs)" '[anon]+0x8 struct main.stats.bytes'
}

run_tests
