# Fills the part at $1 with the conda-forge packages named after it. With `--versions`, lists those of one package.
set -euo pipefail
shopt -s nullglob
export MAMBA_ROOT_PREFIX=/tmp/mamba MAMBA_SSL_VERIFY=/etc/ssl/certs/ca-certificates.crt
printf '%s\n' "$WORKERS_CONDARC" > ~/.condarc
mamba=/runtree/micromamba/micromamba

if [ "$1" = --versions ]; then
  "$mamba" search --json --override-channels --channel conda-forge "$2" | jq --raw-output '[.result.pkgs[].version] | unique[]'
  exit
fi

part=$1
shift
# On the part's disk, since /tmp is memory.
export CONDA_PKGS_DIRS=$part/downloads
"$mamba" create --yes --quiet --override-channels --channel conda-forge --prefix "$part/env" "$@" >&2
cd "$part/env"

case $1 in
  nodejs=*) commands=(bin/{node,npm,npx}) ;;
  # The runner's own Node.js is for no one else.
  ripgrep) commands=(bin/{rg,tar,gzip,mkfifo,chmod,cp}) ;;
  python=*) commands=(bin/{python,pip,pydoc}*) ;;
  go-nocgo=*) commands=(bin/{go,gofmt}) ;;
  dotnet-sdk=*) commands=(lib/dotnet/dotnet) ;;
  rust=*)
    commands=(bin/{cargo,rust,clippy}*)
    # It brings a second C compiler, which sees none of Debian's libraries.
    mapfile -t compiler < <(ls conda-meta | grep --only-matching '^.*_linux-[a-z0-9]*')
    [ ${#compiler[@]} = 0 ] || "$mamba" remove --yes --quiet --prefix "$PWD" --force "${compiler[@]}" >&2
    ;;
  openjdk=*)
    if [ -d lib/jvm ]; then ln --symbolic lib/jvm home; else ln --symbolic . home; fi
    commands=(home/bin/{jar,jarsigner,java,javac,javadoc,javap,jcmd,jdeps,jlink,jmod,jpackage,jps,jshell,jstack,keytool})
    # Java reads neither the system's authorities nor the variables that name a proxy.
    cat > /tmp/Trust.java <<'JAVA'
import java.io.*;
import java.security.KeyStore;
import java.security.cert.*;

class Trust {
  public static void main(String[] paths) throws Exception {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(System.in)) {
      store.setCertificateEntry("authority-" + store.size(), each);
    }
    try (OutputStream file = new FileOutputStream(paths[0])) { store.store(file, "changeit".toCharArray()); }
  }
}
JAVA
    home/bin/javac /tmp/Trust.java
    home/bin/java -cp /tmp Trust "$(find home/ -path '*/security/cacerts' | head -n 1)" < "$MAMBA_SSL_VERIFY"
    printf "%s.proxyHost=127.0.0.1\n%s.proxyPort=$PROXY_PORT\n" http http https https \
      >> "$(find home/ -name net.properties | head -n 1)"
    ;;
esac

# Only these go on the PATH. The programs of their libraries, such as an old openssl, would hide the image's.
mkdir commands
for command in "${commands[@]}"; do [ ! -e "$command" ] || ln --symbolic "../$command" commands/; done

# The image's list has the authorities of a network that inspects TLS.
[ ! -e ssl/cacert.pem ] || cp --remove-destination "$MAMBA_SSL_VERIFY" ssl/cacert.pem

# The image's Gradle needs Java 17 to run, and can still build with an older one.
if [[ $1 =~ ^openjdk==([7-9]|1[0-6])\. ]]; then
  printf '#!/bin/sh\nJAVA_HOME=%s exec %s "$@"\n' /opt/toolchains/lib/jvm \
    "/opt/toolchains/bin/gradle -Dorg.gradle.java.installations.paths=$PWD/home" > commands/gradle
  chmod +x commands/gradle
fi

# conda-meta has each package's address, which may hold a mirror's login.
rm -rf "$CONDA_PKGS_DIRS" conda-meta share/{doc,man}
