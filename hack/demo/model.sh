# The demo's model: the user's where pods can reach it, else the scripted one. Sourced by demo.sh.
# It writes the model's part of the Agent's spec to $STATE/model.yaml.
# shellcheck shell=bash

# The node's address, as in node.sh.
RELAY=10.200.0.1:8000

# write_model NAME URL API SECRET: with an empty SECRET there is no key.
write_model() {
  python - "$@" >"$STATE/model.yaml" <<'END'
import json, sys
name, url, api, secret = sys.argv[1:]
key = {"apiKeySecretRef": {"name": secret, "key": "apiKey"}} if secret else {}
json.dump({"model": {"name": name, "baseURL": url, "api": api, **key}}, sys.stdout)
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

use_real_model() {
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

start_scripted_model() {
  in_cluster kubectl create configmap scripted-model --from-file=hack/scripted_model.py &&
    sed "s|image: .*|image: $IMAGE|" hack/demo/scripted-model.yaml | in_cluster kubectl apply -f - &&
    in_cluster kubectl rollout status deployment/scripted-model --timeout=2m
}

choose_model() {
  if ! has_pods; then
    say "With no pod to call it, the model is only named."
  elif [[ -z ${MODEL:-} || -z ${MODEL_BASE_URL:-} ]]; then
    say "Using a scripted model. For a real one, set MODEL, MODEL_BASE_URL and MODEL_API_KEY."
  elif use_real_model; then
    say "Using your model, $MODEL."
    return
  else
    say "Pods cannot reach MODEL_BASE_URL, so a scripted model stands in for $MODEL."
  fi
  ! has_pods || task "starting it" start_scripted_model
  write_model scripted http://scripted-model:8000/v1 openai ''
}
