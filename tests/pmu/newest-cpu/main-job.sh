measure cpuwhy --save run.json -- strides calls
expect "replays through signed return addresses" 'has_stride("touch"; 192)'

measure without-perf cpuwhy --save run.json -- strides scalable
expect "replays 32-byte SVE stores" 'sites("scalable") | any(.access.stride == 64 and .access.bytes == 32)'
