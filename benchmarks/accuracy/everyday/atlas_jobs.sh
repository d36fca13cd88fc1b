# cause: process-spawning. basename and dirname are started for every pair of scans; fixed, parameter expansion.
# After https://github.com/CoBrALab/antsRegistration-MAGeT/issues/9
# shellcheck shell=bash
set -eu
mode=${1:-slow}

atlases=()
subjects=()
for number in {1..6}; do atlases+=("input/atlas/brain${number}_t1.mnc"); done
for number in {1..50}; do subjects+=("input/site$((number % 4))/subject${number}_t1.mnc"); done

print_job() {
    local atlas=$1 subject=$2 from to folder
    if [[ $mode == fixed ]]; then
        from=${atlas##*/} to=${subject##*/} folder=${subject%/*}
        from=${from%.mnc} to=${to%.mnc}
    else
        from=$(basename "$atlas" .mnc) # HERE
        to=$(basename "$subject" .mnc) # HERE
        folder=$(dirname "$subject") # HERE
    fi
    echo "register $atlas $subject output/${folder#input/}/$from-$to.xfm"
}

for subject in "${subjects[@]}"; do
    for atlas in "${atlases[@]}"; do
        print_job "$atlas" "$subject" # HERE
    done
done
