# Fills the part at $1 with the default image's agent $2, to be run by the Node.js at $3.
set -euo pipefail
part=$1 agent=$2 node=$3
modules=/usr/local/lib/node_modules
program=$(realpath --relative-to "$modules" "/usr/local/bin/$agent")
package=$(grep --only-matching --extended-regexp '^(@[^/]+/)?[^/]+' <<< "$program")
copy() { cp --recursive --no-dereference --preserve=mode,links,timestamps "$@"; }

mkdir "$part/commands" "$part/node_modules"
(cd "$modules" && copy --parents "$package" "$part/node_modules")
[ "$(head --bytes 2 "$modules/$program")" = '#!' ] || node=
{
  echo '#!/bin/sh'
  if [ "$agent" = copilot ]; then
    copy "$COPILOT_PKG_CACHE_HOME" "$part/copilot"
    echo "export COPILOT_PKG_CACHE_HOME=$part/copilot"
  fi
  echo "exec $node $part/node_modules/$program \"\$@\""
} > "$part/commands/$agent"
chmod +x "$part/commands/$agent"
