# Shared by the set-up scripts. Progress goes to stderr, so that stdout can carry a result.

CACHE="${RUNTREE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/runtree}"

step() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }

docker_answers() { has docker && docker version >/dev/null 2>&1; }

# Runs two commands at once. As a pipe, so that Ctrl-C reaches both, and either one's failure counts.
together() { "$1" >&2 | "$2"; }

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { printf '%s\n' "$output" | tail -n 40 >&2; fail "this step failed: $*"; }
}

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

conda_install() {
  local prefix=$1
  shift
  # Conda refuses a folder that an earlier try left behind.
  rm -rf "$prefix"
  mkdir -p "$(dirname "$prefix")"
  "$(conda_client)" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null
}

# download URL SUMS_URL FILE: fetches a release and checks it against its maker's list of checksums.
download() {
  local url=$1 sums=$2 file=$3 expected
  curl -fsSL -o "$file" "$url" || fail "could not download $url"
  expected=$(curl -fsSL "$sums" | awk -v name="${url##*/}" '$2 == name { print $1 }')
  [ "$(node -p 'crypto.hash("sha256", fs.readFileSync(process.argv[1]))' "$file")" = "$expected" ] ||
    fail "$url does not match its published checksum"
}
