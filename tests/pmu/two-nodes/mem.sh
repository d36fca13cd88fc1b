# Two nodes of two CPUs. The figures mean nothing here; where threads and pages land, and the NEON kernels, do.
nodes=/sys/devices/system/node
quick="--save run.json -b256 -t0.02"
says() { grep -qE "$1" output; }
refuses() {
    local words="$1"
    shift
    ! "$@" >output 2>&1 && says "$words"
}
report() { cpuwhy mem "$@" >output; }

check "each kernel stores what it claims, and nothing else" test_kernels -p /kernels/store-the-right-values

measure report $quick --latency_matrix --bandwidth_matrix -W10
expect "every cell of both matrices" '[.memory_tests[].results | map([.node, .memory_node]) | sort]
    | . == [range(2) | [[0, 0], [0, 1], [1, 0], [1, 1]]]'
expect "with a figure" '[.memory_tests[0].results[].ns.value, .memory_tests[1].results[].bytes_per_s.value] | all(. > 0)'
expect "from NEON kernels" '.memory_tests[1].results | all(.method | test("NEON.*non-temporal"))'
check "two rows of two in each" test "$(grep -cE '^ +[01](\s+[0-9]+\.[0-9]){2}\s$' output)" = 4

measure report $quick --c2c_latency
expect "lines homed with the writer, then the reader" '.memory_tests[0].results
    | map([.writer_node, .node, .memory_node]) == [[0, 0, 0], [0, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1], [1, 0, 0]]'
check "a dash on the diagonal" says '^ +1\s+[0-9]+\.[0-9]\s+-\s$'

echo 2 >$nodes/node1/hugepages/hugepages-2048kB/nr_hugepages
measure report $quick --idle_latency -c0 -i3 -L
expect "reserved pages on the node of -i" '.memory_tests[0]
    | .pages == "reserved 2 MiB pages" and .results[0].node == 0 and .results[0].memory_node == 1'
measure report $quick --idle_latency -c3 -j0 -L
expect "other pages on a node that has none reserved" '.memory_tests[0]
    | (.pages | test("reserved") | not) and .results[0].memory_node == 0'

echo 0 >/sys/devices/system/cpu/cpu3/online
check "an offline CPU is refused" refuses "CPU 3 is offline" cpuwhy mem --idle_latency -c3
check "so is more than a node has" refuses "needed on node 1" cpuwhy mem --idle_latency -j1 -b400m
check "and AVX2" refuses "needs AVX2" cpuwhy mem --max_bandwidth -Y
