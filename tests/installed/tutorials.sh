# shellcheck shell=sh
# Follows each tutorial as its reader would. A block that is marked with a file's name is saved as that, one that is
# marked sh is run, and each line of one that is marked output must be in what the last commands have printed.
for page in "${top:?}"/doc/tutorials/*.md; do
    name=$(basename "$page" .md)
    mkdir "$name"
    awk '/^```/ { if (end) print end; end = kind = ""
            if ($2 != "") { print "cat >" $2 " <<\"END_OF_BLOCK\""; end = "END_OF_BLOCK"; kind = "file" }
            else if ($1 == "```sh") { print "{"; end = "} >printed 2>&1"; kind = "sh" }
            else if ($1 == "```output") { print "while IFS= read -r line; do grep -qF -- \"$line\" printed || { echo \"not printed: $line\"; exit 1; }; done <<\"END_OF_BLOCK\""; end = "END_OF_BLOCK"; kind = "output" }
            next }
        kind != "" { print }' "$page" >"$name.sh"
    grep -q "not printed" "$name.sh"
    (cd "$name" && sh -e "../$name.sh") || { echo "$page does not hold:" && cat "$name/printed" && exit 1; }
done
