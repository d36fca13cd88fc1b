# cause: none. Paths are taken apart by parameter expansion and counted in associative arrays.
# After the fix in https://github.com/Bash-it/bash-it/pull/1926
set -eu
declare -A files_by_kind bytes_by_album
kinds=(jpg png mov jpg raw)

record() {
    local path=$1 size=$2
    local name=${path##*/} folder=${path%/*}
    local kind=${name##*.} album=${folder##*/}
    files_by_kind[$kind]=$((${files_by_kind[$kind]:-0} + 1))
    bytes_by_album[$album]=$((${bytes_by_album[$album]:-0} + size))
}

for ((n = 0; n < 42000; n++)); do
    record "media/$((2015 + n % 9))/album$((n % 120))/shot_$n.${kinds[n % 5]}" $((n * 7919 % 40000))
done

largest=album0
for album in "${!bytes_by_album[@]}"; do
    if ((${bytes_by_album[$album]} > ${bytes_by_album[$largest]})); then
        largest=$album
    fi
done
for kind in jpg mov png raw; do
    echo "$kind ${files_by_kind[$kind]}"
done
echo "largest: $largest, ${bytes_by_album[$largest]} bytes"
