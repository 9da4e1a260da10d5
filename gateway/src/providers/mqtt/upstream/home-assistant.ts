import {
  ALERT_TYPES,
  type Alert,
  cutText,
  LABELS,
  oneLine,
  RANK_SETTLED,
  type Session,
  STATUSES,
  TIMING,
  TOPIC_ROOT,
  TOPICS,
} from "@agentbeacon/contract";
import manifest from "../../../../../package.json" with { type: "json" };
import type { Feed } from "../../provider.ts";
import type { Publication } from "../publications.ts";

const DEVICE = "agentbeacon";
const STATE_TOPIC = `${TOPIC_ROOT}home-assistant/state`;
const EVENT_TOPIC = `${TOPIC_ROOT}home-assistant/event`;
/** Home Assistant refuses a longer state. */
const STATE_CHARS = 255;
/** So that a long title leaves room for the question. */
const TITLE_CHARS = 60;

function reading(platform: string, name: string, field: string, options: object): object {
  return {
    platform,
    name,
    state_topic: STATE_TOPIC,
    value_template: `{{ value_json.${field} }}`,
    // The sensor expires by itself, because no will is sent when the broker and the gateway lose power together. The
    // state is still retained, because Home Assistant subscribes to it only some time after it has announced itself.
    expire_after: TIMING.silenceMs / 1000,
    ...options,
  };
}

function entities(commands: boolean): Record<string, object> {
  const counts = STATUSES.map((status) => [
    `${status}_count`,
    reading(
      "sensor",
      `${status.replace(/^./, (first) => first.toUpperCase()).replace("_", " ")} count`,
      `counts.${status}`,
      {
        state_class: "measurement",
        icon: "mdi:counter",
      },
    ),
  ]);
  return {
    status: reading("sensor", "Status", "status", { device_class: "enum", options: [...STATUSES, "idle"] }),
    needs_attention: reading("binary_sensor", "Needs attention", "needs_attention", { icon: "mdi:hand-wave" }),
    ...Object.fromEntries(counts),
    most_urgent: reading("sensor", "Most urgent", "text", {
      json_attributes_topic: STATE_TOPIC,
      json_attributes_template: "{{ value_json.session | tojson }}",
      icon: "mdi:message-alert",
    }),
    alert: { platform: "event", name: "Alert", state_topic: EVENT_TOPIC, event_types: ALERT_TYPES },
    ...(commands && {
      acknowledge: {
        platform: "button",
        name: "Acknowledge",
        command_topic: TOPICS.ack,
        payload_press: '{"all":true}',
      },
    }),
  };
}

/** What makes the device appear in Home Assistant. */
export function discoveryPublications(prefix: string, commands: boolean): Publication[] {
  const topic = `${prefix}/device/${DEVICE}/config`;
  const components = Object.fromEntries(
    Object.entries(entities(commands)).map(([id, entity]) => [id, { ...entity, unique_id: `${DEVICE}_${id}` }]),
  );
  const config = {
    device: { identifiers: [DEVICE], name: "AgentBeacon", model: "Gateway", sw_version: manifest.version },
    origin: { name: "AgentBeacon", sw_version: manifest.version },
    availability: [{ topic: TOPICS.gateway, value_template: "{{ 'online' if value_json.online else 'offline' }}" }],
    qos: 1,
    components,
  };
  // Leaving an entity out does not remove it: it must first be named with nothing but its platform.
  const withoutButton = { ...config, components: { ...components, acknowledge: { platform: "button" } } };
  return [
    ...(commands ? [] : [{ topic, payload: JSON.stringify(withoutButton), retain: false }]),
    { topic, payload: JSON.stringify(config), retain: true },
  ];
}

/** The session's title goes as `name`, because an event's `title` is the alert's. */
function attributes({ key, episode, machine, agent, project, branch, title, reason, since }: Session): object {
  return { key, episode, machine, agent, project, branch, name: title ?? null, reason, since };
}

function sentence({ agent, status, project, machine, branch, title, message }: Session): string {
  const place = [project, branch].filter(Boolean).join(" · ");
  const lead = title ? `${cutText(title, TITLE_CHARS)} · ` : "";
  const headline = `${lead}${agent} ${LABELS[status]} · ${place ? `${place} on ` : ""}${machine}`;
  return cutText(oneLine([headline, message].filter(Boolean).join(": ")), STATE_CHARS);
}

/** One message for every sensor, worked out here so that the templates have nothing to decide. */
export function statePublication(feed: Feed): Publication {
  const { status, counts } = feed.summary();
  const urgent = feed.sessions().find(({ rank }) => rank < RANK_SETTLED);
  const state = {
    status: status ?? "idle",
    needs_attention: counts.needs_attention > 0 ? "ON" : "OFF",
    counts,
    text: urgent ? sentence(urgent) : "Nothing to show",
    session: urgent ? attributes(urgent) : {},
  };
  return { topic: STATE_TOPIC, payload: JSON.stringify(state), retain: true };
}

export function eventPublication({ type, title, text, silent, reminder = false, session }: Alert): Publication {
  const event = { event_type: type, title, text, silent, reminder, ...attributes(session) };
  return { topic: EVENT_TOPIC, payload: JSON.stringify(event), retain: false };
}
