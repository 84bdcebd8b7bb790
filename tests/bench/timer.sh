# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# How the inference grows with the number of timer samples.
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"

# Eight threads; a third of the samples each on one hot line, on an array, and on private memory.
busy_threads() {
	assemble_app
	generate perf.data <<-END
		event cpu-clock timer
		load 10 app
		mmap 10 0x10000000 0x90000000
		repeat 8
			let n turn
			set task=10/10+n cpu=n ip=bump+4
			repeat $(($1 / 24))
				let now 1000000+750000*turn+9000*n
				let line 0..4095
				let own 0..0xffffff
				sample time=now regs=di:conf+8*n
				sample time=now+250000 regs=di:0x10000000+64*line+8*n
				sample time=now+500000 regs=di:0x20000000+0x10000000*n+8*own
			end
		end
	END
}

bench_growth_timer() {
	growth 200000 samples busy_threads "$PERF_C2C" report --stdio
}
