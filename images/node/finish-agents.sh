# Does what the agent CLIs would do in an install script or at their first start, without running any of them.
set -euo pipefail
cd /usr/local/lib/node_modules
platform="linux-$(node --print process.arch)"

# Until then, the commands of Claude Code and opencode are stubs.
claude=@anthropic-ai/claude-code
ln --force "$claude/node_modules/$claude-$platform/claude" "$claude/bin/claude.exe"
# The baseline build needs no AVX2.
ln --force "opencode-ai/node_modules/opencode-${platform/x64/x64-baseline}/bin/opencode" opencode-ai/bin/opencode.exe
rm -r opencode-ai/node_modules

chmod +x @qwen-code/qwen-code/vendor/ripgrep/*-linux/rg

# Copilot would unpack 235 MB into every run's home. Its binary holds the archive, after its name and length.
unpacked="$COPILOT_PKG_CACHE_HOME/pkg/$platform/$(jq --raw-output .version @github/copilot/package.json)"
mkdir --parents "$unpacked"
node - "@github/copilot/node_modules/@github/copilot-$platform/copilot" <<'JS' | tar -xzC "$unpacked" --strip-components 1
const binary = require('node:fs').readFileSync(process.argv[2]);
const name = '\x0b\0\0\0\0\0\0\0copilot.tgz';
const start = binary.indexOf(name) + name.length + 8;
process.stdout.write(binary.subarray(start, start + Number(binary.readBigUInt64LE(start - 8))));
JS
touch "$unpacked/.extraction-complete"
