# Installs the real model and its server, llama.cpp. Sourced after tools.sh, whose rules it follows.
# shellcheck shell=bash

LLAMA_SERVER=$CACHE/tools/llama/bin/llama-server
WEIGHTS=$CACHE/models/smollm2-360m-q8.gguf

# Not one from PATH: what the model answers depends on the server's version.
has_llama() { [[ -x $LLAMA_SERVER ]]; }

# fetch_weights DIRECTORY: works there, and moves the finished file into place last.
fetch_weights() {
  local work=$1 here=$ROOT/hack/real_model status=0
  install_quietly "the model's converter" python3 -m venv "$work/venv" &&
    install_quietly "the model's converter" "$work/venv/bin/pip" install -r "$here/requirements.txt" ||
    return
  "$work/venv/bin/python" "$here/download.py" "$work/download" 2>"$work/log" || status=$?
  if ((status)); then
    tail -n 5 "$work/log" >&2
    # shellcheck disable=SC2034
    LACKING="hack/real_model/download.py failed"
    ((status == 69)) || return 1
    unfit "the model cannot be downloaded from Hugging Face"
    return
  fi
  install_quietly "the model" "$work/venv/bin/python" "$here/to_gguf.py" "$work/download" "$work/out" &&
    mv "$work/out" "$WEIGHTS"
}

need_weights() {
  [[ ! -e $WEIGHTS ]] || return 0
  echo "Fetching SmolLM2-360M-Instruct from Hugging Face into ${WEIGHTS%/*} (700 MB)"
  local work status=0
  mkdir -p "${WEIGHTS%/*}" && work=$(mktemp -d "$WEIGHTS.XXXXXX") || return
  fetch_weights "$work" || status=$?
  rm -rf "$work"
  return "$status"
}

need_real_model() {
  # The environment has an openssl of its own, so it stays off the caller's PATH.
  local PATH=$PATH
  need_conda llama has_llama 'llama.cpp=9222=cpu*' && need_weights
}
