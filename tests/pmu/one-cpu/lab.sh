# Four copies take four loads, four stores and four instructions of the loop.
measure cpuwhy lab stride --budget 1ms --save run.json
expect "instructions for each copy" '[.experiments[0].conditions[] | select(.name == "copy") | .counts.instructions] |
    length == 10 and all(.source == "counted" and (.value | within(0.05; 3)))'

measure cpuwhy lab syscall --budget 1ms --save run.json
expect "one fault for each page" '.experiments[0].conditions[] | select(.name == "page fault") |
    .counts["page-faults"].value | within(0.02; 1)'
