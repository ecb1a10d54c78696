# The steps from sources to dist/, for scripts that run in the checkout's root.

install_npm_packages() {
  step "Installing npm packages"
  # None needs its install script, and Prisma's would download an engine that Runtree does not use.
  # The last two flags undo what an npm that runs this script may have passed down.
  quietly npm ci --include=dev --ignore-scripts --no-audit --no-fund --global=false --dry-run=false
}

is_built() {
  [ -e dist/.built ] && [ -z "$(find . \( -name node_modules -o -name dist -o -name tests -o -name bench -o -name generated -o -name '.?*' \) -prune \
    -o -type f \( -name '*.ts' -o -name '*.prisma' -o -name '*.json' -o -path './web/*' -o -path './scripts/*' \) -newer dist/.built -print -quit)" ]
}

build() {
  step "Building Runtree"
  quietly scripts/build
}
