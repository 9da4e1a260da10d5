#include "mqtt.h"

#include "app.h"
#include "fail.h"
#include <errno.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <openssl/pem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What esp-mqtt's buffer holds by default, topic and header included. Longer messages reach the core in pieces.
#define DEVICE_BUFFER_BYTES 1024
#define PACKETS_PER_POLL 64

static struct mosquitto *client;
static fault_t fault;
static FILE *authority_file;
static bool received;

static void on_connect(struct mosquitto *source, void *context, int code) {
  (void)source, (void)context;
  if (code == CONNACK_ACCEPTED)
    app_mqtt_connected();
  else if (code == CONNACK_REFUSED_BAD_USERNAME_PASSWORD || code == CONNACK_REFUSED_NOT_AUTHORIZED)
    fault = FAULT_REFUSED;
}

static void on_message(struct mosquitto *source, void *context, const struct mosquitto_message *message) {
  (void)source, (void)context;
  received = true;
  piece_t piece = {message->topic, strlen(message->topic), message->payload, 0, 0, (size_t)message->payloadlen,
                   message->retain};
  size_t room = piece.topic_length < DEVICE_BUFFER_BYTES / 2 ? DEVICE_BUFFER_BYTES - piece.topic_length - 5 : 1;
  for (;; room = DEVICE_BUFFER_BYTES) {
    piece.length = piece.total - piece.offset < room ? piece.total - piece.offset : room;
    app_mqtt_received(&piece);
    piece.offset += piece.length;
    if (piece.offset == piece.total) return;
    piece.data += piece.length;
    piece.topic = NULL;
    piece.topic_length = 0;
  }
}

static void record_fault(int result) {
  if (result == MOSQ_ERR_SUCCESS || fault != FAULT_NONE) return;
  bool tls = result == MOSQ_ERR_TLS || (result == MOSQ_ERR_ERRNO && errno == EPROTO);
  fault = tls ? FAULT_TLS : result == MOSQ_ERR_EAI ? FAULT_UNRESOLVED : FAULT_UNREACHABLE;
}

// libmosquitto takes an authority only as the name of a PEM file.
static int trust_authority(const certificate_t *authority) {
  if (authority->length == 0) return mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, true);
  authority_file = tmpfile();
  if (!authority_file || !PEM_write(authority_file, "CERTIFICATE", "", authority->der, authority->length))
    sim_fail("cannot write a temporary file: %s.", strerror(errno));
  rewind(authority_file);
  char path[32];
  snprintf(path, sizeof path, "/dev/fd/%d", fileno(authority_file));
  return mosquitto_tls_set(client, path, NULL, NULL, NULL, NULL);
}

void platform_mqtt_open(const broker_t *broker, const char *client_id) {
  mosquitto_lib_init();
  client = mosquitto_new(client_id, true, NULL);
  if (!client) sim_fail("cannot make an MQTT client: %s.", strerror(errno));
  mosquitto_connect_callback_set(client, on_connect);
  mosquitto_message_callback_set(client, on_message);
  if (broker->user[0]) record_fault(mosquitto_username_pw_set(client, broker->user, broker->token));
  if (broker->tls) record_fault(trust_authority(&broker->authority));
  if (fault == FAULT_NONE)
    record_fault(mosquitto_connect_async(client, broker->host, broker->port, MQTT_KEEPALIVE_SECONDS));
}

void platform_mqtt_close(void) {
  mosquitto_disconnect(client);
  mosquitto_destroy(client);
  mosquitto_lib_cleanup();
  if (authority_file) fclose(authority_file);
  client = NULL;
  authority_file = NULL;
  fault = FAULT_NONE;
}

void platform_mqtt_subscribe(const char *const *filters, size_t count) {
  record_fault(mosquitto_subscribe_multiple(client, NULL, (int)count, (char *const *)filters, 0, 0, NULL));
}

void platform_mqtt_publish(const char *topic, const char *payload) {
  record_fault(mosquitto_publish(client, NULL, topic, (int)strlen(payload), payload, 1, false));
}

int mqtt_socket(void) {
  return client ? mosquitto_socket(client) : -1;
}

void mqtt_poll(void) {
  received = true;
  for (int i = 0; client && fault == FAULT_NONE && received && i < PACKETS_PER_POLL; i++) {
    received = false;
    record_fault(mosquitto_loop(client, 0, 1));
  }
  if (fault != FAULT_NONE) app_mqtt_closed(fault);
}
