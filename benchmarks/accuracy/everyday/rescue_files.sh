# cause: quadratic. Each path is compared with all those kept so far; fixed, an associative array.
# After https://github.com/rear/rear/issues/2377
mode=$1
kept=()
declare -A seen

is_kept() {
    if [[ $mode == fixed ]]; then
        [[ ${seen[$1]} ]]
        return
    fi
    local other
    for other in "${kept[@]}"; do          # HERE
        [[ $other == "$1" ]] && return 0 # HERE
    done
    return 1
}

for ((n = 0; n < 900; n++)); do
    printf -v path 'lib/module%d/part%d.so' $((n * 7 % 101)) $((n % 8))
    if ! is_kept "$path"; then # HERE
        kept+=("$path")
        seen[$path]=1
    fi
done

declare -A folders
for path in "${kept[@]}"; do
    folders[${path%/*}]=1
done
echo "${#kept[@]} files in ${#folders[@]} folders"
