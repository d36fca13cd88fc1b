# The emulator lists only the two events that it really counts for this CPU.
measure cpuwhy check --counters --save run.json
expect "cycles and instructions are right, and the rest is missing" \
    '[.counter_check.readings[] | select(.trust != "missing") | [.name, .trust]] | unique
        == [["cycles", "right"], ["instructions", "right"]]'
expect "the loop has its known length" '.counter_check.readings[0].value | within(0.005; 18)'
expect "IPC is held against the estimate" 'any(.counter_check.estimates[]; .metric == "ipc" and .counted > 0.99)'
