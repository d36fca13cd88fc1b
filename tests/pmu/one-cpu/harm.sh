# The targets of tests/stress, as a plain user under Yama and with ptrace alone, as on Ubuntu.
scope=/proc/sys/kernel/yama/ptrace_scope
before=$(cat $scope)
echo 1 >$scope
mkdir -p /etc
echo 'plain:x:1000:1000::/tmp:/bin/sh' >/etc/passwd
chmod 1777 /tmp
ip link set lo up
mkdir /dev/pts
mount -t devpts devpts /dev/pts
sampled() { su plain -c "without-perf cpuwhy --save run.json -- $1"; }

printf '#!/bin/sh\nstrides plain\ntrue\n' >script
chmod +x script
measure sampled ./script
expect "a script's child is sampled" '.profile.method == "ptrace" and has_stride("plain"; 4096)'

for name in pipe-transfers unix-transfers datagram-batches interruptible-waits handled-interruptions; do
    measure sampled "target $name >$name"
    expect "$name is sampled" '.profile.method == "ptrace" and .profile.events[0].samples >= 10'
    check "$name is unharmed" [ "$(cat $name)" = "$(target $name)" ]
done
rm run.json
echo "$before" >$scope
