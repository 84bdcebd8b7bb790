#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Records tests/workloads/java/ on unmodified JVMs. JAVAS='/opt/jdk21/bin/java ...' adds more of them.
# shellcheck disable=SC2016 # Java's names have dollars
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"
# shellcheck source=tests/lib-java.sh
. "$SOURCE/tests/lib-java.sh"

readonly CLASSES=$TMPDIR/classes

setup() {
	need_recording
	need java javac
	[[ -d $CLASSES ]] || (mkdir "$CLASSES" && cd "$CLASSES" && compile_java)
}

# record CASE JAVA FLAG... The alignment keeps the end of a line from falling between two fields.
record() {
	record_together --timer -q -N -F 5000 -- "${@:2}" -XX:-RestrictContended -XX:ObjectAlignmentInBytes=32 -Xmn16m \
		-cp "$CLASSES" Sharing "$1" "$SEARCH_TRY"
	c2c explain --json
}

# assert_first VERDICT PATTERN: the names of the first finding's written fields, joined by commas, match.
# Those with a few stray samples, which a finding lists but does not blame, are left out.
assert_first() {
	jq -r '.findings[0] | ([.fields[].contended] | max) as $most | .verdict + " " +
		([.fields[] | select(.named and .writes > 0 and 50 * .contended > $most).key] | unique | join(","))' out >first
	assert_matches first "^$1 $2\$"
}

# check CASE JAVA FLAG...
check() {
	record "$@"
	[[ $1 =~ ^(contended|spaced)$ ]] || seek_finding
	case $1 in
	fields | collections)
		assert_first false-sharing 'Sharing\$Pair.a,Sharing\$Pair.b'
		assert_value '[.findings[0].fields[] | select(.key | test("Pair.[ab]$")) | .sites[0] | .inlined // .function]' \
			'["Sharing.countA","Sharing.countB"]'
		assert_contains out '"Sharing.java:35"'
		assert_contains out '"Sharing.java:41"'
		assert_contains out '-XX:-RestrictContended'
		assert_lacks err DumpPerfMapAtExit
		# The pair moves to another line as the code is compiled into another caller.
		seek assert_value '[.findings[] | select(.time_share > 0.1 and (.title | contains("Pair."))).verdict]' \
			'["false-sharing"]'
		;;
	queue) assert_first false-sharing 'Sharing\$Consumer.head,Sharing\$Queue.tail' ;;
	statics) assert_first false-sharing 'Sharing.left,Sharing.right' ;;
	objects) assert_first false-sharing 'Sharing\$Cell.value' ;;
	array)
		assert_first false-sharing 'long\[\]'
		assert_matches out '"long\[1[6-9]\]"'
		;;
	atomic)
		assert_first true-sharing AtomicLong.value
		assert_contains out LongAdder
		;;
	random)
		assert_contains out ThreadLocalRandom
		assert_lacks out subclass
		;;
	monitor)
		# Once the lock is inflated, the object's header is only read.
		assert_value '.findings[0] | .verdict, (.title | contains("monitor of Sharing$Cell"))' \
			'true-sharing true'
		;;
	lock) assert_first true-sharing ReentrantLock ;;
	contended | spaced)
		assert_value '[.findings[] | select(.time_share > 0.05).title]' '[]'
		seek assert_value .conclusive true
		;;
	esac
}

# Each case runs under one collector, in turn. JAVAS asks for the whole matrix.
collectors=(Serial Parallel G1)
turn=0
for name in fields collections queue statics objects array atomic monitor lock contended spaced random; do
	eval "test_$name() { check $name java -XX:+Use${collectors[turn++ % 3]}GC; }"
	for java in ${JAVAS:-}; do
		for collector in "${collectors[@]}"; do
			eval "test_${name}_${collector}_${java//[^a-z0-9]/_}() { check $name $java -XX:+Use${collector}GC; }"
		done
	done
done

test_wide_pointers() {
	check fields java -XX:-UseCompressedOops
}

test_another_collector_gets_a_note_and_no_names() {
	record fields java -XX:+UseZGC
	seek_finding
	assert_value '.findings[0] | .verdict, ([.fields[].named] | any)' 'false-sharing false'
	assert_contains out 'cannot be read in full'
}

test_the_interpreter_is_labelled() {
	record fields java -Xint
	seek_finding
	assert_value '.findings[0].fields[0].sites[0].function' '[Java interpreter]'
}

# plugin FOLDER FIELD FIELD: versions differ in nothing but the names of their fields.
plugin() {
	mkdir "$1"
	cat >"$1/Plugin.java" <<-END
		public class Plugin implements java.util.function.IntConsumer {
			volatile int $2, $3;
			public void accept(int side) {
				for (int i = 0; i < 1000; i++) if (side == 0) $2++; else $3++;
			}
		}
	END
	javac "$1/Plugin.java"
}

test_a_reloaded_class_has_its_own_names() {
	plugin old alpha beta
	plugin new gamma delta
	# While the JVM warms up, other classes take the place that the first leaves.
	record_together --timer -q -N -- java -XX:ObjectAlignmentInBytes=32 -cp "$CLASSES" Changing reload old old new
	c2c explain --json
	seek assert_value '[.findings[].fields[].key | select(startswith("Plugin."))] | unique' \
		'["Plugin.alpha","Plugin.beta","Plugin.delta","Plugin.gamma"]'
}

test_unsafe_is_not_taken_to_be_for_arrays() {
	record_together --timer -q -N -- java -XX:ObjectAlignmentInBytes=32 -XX:-RestrictContended \
		-XX:CompileCommand=dontinline,Changing::add \
		--add-exports java.base/jdk.internal.misc=ALL-UNNAMED -cp "$CLASSES" Changing unsafe
	c2c explain --json
	assert_value '[.findings[].fields[] | select(.key == "long[]" and .contended > 10).name]' '[]'
	seek_finding
}

test_attaching() {
	java -XX:ObjectAlignmentInBytes=32 -cp "$CLASSES" Sharing fields 30 &
	local jvm=$!
	sleep "$(run_time 0.5)"
	c2c record --timer -q -N -F 5000 -p $jvm sleep 1
	kill $jvm
	c2c explain --json
	# Without two free CPUs the line is still the one that came nearest.
	seek assert_matches out '"Sharing\$Pair.[ab]"|may not be read'
}

run_tests
