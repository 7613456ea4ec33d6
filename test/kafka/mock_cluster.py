"""librdkafka's mock cluster, which tests steer by posting JSON. librdkafka's own producer fills it."""

import base64
import ctypes
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from confluent_kafka import Producer

port, broker_count = map(int, sys.argv[1:])
library = ctypes.CDLL(f"{sys.prefix}/lib/librdkafka.so.1")
for name in ["rd_kafka_new", "rd_kafka_mock_cluster_new"]:
    getattr(library, name).restype = ctypes.c_void_p
library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
handle = ctypes.c_void_p(library.rd_kafka_new(0, None, None, 0))
cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(handle, broker_count))
brokers = library.rd_kafka_mock_cluster_bootstraps(cluster).decode()


def raw(text):
    return None if text is None else base64.b64decode(text)


def produce(topic, messages, settings):
    failures = []
    producer = Producer({"bootstrap.servers": brokers, "linger.ms": 1000, **settings})
    for message in messages:
        producer.produce(
            topic,
            raw(message["value"]),
            raw(message.get("key")),
            message.get("partition", 0),
            timestamp=message.get("timestamp", 0),
            headers=[(name, raw(value)) for name, value in message.get("headers", [])],
            on_delivery=lambda error, _: error and failures.append(error),
        )
    producer.flush()
    if failures:
        raise RuntimeError(failures[0])


def fail(api_key, codes):
    array = (ctypes.c_int * len(codes))(*codes)
    library.rd_kafka_mock_push_request_errors_array(cluster, api_key, ctypes.c_size_t(len(codes)), array)


ACTIONS = {
    "brokers": lambda: brokers,
    "create": lambda topic, count: library.rd_kafka_mock_topic_create(cluster, topic.encode(), count, 1),
    "lead": lambda topic, partition, broker: library.rd_kafka_mock_partition_set_leader(
        cluster, topic.encode(), partition, broker
    ),
    "advertise": lambda broker, host, at: library.rd_kafka_mock_broker_set_host_port(cluster, broker, host.encode(), at),
    "produce": produce,
    "fail": fail,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        action, *arguments = json.loads(self.rfile.read(int(self.headers["content-length"])))
        answer = json.dumps(ACTIONS[action](*arguments)).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer)


HTTPServer(("127.0.0.1", port), Handler).serve_forever()
