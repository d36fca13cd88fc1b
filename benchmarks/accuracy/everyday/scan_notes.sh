# cause: process-spawning. grep is started for each file and each word; fixed, once for each word.
# After https://github.com/byerlikaya/claude-starter-kit/pull/23
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
words=(TODO FIXME deprecated)
for ((n = 0; n < 160; n++)); do
    printf 'Chapter %d\n%s: check the figures\n%s\n' "$n" "${words[n % 3]}" "${words[n % 2]}" >"$folder/$n.md"
done

declare -A score
for word in "${words[@]}"; do
    if [[ $1 == fixed ]]; then
        while IFS=: read -r file count; do
            score[$file]=$((${score[$file]:-0} + count))
        done < <(grep -cHi "$word" "$folder"/*.md)
    else
        for file in "$folder"/*.md; do
            count=$(grep -ci "$word" "$file") # HERE
            score[$file]=$((${score[$file]:-0} + count))
        done
    fi
done

total=0
for count in "${score[@]}"; do
    ((total += count))
done
echo "${#score[@]} files, $total notes"
