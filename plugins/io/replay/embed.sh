#!/bin/sh
# embed.sh THREE_FOLDER FILE...: prints the C source that holds the page, which is made of these files.
set -eu

echo '#include "plugins/io/replay/replay.h"'
printf 'const char replay_three_folder[] = "%s";\n' "$1"
shift
echo 'const unsigned char replay_page[] = {'
for file; do
    case $file in
    *.css) echo '<style>' && cat "$file" && echo '</style>' ;;
    *.js) echo '<script>' && cat "$file" && echo '</script>' ;;
    *) cat "$file" ;;
    esac
done | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '0};'
