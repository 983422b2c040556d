# Runs on a node until its input closes, or one of its parts dies. Arguments: namespace, pin folder, node port,
# and the port of the pods where the load reaches them by way of others.
namespace=$1 pins=$2 port=$3 pod_port=$4
rm -rf "$pins" && mkdir -p "$pins"
trap 'kill $(jobs -p) 2>/dev/null' EXIT
parts=()

# grep writes whole lines, so that the parts' lines never mix.
journalctl --follow --lines=0 --unit=containerd --output=cat | grep --line-buffered -E '(Stop|Kill) container' &
parts+=($!)
ctr -n k8s.io events | grep --line-buffered -E ' /tasks/(start|exit) ' &
parts+=($!)
if [[ -n $port ]]; then
  # Entries that an earlier drill left on this port would send new connections to its dead pods.
  conntrack -D -p tcp --orig-port-dst "$port" >/dev/null 2>&1 || true
  [[ -n $pod_port ]] && wanted=(--reply-port-src "$pod_port") || wanted=(--orig-port-dst "$port")
  conntrack -E -e NEW -p tcp "${wanted[@]}" -o timestamp --buffer-size 33554432 2>/dev/null |
    grep --line-buffered NEW &
  parts+=($!)
fi

# A hard link keeps each log file through rotation and through its pod's deletion.
shopt -s nullglob
declare -A pinned
for ((round = 0; ; round++)); do
  for log in /var/log/pods/"$namespace"_*/*/*.log; do
    if [[ ! $log -ef ${pinned[$log]} ]]; then
      path=${log#/var/log/pods/*_*_}
      printf -v pin '%s/%s_%09d' "$pins" "${path//\//_}" $round
      ln "$log" "$pin" 2>/dev/null && pinned[$log]=$pin
    fi
  done
  for part in "${parts[@]}"; do kill -0 "$part"; done
  ((round % 5)) || echo alive
  if read -r -t 0.1; then echo alive; elif (($? <= 128)); then exit 0; fi
done
