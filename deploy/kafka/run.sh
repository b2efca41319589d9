#!/bin/sh
# Run one Kafka node on loopback, in the foreground.
# Usage: run.sh JARS FOLDER PORT CONTROLLER_PORT [KEY=VALUE...]
set -eu
here=$(dirname "$0") jars=$1 folder=$2 port=$3 controller=$4
shift 4
mkdir -p "$folder"
{
    cat "$here/server.properties"
    printf '%s\n' \
        "log.dirs=$folder/data" \
        "listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$controller" \
        "controller.quorum.voters=1@127.0.0.1:$controller" \
        "$@"
} > "$folder/server.properties"

export CLASSPATH="$jars/*"
set -- java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 "-Dlog4j2.configurationFile=$here/log4j2.properties"
if [ ! -f "$folder/data/meta.properties" ]; then
    "$@" kafka.tools.StorageTool format --cluster-id ZmVlZHB1bHNlLWxvY2FsMQ --config "$folder/server.properties"
fi
exec "$@" kafka.Kafka "$folder/server.properties"
