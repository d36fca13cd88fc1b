# The lengths are those of programs/regions.c. The library's own instructions come on top.
lengths='.counting.regions[0] | (.counts["instructions:u"].value | within(0.001; 60000000)) and
    (.regions[0] | .calls == 20 and .threads == 2 and (.counts["instructions:u"].value | within(0.001; 40000000)))'

measure cpuwhy stat --save run.json -e task-clock regions
expect "nested regions in two threads" "$lengths"
expect "read by system call where the kernel insists" '.counting.regions[0].read_in_user_space | not'

echo 1 >/proc/sys/kernel/perf_user_access
measure cpuwhy stat --save run.json -e task-clock regions
expect "read in user space where it allows" ".counting.regions[0].read_in_user_space and ($lengths)"

measure cpuwhy stat --save run.json regions
expect "beside stat's own counters" '.counting.regions[0].counts["instructions:u"].value | within(0.1; 60000000)'
echo 0 >/proc/sys/kernel/perf_user_access
