#!/bin/bash
# work.sh MODE SECONDS: one way to spend time. The tests find lines by their comments.
nap=$2
source "$(dirname "$0")/library.sh" # preamble

simple() {
    for _ in 1 2; do
        true
        sleep "$nap" # simple
    done
}

substitute() {
    true
    text=$(sleep "$nap" | cat) # substitute
}

lines() {
    text=$(
        true
        sleep "$nap"; true
        true
    ) # lines
}

pipeline() {
    true
    sleep "$nap" | cat # pipeline
}

compound() {
    env true # before-compound
    { sleep "$nap"; true; } | while read -r _; do true; done # compound
}

subshell() {
    env true
    (
        cd / # subshell
        sleep "$nap" # in-subshell
        true
    )
}

background() {
    sleep "$nap" &
    wait # background
}

evaluate() {
    eval $'true\ntrue\nsleep "$nap"' # evaluate
}

nested() {
    text=$(pipeline; true) # nested
}

unnamed() {
    unset FUNCNAME
    sleep "$nap" # unnamed
}

sourced() {
    source "$(dirname "$0")/library.sh" now # sourced
}

listen() {
    echo ready
    read -r _ # listen
}

compute() {
    local text i
    printf -v text '%0500d' 0
    for ((i = 0; i < ${nap#*.} * 100; i++)); do
        : "${text//0/1}" # compute
    done
}

if [[ $1 == top ]]; then
    sleep "$nap" # top
else
    "$1" # dispatch
fi
echo "done $1"
