#!/bin/bash
# cause: process-spawning. A process is started to take the folder off each path. The fix has the shell do it. The
# healthy form starts processes too, but a few, and each has much to do.
letters=0
case ${1:-slow} in
slow)
    for ((n = 0; n < 800; n++)); do
        name=$(basename "/var/log/app/day-$n.log") # HERE
        letters=$((letters + ${#name}))
    done
    ;;
fixed)
    for ((n = 0; n < 800; n++)); do
        path=/var/log/app/day-$n.log
        name=${path##*/}
        letters=$((letters + ${#name}))
    done
    ;;
healthy)
    for ((n = 0; n < 4; n++)); do
        name=$(head -c 80000000 /dev/zero | md5sum)
        letters=$((letters + ${#name}))
    done
    ;;
*) echo "usage: $0 [slow|fixed|healthy]" >&2 && exit 2 ;;
esac
echo "$letters"
