cpus=/sys/devices/system/cpu
huge_pages=/sys/kernel/mm/transparent_hugepage/enabled
compaction=/proc/sys/vm/compaction_proactiveness

state() {
    grep . $cpus/cpu[0-9]*/online /proc/irq/default_smp_affinity /proc/irq/*/smp_affinity /proc/sys/vm/stat_interval \
        /sys/devices/virtual/workqueue/cpumask $huge_pages $compaction /proc/sys/kernel/soft_watchdog \
        /proc/sys/net/core/busy_poll
}
restored() { [ "$(state)" = "$before" ]; }
changed() { ! restored; }

start_tuned() {
    rm -f started
    cpuwhy tune --for latency -- sh -c 'echo $$ >started; exec sleep 100' &
    tuner=$!
    until [ -s started ] || ! kill -0 $tuner; do sleep 0.1; done
}

echo always >$huge_pages
before=$(state)

measure cpuwhy machine --save run.json
expect "machine sees the topology" '.machine.cores == 2 and .machine.threads == 4'

SUDO_UID=1000 SUDO_GID=1000 cpuwhy tune --for latency -- id -u >user
check "the command runs as the user of sudo" [ "$(cat user)" = 1000 ]
check "restored after a normal exit" restored

taskset 8 sh -c 'while sleep 0.2; do :; done' &
pinned=$!
is_pinned() { grep -q '^Cpus_allowed_list:.3$' /proc/$pinned/status; }
is_loose() { ! is_pinned; }
until is_pinned; do sleep 0.1; done

start_tuned
check "settings change while the command runs" changed
for _ in $(seq 50); do is_loose || sleep 0.1; done
check "the kernel widens a process whose CPU went offline" is_loose
cpuwhy tune true
check "a second tune is refused" [ $? = 125 ]
kill -TERM $tuner
wait $tuner
check "restored after SIGTERM" restored
check "and that process has its CPU back" is_pinned
kill $pinned

start_tuned
kill -KILL $tuner
wait $tuner
kill "$(cat started)"
check "SIGKILL leaves the settings changed" changed
check "and the next command says so" sh -c "cpuwhy stat true 2>&1 | grep -q 'still tuned'"
cpuwhy tune --reset
check "restored by --reset" restored

mount -o bind $compaction $compaction
mount -o remount,ro,bind $compaction
cpuwhy tune --for latency true
check "restored after a write that fails halfway" restored
umount $compaction
