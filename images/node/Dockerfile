# The default sandbox: Node.js, git and the agent CLIs. `runtree up` builds it when this file changes.
ARG BASE=node:24-bookworm-slim
FROM ${BASE}

# The building machine's extra authorities, for networks that inspect TLS. Usually empty.
COPY extra-ca.pem /usr/local/share/ca-certificates/extra-ca.crt

RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl git jq less procps \
 && update-ca-certificates \
 && rm -rf /var/lib/apt/lists/* \
 && (getent passwd 1000 || useradd --uid 1000 agent) \
 && usermod --home /work/home "$(id --user --name 1000)"
ENV NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt

ARG NPM_REGISTRY
ARG CLAUDE_CODE_VERSION=2.1.358
# The package's install script only links its platform's binary into place.
RUN npm install --global --prefix /usr/local --ignore-scripts ${NPM_REGISTRY:+--registry "$NPM_REGISTRY"} \
      "@anthropic-ai/claude-code@$CLAUDE_CODE_VERSION" \
 && node /usr/local/lib/node_modules/@anthropic-ai/claude-code/install.cjs \
 && rm -rf /root/.npm

USER 1000:1000
