taskset -c 2 sh -c 'while :; do :; done' &
spinner=$!

cpuwhy record -N -e cpu-clock -F 100 -C 2 sleep 1
measure cpuwhy report --save run.json
expect "-C names a process that was already running" ".profile.threads[0] | .id == $spinner and .name == \"sh\""

cpuwhy record -N -e cpu-clock -F 100 -C 1 sleep 1
measure cpuwhy report --save run.json
expect "and leaves the other CPUs out" ".profile.threads | all(.id != $spinner)"

cpuwhy record -N -e cpu-clock -F 50 -a --off-cpu sleep 3
kill $spinner
measure cpuwhy report --save run.json
expect "-a sees every CPU" ".profile.threads | any(.id == $spinner)"
expect "and the sleep of its own command" '.off_cpu.waits | any(.kind == "sleep" and .seconds > 0.5)'
