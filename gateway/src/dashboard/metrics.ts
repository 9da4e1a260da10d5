import { ALERT_TYPES, type Session } from "@agentbeacon/contract";
import { type App, allow, type Services } from "../http/request.ts";

type Sample = [labels: Record<string, string>, value: number];

/** One metric in Prometheus's text format, where a counter's name ends in `_total`. Labels here are plain names. */
function metric(name: string, help: string, samples: number | Sample[]): string {
  const lines = (typeof samples === "number" ? [[{}, samples] as Sample] : samples).map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}=${JSON.stringify(text)}`);
    return `${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith("_total") ? "counter" : "gauge"}\n${lines.join("")}`;
}

function boardMetrics(sessions: Session[], now: number): string[] {
  const counts = ALERT_TYPES.flatMap((status) =>
    [false, true].map((acknowledged): Sample => {
      const those = sessions.filter(
        (s) => (s.stale ? "stale" : s.status) === status && s.acknowledged === acknowledged,
      );
      return [{ status, acknowledged: String(acknowledged) }, those.length];
    }),
  );
  const oldest = sessions.find(({ status, acknowledged }) => status === "needs_attention" && !acknowledged);
  return [
    metric("agentbeacon_sessions", "Sessions on the board.", counts),
    metric(
      "agentbeacon_oldest_unanswered_seconds",
      "How long the oldest unacknowledged needs_attention has waited, or 0.",
      oldest ? (now - Date.parse(oldest.since)) / 1000 : 0,
    ),
  ];
}

export function addMetrics(app: App, services: Services): void {
  const { engine } = services;
  const alerts = new Map(ALERT_TYPES.map((type) => [type, 0]));
  engine.on("alert", ({ type }) => alerts.set(type, (alerts.get(type) ?? 0) + 1));

  app.get("/metrics", allow(services, "metrics"), (c) => {
    const { version, startedAt, machines, subscribers, providers, pendingAlerts } = services.health();
    const { user, system } = process.cpuUsage();
    const text = [
      ...boardMetrics(engine.sessions(), engine.clock.now()),
      metric(
        "agentbeacon_alerts_total",
        "Alerts raised since the gateway started.",
        [...alerts].map(([type, count]) => [{ type }, count]),
      ),
      metric("agentbeacon_alerts_pending", "Alerts on their way to the webhook.", pendingAlerts),
      metric(
        "agentbeacon_delivery_failing",
        "1 while alerts are not arriving.",
        Number(engine.summary().deliveryFailing),
      ),
      metric(
        "agentbeacon_provider_up",
        "1 if a provider that is set up works, 0 if it fails.",
        providers
          .filter(({ state }) => state !== "off")
          .map(({ name, state }) => [{ provider: name }, Number(state === "ok")]),
      ),
      metric(
        "agentbeacon_machine_last_heard_timestamp_seconds",
        "When a machine was last heard.",
        machines.map(({ name, heardAt }) => [{ machine: name }, Date.parse(heardAt) / 1000]),
      ),
      metric("agentbeacon_subscribers", "Displays and other clients of the broker.", subscribers.length),
      metric("agentbeacon_build_info", "The gateway's version.", [[{ version }, 1]]),
      metric("process_start_time_seconds", "When the gateway started.", Date.parse(startedAt) / 1000),
      metric("process_resident_memory_bytes", "Resident memory.", process.memoryUsage.rss()),
      metric("process_cpu_seconds_total", "User and system CPU time.", (user + system) / 1e6),
    ].join("");
    return c.body(text, 200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" });
  });
}
