measure cpuwhy-static stat --save run.json -e INST_RETIRED:u loop
expect "the static file counts an event by libpfm4's name" '.counts["INST_RETIRED:u"] | exactly(200000004)'

measure cpuwhy-static --save run.json -- strides plain
expect "and samples and replays a program" 'has_stride("plain"; 4096)'
