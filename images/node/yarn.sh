#!/bin/bash
# Yarn 1, unless the project names a later Yarn, which Corepack then fetches from npm's registry.
tools=/opt/runtree/node_modules

names_later_yarn() {
  local folder=$PWD
  until grep --quiet --no-messages '"packageManager": *"yarn@[2-9]' "$folder/package.json"; do
    [ -n "$folder" ] || return 1
    folder=${folder%/*}
  done
}

# Later Yarns ignore the usual variables.
export YARN_HTTP_PROXY=${YARN_HTTP_PROXY-$HTTP_PROXY} YARN_HTTPS_PROXY=${YARN_HTTPS_PROXY-$HTTPS_PROXY}

names_later_yarn || exec node "$tools/yarn/bin/yarn.js" "$@"
registry=${COREPACK_NPM_REGISTRY:-$(npm config get registry --workspaces=false)}
COREPACK_NPM_REGISTRY=${registry%/} NODE_USE_ENV_PROXY=1 exec node "$tools/corepack/dist/corepack.js" yarn "$@"
