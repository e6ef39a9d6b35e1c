# How the demo talks. Sourced by demo.sh.
# shellcheck shell=bash

BOLD='' DIM='' GREEN='' RED='' PLAIN=''
if [[ -t 1 && -z ${NO_COLOR:-} && ${TERM:-dumb} != dumb ]]; then
  BOLD=$'\e[1m' DIM=$'\e[2m' GREEN=$'\e[32m' RED=$'\e[31m' PLAIN=$'\e[0m'
fi
STEP=0

step() { printf '\n%s%d. %s%s\n' "$BOLD" $((STEP += 1)) "$1" "$PLAIN"; }
say() { printf '   %s\n' "$@"; }
indent() { sed 's/^./   &/'; }
suggest() { printf '   %-52s %s%s%s\n' "$1" "$DIM" "$2" "$PLAIN"; }
show_command() { printf '\n   %s$ %s%s\n' "$DIM" "$*" "$PLAIN"; }

# show COMMAND...: print a command as one would type it, and then its output.
show() {
  local word typed=()
  for word; do
    if [[ $word == *" "* ]]; then typed+=("\"$word\""); else typed+=("$word"); fi
  done
  show_command "${typed[@]}"
  in_cluster "$@" 2>&1 | indent
}

# task WHAT COMMAND...: one line for a slow command, whose output goes to the log.
task() {
  local what=$1 started=$SECONDS earlier
  shift
  printf '   %s ... ' "$what"
  echo "--- $what" >>"$LOG"
  earlier=$(wc -l <"$LOG")
  if "$@" >>"$LOG" 2>&1; then
    printf '%sdone%s %s(%d s)%s\n' "$GREEN" "$PLAIN" "$DIM" $((SECONDS - started)) "$PLAIN"
  else
    printf '%sfailed%s\n' "$RED" "$PLAIN"
    tail -n "+$((earlier + 1))" "$LOG" | tail -n 15 | indent >&2
    return 1
  fi
}
