# shellcheck shell=bash
# How scripts/prepare and scripts/test-wine run Windows programs.

# Start Wine with its prefix and home in the folder $1, and stop it when this script ends.
# $2 names one more library or driver that it must not load.
start_wine() {
    mkdir -p "$1/home" "$1/prefix"
    # A space and an accent in the user's name, as many real profiles have.
    # Without wbemprox `platform.platform()` does not crash.
    wine_env=(
        env -i PATH=/usr/bin:/bin HOME="$1/home" USER='Zoë Smith' LANG=C.UTF-8
        WINEPREFIX="$1/prefix" WINEDEBUG=-all
        WINEDLLOVERRIDES="mscoree,mshtml,wbemprox,winedbg.exe,winemenubuilder.exe${2:+,$2}="
        WINEPATH='C:\Python 312;C:\Python 312\Library\bin;C:\Python 312\Scripts'
    )
    trap stop_wine EXIT
    # The services inherit their output, and would hold a pipe open for ever.
    "${wine_env[@]}" wineserver --persistent </dev/null >/dev/null 2>&1
    "${wine_env[@]}" timeout 600 wine wineboot </dev/null >/dev/null 2>&1
}

# End the processes of this prefix, and wait until its registry is saved.
stop_wine() {
    "${wine_env[@]}" wineserver --kill || true
    "${wine_env[@]}" wineserver --wait
}

# Run a Windows program. Its output is a pipe, since Wine would draw a console on a terminal.
in_wine() {
    "${wine_env[@]}" timeout --foreground 1800 wine "$@" </dev/null 2>&1 | cat
}

# Copy the checkout as it is now, without what git ignores, to the folder $1.
copy_checkout() {
    mkdir -p "$1"
    git ls-files -z --cached --others --exclude-standard -- ':!.cache' |
        tar --create --null --files-from - --ignore-failed-read | tar --extract --directory "$1"
}
