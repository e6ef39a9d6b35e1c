# The demo's model: a small real one if asked for, else the user's where pods can reach it, else the
# scripted one. Sourced by demo.sh. It writes the model's part of the spec to $STATE/model.yaml.
# shellcheck shell=bash

# The node's address, as in node.sh.
NODE_IP=10.200.0.1
MODEL_PORT=8000
RELAY=$NODE_IP:$MODEL_PORT

check_model_choice() {
  case ${DEMO_MODEL:-}:${DEMO_CLUSTER:-node} in
    :*) return ;;
    real:node) DEMO_CLUSTER=node; return ;;
    real:*) echo "DEMO_MODEL=real needs DEMO_CLUSTER=node." >&2 ;;
    *) echo "DEMO_MODEL is either real or not set." >&2 ;;
  esac
  exit 2
}

# write_model NAME URL API SECRET [MAX_TOKENS]: with an empty SECRET there is no key.
write_model() {
  python - "$@" >"$STATE/model.yaml" <<'END'
import json, sys
name, url, api, secret, *limit = sys.argv[1:]
key = {"apiKeySecretRef": {"name": secret, "key": "apiKey"}} if secret else {}
settings = {"settings": {"maxTokens": int(limit[0])}} if limit else {}
json.dump({"model": {"name": name, "baseURL": url, "api": api, **key, **settings}}, sys.stdout)
END
}

# Any HTTP response will do. The operator's pod asks, since it has the network of an agent's.
pods_reach() {
  in_cluster kubectl exec -n agentfolder deployment/agentfolder -- python -c '
import contextlib, sys, urllib.error, urllib.request
with contextlib.suppress(urllib.error.HTTPError):
    urllib.request.urlopen(sys.argv[1], timeout=10)' "$1" >>"$LOG" 2>&1
}

start_relay() {
  local network
  network=/proc/$(cut -d' ' -f1 "$STATE/cluster/pid")/ns/net
  background relay python hack/demo/model_relay.py "$network" "$RELAY"
  for _ in {1..100}; do
    grep -q listening "$STATE/relay.log" && return
    sleep 0.1
  done
}

use_own_model() {
  local url=$MODEL_BASE_URL
  if [[ $CLUSTER == node ]]; then
    start_relay
    url=http://$RELAY/$(cut -d/ -f4- <<<"$url")
  fi
  pods_reach "$url" || { stop_background; return 1; }
  # Through standard input, which other users of this machine cannot see.
  printf %s "${MODEL_API_KEY:-}" |
    in_cluster kubectl create secret generic model --from-file=apiKey=/dev/stdin >>"$LOG"
  write_model "$MODEL" "$url" "${MODEL_API:-openai}" "${MODEL_API_KEY:+model}"
}

# On the node, so that pods reach it and it ends with the cluster.
start_real_model() {
  need_real_model || { echo "Cannot run it: $LACKING."; return 1; }
  background real-model hack/node.sh exec "$STATE/cluster" -- \
    env -u REAL_MODEL_KEY hack/real_model/serve.sh "$NODE_IP" "$MODEL_PORT"
  in_cluster curl -fs --retry 120 --retry-delay 1 --retry-connrefused \
    "http://$NODE_IP:$MODEL_PORT/health" || { cat "$STATE/real-model.log"; return 1; }
}

start_scripted_model() {
  in_cluster kubectl create configmap scripted-model --from-file=hack/scripted_model.py &&
    sed "s|image: .*|image: $IMAGE|" hack/demo/scripted-model.yaml | in_cluster kubectl apply -f - &&
    in_cluster kubectl rollout status deployment/scripted-model --timeout=2m
}

choose_model() {
  if ! has_pods; then
    say "With no pod to call it, the model is only named."
  elif [[ ${DEMO_MODEL:-} == real ]]; then
    say "Using SmolLM2-360M-Instruct on this machine's CPU. It is very small, so expect little."
    task "starting it (a download of 700 MB the first time)" start_real_model
    # Asked an open question, it repeats itself until its output limit.
    write_model smollm2 "http://$NODE_IP:$MODEL_PORT/v1" openai '' 256
    # shellcheck disable=SC2034
    QUESTION="What is the capital of France?"
    return
  elif [[ -z ${MODEL:-} || -z ${MODEL_BASE_URL:-} ]]; then
    say "Using a scripted model. For your own, set MODEL, MODEL_BASE_URL and MODEL_API_KEY." \
      "For a small real one on this machine, set DEMO_MODEL=real."
  elif use_own_model; then
    say "Using your model, $MODEL."
    return
  else
    say "Pods cannot reach MODEL_BASE_URL, so a scripted model stands in for $MODEL."
  fi
  ! has_pods || task "starting it" start_scripted_model
  write_model scripted http://scripted-model:8000/v1 openai ''
}
