measure cpuwhy record --save run.json -N -e cycles:u -c 100000 loop
expect "one sample for each 100,000 cycles" '.capture.events[0] | .name == "cycles:u" and (.samples | within(0.01; 2000))'

measure cpuwhy record --save run.json -N loop
expect "samples cycles, and claims no precision" '.capture | .no_counters == null and (.events[0] | .name == "cycles:P" and .precise == null)'

measure cpuwhy record --save run.json -N -g -b strides plain
expect "asks for none with DWARF stacks" '.capture.events[0].name == "cycles"'
expect "says that it has no branches" '.capture.branches == false and (.warnings | length) == 1'
cpuwhy report --folded >stacks
check "and its stacks name the loop" grep -q 'main;plain ' stacks

measure without-perf cpuwhy record --save run.json -N -g strides plain
cpuwhy report --folded >stacks
check "so do those from ptrace alone" grep -q 'main;plain ' stacks

most=/proc/sys/kernel/perf_event_max_sample_rate
usual=$(cat $most)
echo 1000 >$most
measure cpuwhy record --save run.json -N -e cycles:u -c 20000 loop
echo "$usual" >$most
expect "reports throttling" '.capture.throttles > 0 and (.warnings | any(test("throttled")))'

mount -t tracefs tracefs /sys/kernel/tracing
measure cpuwhy record --save run.json -N -e sched:sched_process_fork sh -c '/bin/true; /bin/true; exit'
umount /sys/kernel/tracing
expect "records every hit of a tracepoint" '.capture.events[0].samples == 2'
