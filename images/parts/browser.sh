# Fills the part at $1 with Debian's Chromium and all its libraries, down to glibc, so that it runs in any image.
set -euo pipefail
cd "$1"
part=$PWD
root=$part/debian

# With an empty list of what is installed, apt also fetches the libraries that this image has.
mkdir --parents apt/lists/partial apt/archives/partial "$root"
touch apt/status
apt=(apt-get --quiet=2 -o "Dir::State=$part/apt" -o "Dir::State::status=$part/apt/status" -o "Dir::Cache=$part/apt"
  -o APT::Sandbox::User=root -o Debug::NoLocking=true)
"${apt[@]}" update --error-on=any >&2
"${apt[@]}" install --yes --download-only --no-install-recommends \
  chromium chromium-driver chromium-headless-shell ffmpeg fonts-liberation fonts-noto-color-emoji patchelf >&2
for package in apt/archives/*.deb; do
  dpkg-deb --fsys-tarfile "$package" | tar --extract --no-same-owner --directory "$root"
done

mv "$root/usr/lib/chromium" chromium
rm -f chromium/libVk*
mv "$root/usr/bin/ffmpeg" chromium/
[ -e chromium/chromedriver ] || mv "$root/usr/bin/chromedriver" chromium/
mv "$root/usr/share/fonts" fonts
programs=(chromium/{chromium,chromium-headless-shell,chromedriver,chrome_crashpad_handler,ffmpeg})

# Of the libraries, only those that are linked stay, and those that NSS loads by name.
libraries=$(find "$root"/{,usr/}lib/*-linux-gnu -maxdepth 1 -type d -printf '%p:')
loader=$(find "$root" -type f -name 'ld-linux*' | head -n 1)
mkdir lib
cp "$loader" lib/ld.so
find "$root" -regex '.*/lib\(softokn3\|freebl\(priv\)?3\|nssckbi\)\.so' -exec cp --target-directory lib {} +
for file in "${programs[@]}" chromium/*.so lib/lib*.so; do
  "$loader" --library-path "$part/chromium:$libraries" --list "$part/$file"
done | awk -v root="$root" 'index($3, root) == 1 { print $3 }' | sort --unique | xargs cp --no-clobber --target-directory lib

# Written into the files, since a variable would reach the image's programs too, which have another glibc.
patchelf=$root/usr/bin/patchelf
for file in lib/lib*; do
  [ -z "$("$patchelf" --print-rpath "$file")" ] || "$patchelf" --remove-rpath "$file"
done
for program in "${programs[@]}"; do
  "$patchelf" --set-interpreter "$part/lib/ld.so" --force-rpath --set-rpath "$part/chromium:$part/lib" "$program"
done

cp --recursive --dereference "$root/usr/share/fontconfig/conf.avail" font-rules
cat > fonts.conf <<XML
<fontconfig>
  <dir>$part/fonts</dir>
  <dir>/usr/share/fonts</dir>
  <cachedir>/tmp/fontconfig</cachedir>
  $(printf "<include>$part/font-rules/%s.conf</include>" 30-metric-aliases 45-generic 45-latin 49-sansserif 60-generic 60-latin)
</fontconfig>
XML
rm -rf apt "$root"

cat > chrome <<'SH'
#!/bin/bash
# The container is the sandbox: Chromium's own needs rights that it does not have. Its /dev/shm is small.
part=$(dirname "$(readlink -f "$0")")
flags=(--no-sandbox --disable-dev-shm-usage)
export FONTCONFIG_FILE=${FONTCONFIG_FILE:-$part/fonts.conf}

# The whole browser calls Google's hosts as it starts, whatever its flags, so it runs only for what the shell cannot do.
program=chromium-headless-shell
for argument; do
  case $argument in --load-extension=* | --enable-unsafe-extension-debugging) program=chromium ;; esac
done
if [ $program = chromium ]; then
  flags+=(--no-first-run --disable-background-networking --disable-component-update --disable-sync)
  [ -n "$DISPLAY" ] || flags+=(--headless)
fi
exec "$part/chromium/$program" "${flags[@]}" "$@"
SH
cat > other-browser <<'SH'
#!/bin/sh
echo "Runtree's browser is Chromium. Firefox and WebKit need an image that has them." >&2
exit 1
SH
chmod +x chrome other-browser

mkdir commands
for name in chromium chromium-browser google-chrome google-chrome-stable; do ln --symbolic ../chrome "commands/$name"; done
# It starts the `chromium` that lies beside it.
mv chromium/chromedriver commands/

# Each release of Playwright looks in a folder that is named after its own build of a browser. All lead to one.
mkdir playwright build
cd build
# Playwright would check the image for libraries again, 30 days after this date.
touch --date 2100-01-01 INSTALLATION_COMPLETE DEPENDENCIES_VALIDATED
link() { mkdir --parents "$(dirname "$2")" && ln --symbolic "$part/$1" "$2"; }
for platform in linux linux64 linux-arm64; do
  link chrome "chrome-$platform/chrome"
  link chrome "chrome-$platform/headless_shell"
  link chrome "chrome-headless-shell-$platform/chrome-headless-shell"
done
link chromium/ffmpeg ffmpeg-linux
link other-browser firefox/firefox
link other-browser pw_run.sh
cd ../playwright
node - "$part/build" <<'JS'
const builds = { chromium: [1000, 1600], chromium_headless_shell: [1140, 1600], ffmpeg: [1007, 1050], firefox: [1320, 1900], webkit: [1600, 2900] };
for (const [name, [first, last]] of Object.entries(builds)) {
  for (let build = first; build <= last; build++) require('node:fs').symlinkSync(process.argv[2], `${name}-${build}`);
}
JS

"$part/chrome" --version
