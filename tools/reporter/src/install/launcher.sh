#!/bin/sh
# AgentBeacon's launcher. `agentbeacon connect` copies it to HOME_FOLDER/launcher, where agents' settings name it, so
# that they need no change when Node or the package does.
#
#   hook AGENT [EVENT]   take one hook event, on standard input
#   mcp AGENT            serve the status tool
#   inbox AGENT          print the replies to a session, for its plugin
#   courier [SPOOL]      run a courier
#   paths                print the Node, the program's folder and the home folder, one a line
#
# It ends with 1, in silence and with its input unread, where AgentBeacon is absent. It is for dash, BusyBox and bash
# 3.2. Each program that it starts costs every tool call a millisecond, so the usual path is nearly all built-ins.
# For the same reason an agent's own /bin/sh may read it with `.`, giving its path as a first argument. So a hook must
# never exit with anything but 0, which the agent would take as a refusal.
# Variables begin with ab_, because assigning to one that the agent has exported would pass it on.
# shellcheck disable=SC2015,SC3013 # All three shells have `test -ef`.

# bash takes these options from an exported SHELLOPTS.
set +aefu
case $1 in
/*) ab_folder=${1%/*} && shift ;;
*) ab_folder=${0%/*} ;;
esac
ab_home=${ab_folder%/*}

# Replaces this subshell with a standard program. An agent's PATH may lack them, and a locale takes time to load.
tool() {
  export PATH="/usr/bin:/bin:$PATH" LC_ALL=C
  exec "$@"
}

# Sets ab_dist and ab_node. `installs` has three lines for each connected installation, the newest first. There are
# several if a container shares the home folder. ab_own is set if one of them is this user's.
find_program() {
  ab_dist='' ab_node='' ab_own=''
  [ -r "$ab_folder/installs" ] || return
  while IFS= read -r ab_user && IFS= read -r ab_its_node && IFS= read -r ab_its_dist; do
    if [ -z "$ab_own" ] && [ "${HOME:-$ab_user}" = "$ab_user" ]; then ab_own=1 ab_node=$ab_its_node; fi
    if [ -f "$ab_its_dist/hook.cjs" ]; then
      ab_dist=$ab_its_dist ab_node=$ab_its_node
      return
    fi
  done <"$ab_folder/installs"
  # The package has moved, or was deleted with the Node version that held it.
  [ -n "$ab_own" ] && [ -f "$ab_folder/spare/hook.cjs" ] && ab_dist=$ab_folder/spare
}

# Sets ab_node to this Node if it is new enough, and remembers it.
try_node() {
  [ -x "$1" ] || return
  # Ask for its real path, because a shim chooses a version by the current folder.
  ab_node=$("$1" -p 'var v = process.versions.node.split(".");
    v[0] * 1000 + Number(v[1]) >= 20019 && process.getBuiltinModule ? process.execPath : ""' </dev/null)
  [ -x "$ab_node" ] || return
  printf '%s\n' "$ab_node" >"$ab_folder/node"
  (tool rm -f "$ab_folder/told")
  return 0
} 2>/dev/null

# Replaces ab_node if it is gone: with another version from the same version manager, or else with any other.
find_node() {
  [ -x "$ab_node" ] && return
  ab_gone=$ab_node
  [ -f "$ab_folder/node" ] && IFS= read -r ab_node <"$ab_folder/node" && [ -x "$ab_node" ] && return
  for ab_other in "${ab_gone%/*/bin/node}"/*/bin/node "${ab_gone%/*/installation/bin/node}"/*/installation/bin/node; do
    # Beside /home/ann/bin/node lie other users' programs.
    [ -O "$ab_other" ] && try_node "$ab_other" && return
  done
  for ab_other in "$(command -v node)" /opt/homebrew/bin/node /usr/local/bin/node /usr/bin/node; do
    try_node "$ab_other" && return
  done
  return 1
}

# Tells the person that nothing is reported: in the agent at each prompt, and once on the desktop and in the log.
tell() {
  echo "agentbeacon: $ab_fault" >&2
  if [ "$1" = hook ] && [ ! -t 0 ]; then
    case $2:$(tool cat) in
    claude-code:*'"UserPromptSubmit"'* | codex:*'"UserPromptSubmit"'* | gemini:*'"BeforeAgent"'*)
      printf '{"systemMessage":"%s"}\n' "$ab_fault"
      ;;
    esac
  fi
  [ -e "$ab_folder/told" ] && return
  true >"$ab_folder/told" || return
  umask 077
  echo "$(tool date -u +%Y-%m-%dT%H:%M:%SZ) launcher: $ab_fault" >>"$ab_home/reporter.log"
  {
    notify-send --app-name=AgentBeacon AgentBeacon "$ab_fault" ||
      osascript -e "display notification \"$ab_fault\" with title \"AgentBeacon\""
  } </dev/null >/dev/null 2>&1 &
}

# Sets ab_courier and ab_pipes to a courier that takes hooks. It must see the processes and files that this hook sees.
find_courier() {
  for ab_file in "$ab_home/courier/pipes" "$ab_home"/spools/*/courier/pipes; do
    [ -f "$ab_file" ] || continue
    read -r ab_courier ab_fd ab_pipes <"$ab_file" || continue
    # Anyone can make a folder of that name once it has been deleted.
    [ -O "$ab_pipes" ] && [ ! -L "$ab_pipes" ] && [ ! -e "$ab_pipes/stalled" ] || continue
    if [ -d /proc/self ]; then
      ab_proc=/proc/$ab_courier
      [ "$ab_proc/fd/$ab_fd" -ef "$ab_pipes/0" ] && [ "$ab_proc/ns/pid" -ef /proc/self/ns/pid ] &&
        [ "$ab_proc/ns/mnt" -ef /proc/self/ns/mnt ] && return
    else
      kill -0 "$ab_courier" && return
    fi
  done
  return 1
}

# Sets ab_pipe to a pipe that no other hook is writing to.
claim_pipe() {
  set -C
  for ab_pipe in "$ab_pipes"/?; do
    [ -p "$ab_pipe" ] && true >"$ab_pipe.claimed" && return
  done
  return 1
}

await_answer() {
  tool sleep "$1" >/dev/null &
  ab_timer=$!
  [ -n "$ab_answer" ] || wait "$ab_timer"
}

# Gives the input to the courier, which does all that hook.cjs would. Succeeds only once that is done, so order holds,
# and a courier that dies loses nothing. The other side is tools/reporter/src/courier/hook-pipes.ts.
hand_over() {
  [ "${#ab_input}" -le 1000000 ] && claim_pipe || return
  ab_answer='' ab_timer=''
  trap 'ab_answer=taken; kill -9 "$ab_timer"' URG
  trap 'ab_answer=declined; kill -9 "$ab_timer"' WINCH
  {
    printf '%s\000' "$$" "$ab_home" "$ab_node" "$ab_dist" "$1" "$2"
    export -p
    printf '\000%s\000' "$ab_input"
  } >"$ab_pipe" &
  ab_writer=$!
  await_answer 0.2
  if [ -z "$ab_answer" ]; then
    # The courier is frozen, busy or dead. It must not spool this input later, behind newer events. It begins nothing
    # once `stalled` is there, and is ended if it has begun and does not finish. The hook below starts another.
    true >>"$ab_pipes/stalled"
    kill -9 "$ab_writer"
    if [ -e "$ab_pipes/reading.$$" ]; then
      await_answer 1
      [ -z "$ab_answer" ] && [ -e "$ab_pipes/reading.$$" ] && kill -9 "$ab_courier"
    fi
  fi
  trap - URG WINCH
  # In a container, nobody else may collect the children.
  kill -9 "$ab_timer"
  wait
  [ "$ab_answer" = taken ]
}

read_input() {
  ab_input=$(tool cat) && return
  # `cat` fails on an input that is non-blocking and not yet complete.
  for ab_pause in 0.01 0.1 1 2; do
    (tool sleep "$ab_pause")
    ab_input=$ab_input$(tool cat) && return
  done
}

hook() {
  export AGENTBEACON_LAUNCHED=1
  if [ -t 0 ] || ! find_courier 2>/dev/null; then
    "$ab_node" "$ab_dist/hook.cjs" "$@" --home "$ab_home"
    exit 0
  fi
  # A shell remarks on each child that it has killed, and on a pipe that is claimed.
  exec 3>&2 2>/dev/null
  read_input
  hand_over "$@" && exit
  printf %s "$ab_input" | "$ab_node" "$ab_dist/hook.cjs" "$@" --home "$ab_home" 2>&3
  exit 0
}

if ! find_program; then
  ab_fault='AgentBeacon reports nothing, because its program is gone. Install it again, and run agentbeacon connect.'
elif ! find_node; then
  ab_fault='AgentBeacon reports nothing, because it finds no Node 20.19 or later. Install one, and run agentbeacon connect.'
else
  case $1 in
  hook) shift && hook "$@" ;;
  mcp) exec "$ab_node" "$ab_dist/mcp.js" "$2" "$ab_home" ;;
  inbox) exec "$ab_node" "$ab_dist/inbox.js" "$2" "$ab_home" ;;
  courier) shift && exec "$ab_node" "$ab_dist/courier.js" "$@" ;;
  paths) printf '%s\n' "$ab_node" "$ab_dist" "$ab_home" ;;
  esac
  exit
fi
[ -n "$ab_own" ] && {
  tell "$@"
  exit 0
}
