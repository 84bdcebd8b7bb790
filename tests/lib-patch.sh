# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Programs in the current folder, where their patches can be applied.

# The workloads that get words instead of a patch, and whose twins follow those words.
# shellcheck disable=SC2034 # for the caller
readonly -A UNPATCHED=(
	[columns]='Make the thread the first index'
	[processes]='In struct scoreboard, put padding before closed'
)

falsely_sharing_workloads() {
	awk '$2 == "false-sharing" { print $1 }' "$SOURCE/tests/workloads/truth.tsv"
}

# What a workload needs beyond the defaults: only `record --alloc` tells where this one allocates.
record_options() {
	[[ $1 != blocks ]] || echo --alloc
}

copy_workload() {
	cp "$SOURCE"/tests/workloads/{"$1".*,workload.*} .
}

# build_workload NAME OUTPUT
build_workload() {
	case $(echo "$1".[cgr]*) in
	*.c) cc -std=gnu11 -D_GNU_SOURCE -pthread -O2 -g -Wall -Werror -o "$2" "$1.c" ;;
	*.cc) c++ -std=gnu++17 -pthread -O2 -g -Wall -Werror -o "$2" "$1.cc" ;;
	*.rs) rustc -O -g -A unknown_lints -A unexpected_cfgs -o "$2" "$1.rs" ;;
	*.go) GOCACHE=$BUILD/go-cache GOTOOLCHAIN=local CGO_ENABLED=0 go build -o "$2" "$1.go" ;;
	esac
}

# contend PROGRAM THREAD...: writes perf.data, in which each THREAD, a list of addresses, stores to
# those. "ADDRESS ip=FUNCTION" comes as ADDRESS@FUNCTION, and a load ends in a question mark.
contend() {
	local program=$1 cpu=0 thread address addresses kind
	shift
	{
		printf '%s\n' "load 10 $program" 'let heap 0x7f0000000000' 'mmap 10 heap 0x10000 [heap] prot=rw' 'repeat 60'
		for thread; do
			read -ra addresses <<<"$thread"
			for address in "${addresses[@]}"; do
				kind=hitm+locked
				[[ $address != *\? ]] || kind=hitm
				address=${address%\?}
				echo "sample $kind task=10/$((10 + cpu)) cpu=$cpu addr=${address/@/ ip=}"
			done
			cpu=$((cpu + 1))
		done
		echo end
	} | generate perf.data
}
