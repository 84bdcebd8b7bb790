# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Small recordings that together hold every kind of record and section: what damage starts from.

# A load that another core served, and a store, as Arm SPE packets.
readonly SPE_LOAD=b0,0010010000000080,98,4000,65,0a000000,49,00,42,02,b2,0800010000000000,53,0900
readonly SPE_STORE=b0,0011010000000080,49,01,42,06,b2,1000010000000000,b3,0040000000000080
readonly SPE_PACKETS=$SPE_LOAD,0000,71,0010000000000000,$SPE_STORE,01

all_records() {
	cat <<-'END'
		kernel schedule runqueues:128
		module ext4 ext4_read
		comm 10 app exec
		load 10 app
		mmap 10 0x10000 0x10000 /dev/shm/pool shared inode=7
		mmap 10 0x20000 0x10000 //anon prot=rwx
		fork 10/11 10
		fork 20 10
		set task=10/10,10/11,20 cpu=0..7 callers=writer+16,reader+32 branches=reader/writer/3/call
		sample hitm,store,remote-hitm,peer,l1 count=10 ip=reader,writer addr=counters,0x10008
		lost 3
		round
		sample hitm+locked,store-miss count=6 ip=schedule,ext4_read,0x20010 addr=runqueues
		lost 2 samples
		exit 20
	END
}

# varied_recordings FOLDER
varied_recordings() {
	local name layout=+callchain,+branches,+read,+regs,+stack,+raw
	local -A headers=(
		[file]='machine line=64 max-branches=16'
		[pipe]='container pipe'
		[zstd1]='container zstd=1'
		[zstd2-pipe]='container zstd=2 pipe'
		[big-endian]='container big-endian'
		[killed]='container killed'
		[old]=$'container attr-size=64\nevent cycles sample=ip,tid,addr,source flags=0'
		[spe]="machine arch=aarch64 cpuid=0x411fd401 cpus=1
			event arm_spe_0// type=8
			record time-conv u64:1,u64:4,u64:1000
			record auxtrace-info u32:4,u32:0,u64:2,u64:4,u64:8,u64:1,u64:0x1010101010101010,\
u64:0,u64:4,u64:0x411fd401,u64:8,u64:256,u64:0
			auxtrace $SPE_PACKETS cpu=0"
		[chains]='memory-events sample=+callchain'
		[timer]='event cpu-clock:u timer'
		[group]="event cycles sample=$layout read=+group,+lost stack=16
			event instructions member sample=$layout read=+group,+lost stack=16
			event kmem:kmalloc config=7 fields='void * ptr,size_t bytes_req'"
	)
	mkdir -p "$1"
	generate empty.data 'program app reader writer counters:128'
	for name in "${!headers[@]}"; do
		all_records | generate "$1/$name.data" "container cache=$HOME/.debug" "${headers[$name]}" -
	done
}

# survives_damage SEED RECORDING ARGUMENT...: with the recording damaged, perf-c2c must end in a
# report, or in a message and status 1, within 2 GB and three seconds of CPU time.
survives_damage() {
	local status=0
	"$BUILD/tests/damage" "$1" "$2" >damaged.data
	(
		# A sanitizer reserves terabytes.
		[[ ${SANITIZE:-} ]] || ulimit -v $((2 << 20))
		ulimit -t 3
		exec timeout 60 "$PERF_C2C" "${@:3}" -i damaged.data >out 2>err
	) || status=$?
	if [[ $status == 0 && (-s out || -s err) || $status == 1 && -s err ]]; then
		outcomes[status]=$((${outcomes[status]:-0} + 1))
	else
		echo "status $status from '${*:3}' after: damage $1 $2"
		head -n 30 err
		return 1
	fi
}

# damage_many COUNT RECORDING...: prints how the runs ended; fails if any ended badly.
damage_many() {
	local recordings=("${@:2}") outcomes=(0 0) bad=0 seed
	local commands=('report --stdio' 'report --stdio --show-all -NN' 'report --function'
		'explain' 'profile --stdio' 'report --stdio -c pid,tid,iaddr,dso' 'explain --json')
	for ((seed = 1; seed <= $1; seed++)); do
		# shellcheck disable=SC2086 # a list of words
		survives_damage $seed "${recordings[seed % ${#recordings[@]}]}" \
			${commands[seed / ${#recordings[@]} % ${#commands[@]}]} || ((++bad))
	done
	echo "${outcomes[0]} reports, ${outcomes[1]} refusals, $bad faults"
	((bad == 0))
}
