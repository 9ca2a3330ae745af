#!/usr/bin/env bash
# Runs the Kafka and Redis that the integration tests use, on 127.0.0.1 only.
set -euo pipefail

usage() {
  cat <<'EOF'
usage: servers.sh <command>

  start        start Kafka and Redis with fresh data; returns when both answer
  stop         stop both; returns when they have exited
  stop-kafka   kill Kafka as a crash would
  start-kafka  start Kafka again on the same data; returns when it answers
  env          print the variables the tests read: eval "$(servers.sh env)"

REDRIVE_TEST_DIR   holds data, logs and jars (default: .servers in the repository)
REDRIVE_TEST_PORT  the first of six consecutive ports (default: 19090)
EOF
}

die() {
  echo "servers.sh: $*" >&2
  exit 1
}

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
dir=${REDRIVE_TEST_DIR:-$(cd "$here/../.." && pwd)/.servers}
[[ $dir == /* ]] || dir=$PWD/$dir
certs=$dir/certs

base=${REDRIVE_TEST_PORT:-19090}
if ! [[ $base =~ ^[1-9][0-9]{0,4}$ ]] || ((base > 65530)); then
  die "REDRIVE_TEST_PORT must be a number from 1 to 65530, not '$base'"
fi
plain_port=$base
mtls_port=$((base + 1))
sasl_port=$((base + 2))
sasl_tls_port=$((base + 3))
controller_port=$((base + 4))
redis_port=$((base + 5))
kafka_ports=("$plain_port" "$mtls_port" "$sasl_port" "$sasl_tls_port" "$controller_port")

# The quick compiler alone: these JVMs are short-lived and share few cores with the tests.
java_command=(java -Xmx1g -XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true
  -Dorg.slf4j.simpleLogger.showDateTime=true
  -Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS
  -cp "$dir/kafka-jars/*")

need() {
  local program
  for program; do
    command -v "$program" >/dev/null || die "$program is needed but is not on PATH"
  done
}

need_free_ports() {
  local port
  for port; do
    if (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then
      die "port $port is taken; free it or set REDRIVE_TEST_PORT"
    fi
  done
}

# quietly <what> <command...> shows the command's output only if it fails.
quietly() {
  local what=$1 output
  shift
  output=$("$@" 2>&1) || die "could not $what:"$'\n'"$output"
}

# A pid file can outlive its process and the number be reused, so the command line must match too.
running() {
  local name=$1
  [[ -f $dir/$name.pid ]] &&
    [[ $(ps -ww -o args= -p "$(<"$dir/$name.pid")") == *"/$name.conf"* ]]
}

# A killed JVM loses its command line before it releases its ports, so this looks at the state.
exited() {
  local state
  state=$(ps -o stat= -p "$1") || return 0
  # A zombie ("Z") stays if nothing reaps it; "l" means that some of its threads are still alive.
  [[ $state == *Z* && $state != *l* ]]
}

# No stream is inherited: a caller that captures our output would wait for the server to exit.
launch() {
  local name=$1
  shift
  nohup "$@" </dev/null >>"$dir/$name.log" 2>&1 &
  echo $! >"$dir/$name.pid"
}

# halt <name> <signal> escalates to SIGKILL after ten seconds.
halt() {
  local name=$1 signal=$2 pid started=$SECONDS
  if running "$name"; then
    pid=$(<"$dir/$name.pid")
    kill "-$signal" "$pid" 2>/dev/null || true
    until exited "$pid"; do
      ((SECONDS - started < 30)) || die "$name (pid $pid) did not exit"
      ((SECONDS - started < 10)) || kill -KILL "$pid" 2>/dev/null || true
      sleep 0.1
    done
  fi
  rm -f "$dir/$name.pid"
}

# An open port is not enough, so this waits for the first byte of an ApiVersions response.
kafka_answers() (
  exec 3<>"/dev/tcp/127.0.0.1/$plain_port" &&
    printf '\x00\x00\x00\x0a\x00\x12\x00\x00\x00\x00\x00\x01\xff\xff' >&3 &&
    read -r -t 2 -n 1 -d '' -u 3
)

redis_answers() (
  exec 3<>"/dev/tcp/127.0.0.1/$redis_port" &&
    printf 'PING\r\n' >&3 &&
    read -r -t 2 -u 3 reply &&
    [[ $reply == +PONG* ]]
)

await() {
  local name=$1 started=$SECONDS problem
  until "${name}_answers" 2>/dev/null; do
    if exited "$(<"$dir/$name.pid")"; then
      problem="exited"
    elif ((SECONDS - started > 120)); then
      problem="did not answer in two minutes"
    else
      sleep 0.2
      continue
    fi
    tail -n 30 "$dir/$name.log" >&2
    die "$name $problem; see $dir/$name.log"
  done
}

# The pom is kept with the jars: it marks a finished download, and shows when they are out of date.
fetch_jars() {
  local pom=$here/kafka/pom.xml jars=$dir/kafka-jars
  cmp -s "$pom" "$jars/pom.xml" && return
  need mvn
  rm -rf "$jars"
  quietly "fetch the Kafka jars" mvn -q -B -f "$pom" -DoutputDirectory="$jars" \
    org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies
  cp "$pom" "$jars/pom.xml"
}

# make_cert <name> <extensions> <signing options...>
make_cert() {
  local name=$1 extensions=$2
  shift 2
  echo "$extensions" >"$certs/$name.ext"
  quietly "make the $name key" openssl req -new -newkey rsa:2048 -nodes \
    -subj "/CN=redrive-test-$name" -keyout "$certs/$name.key" -out "$certs/$name.csr"
  quietly "sign the $name certificate" openssl x509 -req -sha256 -days 365 "$@" \
    -in "$certs/$name.csr" -extfile "$certs/$name.ext" -out "$certs/$name.pem"
  rm "$certs/$name.csr" "$certs/$name.ext"
}

make_certs() {
  local by_ca=(-CA "$certs/ca.pem" -CAkey "$certs/ca.key")
  make_cert ca $'basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign' \
    -signkey "$certs/ca.key"
  make_cert server $'extendedKeyUsage=serverAuth\nsubjectAltName=IP:127.0.0.1,DNS:localhost' \
    "${by_ca[@]}" -set_serial 2
  make_cert client 'extendedKeyUsage=clientAuth' "${by_ca[@]}" -set_serial 3
  cat "$certs/server.key" "$certs/server.pem" >"$certs/server-keystore.pem"
}

configure_kafka() {
  local listener listeners="PLAINTEXT://127.0.0.1:$plain_port,SSL://127.0.0.1:$mtls_port"
  listeners+=",SASL_PLAINTEXT://127.0.0.1:$sasl_port,SASL_SSL://127.0.0.1:$sasl_tls_port"

  # auto.create.topics.enable stays on, so that the tests can prove Redrive never creates a topic.
  cat <<EOF
process.roles=broker,controller
node.id=1
log.dirs=$dir/kafka-data
controller.quorum.voters=1@127.0.0.1:$controller_port
controller.listener.names=CONTROLLER
listeners=$listeners,CONTROLLER://127.0.0.1:$controller_port
advertised.listeners=$listeners
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
inter.broker.listener.name=PLAINTEXT
num.network.threads=1

offsets.topic.replication.factor=1
offsets.topic.num.partitions=2
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=2
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
share.coordinator.state.topic.num.partitions=2
group.initial.rebalance.delay.ms=0
message.max.bytes=20971520
replica.fetch.max.bytes=20971520

# After a crash the broker cannot register until its old session has expired.
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=5000

ssl.keystore.type=PEM
ssl.keystore.location=$certs/server-keystore.pem
ssl.truststore.type=PEM
ssl.truststore.location=$certs/ca.pem
listener.name.ssl.ssl.client.auth=required

authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found=true
super.users=User:ANONYMOUS

sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
EOF
  for listener in sasl_plaintext sasl_ssl; do
    cat <<EOF
listener.name.$listener.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_redrive="redrive-secret" user_limited="limited-secret";
listener.name.$listener.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.$listener.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
EOF
  done
}

configure_redis() {
  cat <<EOF
bind 127.0.0.1
port $redis_port
dir "$dir/redis-data"
appendonly yes
appendfsync always
save ""
# Keeps the command line that servers.sh knows the process by.
set-proc-title no
EOF
}

launch_kafka() {
  launch kafka "${java_command[@]}" kafka.Kafka "$dir/kafka.conf"
}

start() {
  need java redis-server openssl ps
  if running kafka || running redis; then
    die "the servers in $dir are already running; run 'servers.sh stop' first"
  fi
  need_free_ports "${kafka_ports[@]}" "$redis_port"

  mkdir -p "$dir"
  fetch_jars
  rm -rf "$certs" "$dir"/{kafka,redis}{-data,.log}
  mkdir "$certs" "$dir/redis-data"
  make_certs
  configure_kafka >"$dir/kafka.conf"
  configure_redis >"$dir/redis.conf"
  quietly "format Kafka's storage" "${java_command[@]}" kafka.tools.StorageTool format \
    --config "$dir/kafka.conf" --cluster-id cmVkcml2ZS10ZXN0cy0wMQ \
    --add-scram 'SCRAM-SHA-256=[name=redrive,password=redrive-secret]' \
    --add-scram 'SCRAM-SHA-512=[name=redrive,password=redrive-secret]'

  # A failed start leaves nothing running.
  trap stop EXIT
  launch redis redis-server "$dir/redis.conf"
  launch_kafka
  await redis
  await kafka
  trap - EXIT
  echo "Kafka is on 127.0.0.1:$plain_port, Redis on 127.0.0.1:$redis_port; logs are in $dir" >&2
}

# Kafka gets no orderly shutdown: it takes seconds, and the next start discards the data.
stop() {
  halt kafka KILL
  halt redis TERM
}

start_kafka() {
  need java ps
  [[ -d $dir/kafka-data ]] || die "there is no Kafka data in $dir; run 'servers.sh start' first"
  grep -q "^listeners=PLAINTEXT://127.0.0.1:$plain_port," "$dir/kafka.conf" ||
    die "the Kafka in $dir was started with another REDRIVE_TEST_PORT than $base"
  if ! running kafka; then
    need_free_ports "${kafka_ports[@]}"
    launch_kafka
  fi
  await kafka
}

# The directory and port are included so that tests can stop and start this same Kafka.
print_env() {
  printf 'export %s=%q\n' \
    REDRIVE_TEST_DIR "$dir" \
    REDRIVE_TEST_PORT "$base" \
    REDRIVE_TEST_KAFKA "127.0.0.1:$plain_port" \
    REDRIVE_TEST_KAFKA_MTLS "127.0.0.1:$mtls_port" \
    REDRIVE_TEST_KAFKA_SASL "127.0.0.1:$sasl_port" \
    REDRIVE_TEST_KAFKA_SASL_TLS "127.0.0.1:$sasl_tls_port" \
    REDRIVE_TEST_CERTS "$certs" \
    REDRIVE_TEST_REDIS "127.0.0.1:$redis_port"
}

case "$*" in
  start) start ;;
  stop) need ps; stop ;;
  stop-kafka) need ps; halt kafka KILL ;;
  start-kafka) start_kafka ;;
  env) print_env ;;
  help | -h | --help) usage ;;
  *) usage >&2; exit 2 ;;
esac
