# cause: process-spawning. basename and dirname are started for each plugin; fixed, parameter expansion.
# After https://github.com/tarjoilija/zgen/pull/85
set -eu
mode=${1:-slow}
declare -A owners

configured_plugins() {
    local n
    for ((n = 0; n < 450; n++)); do
        echo "https://example.org/author$((n % 23))/plugin-$n.git"
    done
}

clone_folder() {
    local url=$1 name owner
    if [[ $mode == fixed ]]; then
        name=${url##*/}
        name=${name%.git}
        owner=${url%/*}
        owner=${owner##*/}
    else
        name=$(basename "$url" .git) # HERE
        owner=$(basename "$(dirname "$url")") # HERE
    fi
    owners[$owner]=1
    folder="plugins/$owner/$name-main"
}

while read -r url; do
    clone_folder "$url" # HERE
    echo "source $folder/init.sh"
done < <(configured_plugins)
echo "# from ${#owners[@]} authors"
