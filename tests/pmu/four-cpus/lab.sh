# CPUs 0 and 1 are one core, and 2 and 3 the other.
measure cpuwhy lab smt --budget 1ms --save run.json
expect "smt finds two threads of one core" '.experiments[0].cpus == "0,1"'

measure cpuwhy lab sharing --budget 1ms --save run.json
expect "sharing finds two cores" '.experiments[0].cpus == "0,2"'
