# The lean sandbox: Node.js, its package managers, a compiler, git and the agent CLIs.
ARG BASE=node:24-bookworm-slim
FROM ${BASE}

# The building machine's extra authorities, for networks that inspect TLS. Usually empty.
COPY extra-ca.pem /usr/local/share/ca-certificates/extra-ca.crt

# Debian's profile would reset PATH in login shells, where Codex runs its commands.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl git jq less procps ripgrep \
 && update-ca-certificates \
 && rm -rf /var/lib/apt/lists/* \
 && sed --in-place '/^if .*id -u/,/^export PATH$/d' /etc/profile \
 && (getent passwd 1000 || useradd --uid 1000 agent) \
 && usermod --home /work/home --shell /bin/bash "$(id --user --name 1000)"
ENV NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt \
    COPILOT_PKG_CACHE_HOME=/opt/copilot

ARG NPM_REGISTRY
COPY finish-agents.sh /opt/runtree/
RUN npm install --global --prefix /usr/local --ignore-scripts ${NPM_REGISTRY:+--registry "$NPM_REGISTRY"} \
      @anthropic-ai/claude-code@2.1.358 \
      @openai/codex@0.177.3 \
      @qwen-code/qwen-code@0.24.4 \
      opencode-ai@1.19.5 \
      @github/copilot@1.0.102 \
      @google/gemini-cli@0.72.0 \
 && bash /opt/runtree/finish-agents.sh \
 && rm -rf /root/.npm

# Any dependency may have to be compiled. The root is read-only, so pip cannot harm Debian's packages.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      bzip2 g++ git-lfs make pkg-config python-is-python3 python3 python3-pip python3-venv unzip xz-utils \
 && git lfs uninstall --system --skip-repo \
 && rm -rf /var/lib/apt/lists/* /usr/lib/python3*/EXTERNALLY-MANAGED

# In a folder of their own, since the base may have a Yarn.
RUN npm install --prefix /opt/runtree --ignore-scripts --no-bin-links ${NPM_REGISTRY:+--registry "$NPM_REGISTRY"} \
      pnpm@10.34.10 yarn@1.22.22 \
 && chmod +x /opt/runtree/node_modules/yarn/bin/yarn.js /opt/runtree/node_modules/pnpm/bin/pnpm.cjs \
 && ln --symbolic --force /opt/runtree/node_modules/yarn/bin/yarn.js /usr/local/bin/yarn \
 && ln --symbolic --force /opt/runtree/node_modules/yarn/bin/yarn.js /usr/local/bin/yarnpkg \
 && ln --symbolic --force /opt/runtree/node_modules/pnpm/bin/pnpm.cjs /usr/local/bin/pnpm \
 && rm -rf /root/.npm

# Left out unless asked for: its licence says that it is distributed without its origin's consent.
ARG OPENCLAUDE_VERSION
RUN [ -z "$OPENCLAUDE_VERSION" ] || { \
      npm install --global --prefix /usr/local --ignore-scripts ${NPM_REGISTRY:+--registry "$NPM_REGISTRY"} \
        "@gitlawb/openclaude@$OPENCLAUDE_VERSION" \
      && rm -rf /root/.npm; }

# The agents keep this Node.js when the repository's own is first on the PATH.
RUN ln --symbolic "$(node --print 'path.resolve(process.execPath, "../..")')" /opt/runtree/node \
 && for agent in claude codex qwen opencode copilot gemini openclaude; do \
      [ "$(head --bytes 19 "/usr/local/bin/$agent" 2>/dev/null)" != '#!/usr/bin/env node' ] \
        || sed --in-place --follow-symlinks '1s|/usr/bin/env node|/opt/runtree/node/bin/node|' "/usr/local/bin/$agent"; \
    done

USER 1000:1000
