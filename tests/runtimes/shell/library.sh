# Sourced by work.sh.
library() {
    sleep "$nap" # library
}

if [[ $1 == now ]]; then
    sleep "$nap" # in-sourced
fi
