# The `node` sandbox, with the toolchains of five more languages.
ARG BASE
ARG MICROMAMBA=mambaorg/micromamba:2
FROM ${MICROMAMBA} AS micromamba

FROM ${BASE}
USER root

RUN apt-get update \
 && apt-get install --yes --no-install-recommends build-essential libssl-dev p11-kit zlib1g-dev \
 && rm -rf /var/lib/apt/lists/*

# Toolchains bring their own lists of authorities, which lack the building machine's.
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    REQUESTS_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt

COPY --from=micromamba /bin/micromamba /opt/runtree/
COPY toolchains.sh /opt/runtree/
RUN bash /opt/runtree/toolchains.sh

ENV PATH=$PATH:/opt/toolchains/bin:/opt/toolchains/lib/dotnet:/work/home/.local/bin:/work/home/.cargo/bin:/work/home/go/bin:/work/home/.dotnet/tools \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    CC=gcc \
    CXX=g++ \
    CGO_ENABLED=1 \
    DOTNET_ROOT=/opt/toolchains/lib/dotnet \
    DOTNET_ROLL_FORWARD=Major \
    DOTNET_NOLOGO=1 \
    DOTNET_CLI_TELEMETRY_OPTOUT=1 \
    DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true \
    DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK=true \
    NUGET_CERT_REVOCATION_MODE=offline \
    JAVA_HOME=/opt/toolchains/lib/jvm \
    MAVEN_OPTS=-Daether.connector.http.useSystemProperties=true

# The SDK finds conda-forge's ICU, but the programs that it builds look for the system's.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends '?name(^libicu[0-9]+$)' \
 && rm -rf /var/lib/apt/lists/*

# Java ignores the variables above and those that name a proxy. MAVEN_OPTS makes Maven heed this file too.
ARG PROXY_PORT
RUN trust extract --overwrite --format=java-cacerts --purpose=server-auth "$JAVA_HOME/lib/security/cacerts" \
 && for scheme in http https; do \
      printf '%s\n' "$scheme.proxyHost=127.0.0.1" "$scheme.proxyPort=$PROXY_PORT"; \
    done >> "$JAVA_HOME/conf/net.properties"

# The toolchains come last on the PATH, where Debian's older Python would hide theirs.
RUN cd /opt/toolchains/bin && ln --symbolic "$PWD/python" "$PWD/python3" "$PWD/pip" "$PWD/pip3" /usr/local/bin/

USER 1000:1000
