measure cpuwhy --save run.json -- strides plain
expect "uses the counters" '(.counts.instructions.value | within(0.3; 250000000)) and (.metrics.ipc.value | within(0.01; 1))'
expect "samples with perf events" '.profile.method == "perf" and .profile.events[0].samples > 100'
expect "finds a stride by replay" 'has_stride("plain"; 4096)'

measure without-perf cpuwhy --save run.json -- strides plain
expect "finds the stride with ptrace alone" '.profile.method == "ptrace" and has_stride("plain"; 4096)'

measure cpuwhy --save run.json -- strides exclusive
expect "replays through exclusive loads and stores" 'has_stride("exclusive"; 192)'

measure cpuwhy --save run.json -- strides calls
expect "finds the thread pointer from outside" 'has_stride("touch"; 192)'

measure sh -c 'stopped-calls >run.json'
expect "a wait that a stop interrupted starts again" '.interrupted and .restarted'
expect "a write that a stop cut short shows its descriptor" '.descriptor_found and .result_kept'

measure without-perf cpuwhy --save run.json -- sh -c 'seq 40000 | sort -r | md5sum >watched'
expect "a pipeline is sampled" '.profile.events[0].samples > 0'
check "and its output is unchanged" [ "$(cat watched)" = "$(seq 40000 | sort -r | md5sum)" ]

measure cpuwhy --save run.json -- faults
expect "places page faults" '.findings[0] | .cause == "page-faults" and .where.function == "main"'

measure without-perf cpuwhy --save run.json -- faults
expect "finds them with ptrace alone" '.findings[0].cause == "page-faults"'
