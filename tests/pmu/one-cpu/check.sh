# For this CPU the emulator also lists stall events, which always read 0.
fails() { "$@"; [ $? = 1 ]; }
measure fails cpuwhy check --counters --save run.json
expect "cycles and instructions are right" \
    '[.counter_check.readings[] | select(.name == "cycles" or .name == "instructions") | .trust] | unique == ["right"]'
expect "the stalls are found out" \
    '[.counter_check.readings[] | select(.trust == "wrong") | .name] | unique == ["backend_bound"]'
