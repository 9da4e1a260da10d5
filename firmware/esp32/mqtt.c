// esp-mqtt holds its lock while it connects and while it hands over a message, so any call into it can block for
// seconds, or wait for the very task that should take that message. The main task therefore never calls it. It
// writes `wanted` or queues a request, and a second task, the operator, makes the calls.
#include "device.h"

#include <esp_crt_bundle.h>
#include <esp_tls_errors.h>
#include <freertos/FreeRTOS.h>
#include <freertos/queue.h>
#include <freertos/semphr.h>
#include <freertos/task.h>
#include <mqtt_client.h>
#include <stdio.h>

#define MOST_FILTERS 4
#define OPERATOR_STACK_BYTES 6144
#define OPERATOR_PRIORITY 5
#define CLIENT_STACK_BYTES 8192

typedef struct {
  uint32_t number; // rises with each open and close, so that events of an earlier attempt can be ignored
  bool open;
  broker_t broker;
  char client_id[32];
} attempt_t;

typedef struct {
  uint32_t attempt;
  esp_mqtt_topic_t filters[MOST_FILTERS];
  int filter_count; // 0 for a publication
  const char *topic;
  char payload[CONTRACT_KEY_BYTES + 64];
} request_t;

typedef struct {
  uint32_t attempt;
  enum { CONNECTED, CLOSED, PIECE } kind;
  fault_t fault;
  piece_t piece;
} news_t;

// Only the main task writes `wanted`, under its lock. Only the operator writes `running`, while no client exists.
static attempt_t wanted, running;
static esp_mqtt_client_handle_t client;
static fault_t last_fault;
static TaskHandle_t operator_task;
static QueueHandle_t requests, inbox;
static SemaphoreHandle_t wanted_lock, telling_lock, news_taken, client_began;

// Blocks until the core has handled the event, because a piece points into esp-mqtt's buffer. Blocking also stops the
// broker from sending faster than the display can read.
static void hand_to_main_task(news_t news) {
  news.attempt = running.number;
  xSemaphoreTake(telling_lock, portMAX_DELAY);
  xQueueSend(inbox, &news, portMAX_DELAY);
  xSemaphoreTake(news_taken, portMAX_DELAY);
  xSemaphoreGive(telling_lock);
}

static fault_t fault_of(const esp_mqtt_error_codes_t *error) {
  if (error->error_type == MQTT_ERROR_TYPE_CONNECTION_REFUSED) {
    esp_mqtt_connect_return_code_t code = error->connect_return_code;
    bool token = code == MQTT_CONNECTION_REFUSE_BAD_USERNAME || code == MQTT_CONNECTION_REFUSE_NOT_AUTHORIZED;
    return token ? FAULT_REFUSED : FAULT_UNREACHABLE;
  }
  switch (error->esp_tls_last_esp_err) {
  case ESP_ERR_ESP_TLS_CANNOT_RESOLVE_HOSTNAME: return FAULT_UNRESOLVED;
  case ESP_ERR_MBEDTLS_SSL_HANDSHAKE_FAILED:
  case ESP_ERR_MBEDTLS_X509_CRT_PARSE_FAILED:
  case ESP_ERR_MBEDTLS_CERT_PARTLY_OK: return FAULT_TLS;
  default: return FAULT_UNREACHABLE;
  }
}

static void on_event(void *context, esp_event_base_t base, int32_t id, void *data) {
  (void)context, (void)base;
  const esp_mqtt_event_t *event = data;
  switch (id) {
  case MQTT_EVENT_BEFORE_CONNECT: xSemaphoreGive(client_began); break;
  case MQTT_EVENT_CONNECTED: hand_to_main_task((news_t){.kind = CONNECTED}); break;
  case MQTT_EVENT_ERROR: last_fault = fault_of(event->error_handle); break;
  case MQTT_EVENT_DISCONNECTED: hand_to_main_task((news_t){.kind = CLOSED, .fault = last_fault}); break;
  case MQTT_EVENT_DATA:
    hand_to_main_task(
        (news_t){.kind = PIECE,
                 .piece = {event->topic, (size_t)event->topic_len, event->data, (size_t)event->data_len,
                           (size_t)event->current_data_offset, (size_t)event->total_data_len, event->retain}});
    break;
  default: break;
  }
}

static bool start_client(void) {
  const broker_t *broker = &running.broker;
  esp_mqtt_client_config_t config = {
      .broker.address.hostname = broker->host,
      .broker.address.port = broker->port,
      .broker.address.transport = broker->tls ? MQTT_TRANSPORT_OVER_SSL : MQTT_TRANSPORT_OVER_TCP,
      .credentials.client_id = running.client_id,
      .credentials.username = broker->user,
      .credentials.authentication.password = broker->token,
      .session.keepalive = MQTT_KEEPALIVE_SECONDS,
      // Be slow to resend a subscription. TCP has not lost it, and a repeat would bring every retained message again.
      .session.message_retransmit_timeout = MINUTE,
      .network.disable_auto_reconnect = true,
      // Even without reconnecting, a failed client sleeps for half of this before it notices that it is being stopped.
      .network.reconnect_timeout_ms = 200,
      // Room for the gateway's longest message, so that none is split. After a stall between two pieces, esp-mqtt
      // would lose its place in the stream.
      .buffer.size = TOPIC_BYTES + CONTRACT_PAYLOAD_BYTES + 16,
      .task.stack_size = CLIENT_STACK_BYTES,
  };
  if (broker->tls && broker->authority.length > 0) {
    // esp-mqtt keeps this pointer and makes no copy. That is safe, since `running` outlives the client.
    config.broker.verification.certificate = (const char *)broker->authority.der;
    config.broker.verification.certificate_len = broker->authority.length;
  } else if (broker->tls) {
    config.broker.verification.crt_bundle_attach = esp_crt_bundle_attach;
  }
  last_fault = FAULT_UNREACHABLE;
  client = esp_mqtt_client_init(&config);
  if (!client || esp_mqtt_client_register_event(client, MQTT_EVENT_ANY, on_event, NULL) != ESP_OK ||
      esp_mqtt_client_start(client) != ESP_OK)
    return false;
  // Wait for the client's task to begin. Destroying the client before then would free memory that the task needs.
  return xSemaphoreTake(client_began, pdMS_TO_TICKS(10 * SECOND));
}

static void follow_wanted(void) {
  xSemaphoreTake(wanted_lock, portMAX_DELAY);
  bool changed = wanted.number != running.number;
  xSemaphoreGive(wanted_lock);
  if (!changed) return;
  if (client) ESP_ERROR_CHECK(esp_mqtt_client_destroy(client));
  client = NULL;

  xSemaphoreTake(wanted_lock, portMAX_DELAY);
  running = wanted;
  xSemaphoreGive(wanted_lock);
  if (running.open && !start_client()) hand_to_main_task((news_t){.kind = CLOSED, .fault = FAULT_UNREACHABLE});
}

static void send_request(const request_t *request) {
  if (request->attempt != running.number) return;
  int result = request->filter_count > 0
                   ? esp_mqtt_client_subscribe_multiple(client, request->filters, request->filter_count)
                   : esp_mqtt_client_publish(client, request->topic, request->payload, 0, 1, false);
  if (result < 0) hand_to_main_task((news_t){.kind = CLOSED, .fault = FAULT_UNREACHABLE});
}

static void operate(void *context) {
  (void)context;
  for (;;) {
    ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
    follow_wanted();
    for (request_t request; xQueueReceive(requests, &request, 0);) send_request(&request);
  }
}

void mqtt_start(void) {
  requests = xQueueCreate(4, sizeof(request_t));
  inbox = xQueueCreate(1, sizeof(news_t));
  wanted_lock = xSemaphoreCreateMutex();
  telling_lock = xSemaphoreCreateMutex();
  news_taken = xSemaphoreCreateBinary();
  client_began = xSemaphoreCreateBinary();
  configASSERT(requests && inbox && wanted_lock && telling_lock && news_taken && client_began);
  xTaskCreate(operate, "mqtt_operator", OPERATOR_STACK_BYTES, NULL, OPERATOR_PRIORITY, &operator_task);
  configASSERT(operator_task);
}

static void set_wanted(const broker_t *broker, const char *client_id) {
  xSemaphoreTake(wanted_lock, portMAX_DELAY);
  wanted.number++;
  wanted.open = broker != NULL;
  if (broker) wanted.broker = *broker;
  snprintf(wanted.client_id, sizeof wanted.client_id, "%s", client_id);
  xSemaphoreGive(wanted_lock);
  xTaskNotifyGive(operator_task);
}

void platform_mqtt_open(const broker_t *broker, const char *client_id) {
  set_wanted(broker, client_id);
}

void platform_mqtt_close(void) {
  set_wanted(NULL, "");
}

static void queue_request(const request_t *request) {
  if (!xQueueSend(requests, request, 0)) log_line("The broker is not keeping up, so a request to it was dropped.");
  xTaskNotifyGive(operator_task);
}

void platform_mqtt_subscribe(const char *const *filters, size_t count) {
  configASSERT(count <= MOST_FILTERS);
  request_t request = {.attempt = wanted.number, .filter_count = (int)count};
  for (size_t i = 0; i < count; i++) request.filters[i] = (esp_mqtt_topic_t){.filter = filters[i], .qos = 0};
  queue_request(&request);
}

void platform_mqtt_publish(const char *topic, const char *payload) {
  request_t request = {.attempt = wanted.number, .topic = topic};
  snprintf(request.payload, sizeof request.payload, "%s", payload);
  queue_request(&request);
}

static void pass_to_core(const news_t *news) {
  switch (news->kind) {
  case CONNECTED: app_mqtt_connected(); break;
  case CLOSED: app_mqtt_closed(news->fault); break;
  case PIECE: app_mqtt_received(&news->piece); break;
  }
}

void mqtt_poll(uint32_t milliseconds) {
  TickType_t began = xTaskGetTickCount(), allowed = pdMS_TO_TICKS(milliseconds);
  for (TickType_t spent = 0; spent < allowed; spent = xTaskGetTickCount() - began) {
    news_t news;
    if (!xQueueReceive(inbox, &news, allowed - spent)) return;
    if (news.attempt == wanted.number) pass_to_core(&news);
    xSemaphoreGive(news_taken);
  }
}
