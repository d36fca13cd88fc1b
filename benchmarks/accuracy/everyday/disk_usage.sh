# cause: none. Paths are taken apart by parameter expansion, so the loop starts no process.
# After the fix in https://github.com/puppylinux-woof-CE/woof-CE/pull/3585
# shellcheck shell=bash
set -eu

kinds=(so conf png txt ko)
declare -A bytes_in files_of

count_file() {
    local path=$1 size=$2
    local folder=${path%/*} name=${path##*/}
    local kind=${name##*.}
    bytes_in[$folder]=$((${bytes_in[$folder]:-0} + size))
    files_of[$kind]=$((${files_of[$kind]:-0} + 1))
}

for ((file = 0; file < 32000; file++)); do
    count_file "/opt/package$((file * 7 % 12))/item$file.${kinds[file % 5]}" $((file * 7919 % 65536))
done

{
    for folder in "${!bytes_in[@]}"; do
        echo "$folder $((${bytes_in[$folder]} / 1024)) KiB"
    done
    for kind in "${!files_of[@]}"; do
        echo "$kind ${files_of[$kind]} files"
    done
} | sort
