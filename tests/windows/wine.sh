# shellcheck shell=bash
# Gives the script that sources it a Wine of its own, with no windows and no debugger.
export WINEPREFIX=${WINEPREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/cwsearch-ci/wine} WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEDLLOVERRIDES='winedbg.exe=d;mscoree=d;mshtml=d;winemenubuilder.exe=d'
unset DISPLAY TMPDIR
mkdir -p "$WINEPREFIX"
# Wine's services start once, keep none of a test's pipes open, and end 20 s after the last program.
start_wine() { { wineserver --persistent=20 || true; wine cmd /c exit; } >"$WINEPREFIX.log" 2>&1; }
# A server that is just ending drops a new program.
start_wine || { sleep 2 && start_wine; } || { cat "$WINEPREFIX.log" >&2 && exit 1; }
