# Runs on a node until its input closes, or one of its parts dies. Arguments: namespaces, pin folder, node ports,
# and the port of the pods where the load reaches them by way of others. Lists are joined with |.
shopt -s extglob nullglob
namespaces=$1 pins=$2 ports=$3 pod_port=$4
rm -rf "$pins" && mkdir -p "$pins"
trap 'kill $(jobs -p) 2>/dev/null' EXIT
parts=()

# grep writes whole lines, so that the parts' lines never mix.
journalctl --follow --lines=0 --unit=containerd --output=cat | grep --line-buffered -E '(Stop|Kill) container' &
parts+=($!)
ctr -n k8s.io events | grep --line-buffered -E ' /tasks/(start|exit|delete) ' &
parts+=($!)
if [[ -n $ports ]]; then
  # Entries that an earlier drill left on a port would send new connections to its dead pods.
  for port in ${ports//|/ }; do conntrack -D -p tcp --orig-port-dst "$port" >/dev/null 2>&1 || true; done
  # A line has the connection as the client opened it, and then as the pod answers it.
  [[ -n $pod_port ]] && wanted=" dport=.* sport=$pod_port " || wanted=" dport=($ports) .* src="
  conntrack -E -e NEW -p tcp -o timestamp --buffer-size 33554432 2>/dev/null | grep --line-buffered -E "$wanted" &
  parts+=($!)
fi

# A hard link keeps each log file through rotation and through its pod's deletion.
declare -A pinned
logs="/var/log/pods/@($namespaces)_*/*/*.log"
for ((round = 0; ; round++)); do
  for log in $logs; do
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
