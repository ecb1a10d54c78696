# Installs from conda-forge what Debian has only in old versions, or not at all.
set -euo pipefail
export MAMBA_ROOT_PREFIX=/tmp/mamba MAMBA_SSL_VERIFY=$SSL_CERT_FILE

mamba() { /opt/runtree/micromamba "$@" --yes --quiet; }
create() { mamba create --override-channels --channel conda-forge --prefix "$@"; }

create /opt/toolchains \
  python=3.14 pip uv=0.12 \
  rust=1.96 \
  dotnet-sdk=10.0 \
  go-nocgo=1.26 \
  openjdk=25 maven=3.9 gradle=9.3

# Rust brings a second C compiler, which sees none of Debian's libraries, and its manuals.
mapfile -t compiler < <(ls /opt/toolchains/conda-meta | grep --only-matching '^.*_linux-[a-z0-9]*')
mamba remove --prefix /opt/toolchains --force "${compiler[@]}"
rm -r /opt/toolchains/share/doc

# Apart, so that a project neither sees Poetry's libraries nor replaces them.
create /opt/poetry python=3.14 poetry=2.5
sed --in-place '1s/$/ -s/' /opt/poetry/bin/poetry
ln --symbolic /opt/poetry/bin/poetry /opt/toolchains/bin/

rm -rf /tmp/mamba /root/.cache /root/.conda /root/.mamba
