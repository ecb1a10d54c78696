# Fills the part at $1 with the default image's agent $2, to be run by the Node.js at $3.
set -euo pipefail
part=$1 agent=$2 node=$3
modules=/usr/local/lib/node_modules
program=$(realpath --relative-to "$modules" "/usr/local/bin/$agent")
package=$(grep --only-matching --extended-regexp '^(@[^/]+/)?[^/]+' <<< "$program")
copy() { cp --recursive --no-dereference --preserve=mode,links,timestamps "$@"; }

mkdir "$part/commands" "$part/node_modules"
(cd "$modules" && copy --parents "$package" "$part/node_modules")
libraries=${node%/bin/node}/lib
[ "$(head --bytes 2 "$modules/$program")" = '#!' ] || node=
{
  echo '#!/bin/sh'
  if [ "$agent" = copilot ]; then
    copy "$COPILOT_PKG_CACHE_HOME" "$part/copilot"
    echo "export COPILOT_PKG_CACHE_HOME=$part/copilot"
    # It needs the C++ library, which a small image lacks. Its commands inherit the variable, so it is set only then.
    mkdir "$part/lib"
    ln --symbolic "$libraries/libstdc++.so.6" "$libraries/libgcc_s.so.1" "$part/lib"
    echo 'for file in /usr/lib*/libstdc++.so.6 /usr/lib/*/libstdc++.so.6; do [ ! -e "$file" ] || found=1; done'
    echo "[ -n \"\$found\" ] || export LD_LIBRARY_PATH=\${LD_LIBRARY_PATH:+\$LD_LIBRARY_PATH:}$part/lib"
  fi
  echo "exec $node $part/node_modules/$program \"\$@\""
} > "$part/commands/$agent"
chmod +x "$part/commands/$agent"
