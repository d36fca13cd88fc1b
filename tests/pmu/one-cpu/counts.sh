# The lengths are those of programs/loop.S and programs/family.S.
stat() { measure cpuwhy stat --save run.json "$@"; }
copies() { for i in $(seq "$1"); do printf 'armv8_pmuv3/inst_retired,name=i%s/%s\n' "$i" "$2"; done | paste -sd,; }

stat -e instructions:u loop
expect "a loop of known length" '.counts["instructions:u"] | exactly(200000004)'

stat -e instructions:u,r8:u,INST_RETIRED:u,armv8_pmuv3/event=8/u family
expect "children are counted" '.counts["instructions:u"] | exactly(6000055)'
expect "raw, vendor and sysfs spellings" '[.counts[] | exactly(6000055)] == [true, true, true, true]'

stat -e "{cycles,$(copies 6)}:u" family
expect "a group that takes every counter" '[.counts[] | exactly(6000055)] | length == 7 and all'

stat -e "$(copies 12 u)" loop
expect "multiplexed counts are within 1%" '[.counts[].value | within(0.01; 200000004)] | length == 12 and all'
expect "and say that they are scaled" 'all(.counts[]; .source == "scaled")'

stat -e "instructions:uD,$(copies 11 u)" loop
expect "a pinned event is exact while the rest take turns" \
    '(.counts["instructions:uD"] | exactly(200000004)) and .counts["i1:u"].source == "scaled"'

stat -e "$(copies 8 uD)" family
expect "pinned events that get no counter are missing, not zero" \
    '[.counts[].value] | sort == [null, null] + [range(6) | 6000055]'
expect "and the reason says so" '.counts["i8:uD"].reason | contains("pinned")'

stat --no-multiplex -e "$(copies 12 u)" family
expect "--no-multiplex" '[.counts[] | exactly(6000055)] | length == 12 and all'

stat -e cycles:u,instructions:u,branch-misses:u family
expect "a metric" '.metrics.ipc.value == 1'
expect "an event that the CPU lacks is missing" '.counts | has("branch-misses:u") and .["branch-misses:u"].value == null'
