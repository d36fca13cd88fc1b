# cause: none. One awk reads the whole list: a few processes, however long it is.
# After the fix of https://github.com/junegunn/fzf/pull/4407
seq 1 550000 | awk '
    {
        host = sprintf("node%d.rack%d.example", $1 % 5003, $1 % 7)
        split(host, parts, ".")
        if (!seen[host]++) racks[parts[2]]++
    }
    END { for (rack in racks) print rack, racks[rack] }
' | sort
