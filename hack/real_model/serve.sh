#!/usr/bin/env bash
# Serve a real, small language model (SmolLM2-360M-Instruct) on the CPU.
#
#   serve.sh HOST PORT
#
# It is ready once /health answers 200. Then MODEL_BASE_URL is http://HOST:PORT/v1, for the OpenAI
# and Anthropic APIs, and any name will do for MODEL. With REAL_MODEL_KEY set, that is its API key.
# Only the first run needs a network, to fetch llama.cpp and the model into the user's cache.
set -euo pipefail
# shellcheck source=hack/tools.sh
source "$(dirname "$0")/../tools.sh"
# shellcheck source=hack/real_model/install.sh
source "$ROOT/hack/real_model/install.sh"

(($# == 2)) || { echo "usage: $0 HOST PORT" >&2; exit 2; }
need_real_model || { echo "Cannot serve the model: $LACKING." >&2; exit 1; }

# In the environment, the key stays out of the process list.
unset LLAMA_API_KEY
[[ -z ${REAL_MODEL_KEY:-} ]] || export LLAMA_API_KEY=$REAL_MODEL_KEY

# One slot has the whole context, and no other request in its batch can change an answer.
# --cache-ram 0 keeps old prompts from filling memory. --n-predict ends a reply that loops, unless
# the request sets a limit of its own.
exec "$LLAMA_SERVER" --model "$WEIGHTS" --alias smollm2 --host "$1" --port "$2" \
  --ctx-size 4096 --parallel 1 --cache-ram 0 --temp 0 --n-predict 256 \
  --jinja --chat-template-file "$ROOT/hack/real_model/tools.jinja"
