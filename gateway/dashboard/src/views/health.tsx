import type { AlertType, Health, ProviderHealth } from "@agentbeacon/contract";
import { capital } from "@agentbeacon/contract/wording";
import type { ComponentChildren, JSX } from "preact";
import { get, post } from "../api.ts";
import { useLoad } from "../loading.ts";
import { Mark } from "../parts/icon.tsx";
import { Action, LoadError, WithCode } from "../parts/notices.tsx";
import { Elapsed } from "../parts/session-row.tsx";
import { now } from "../time.ts";
import { counted } from "../wording.ts";

const REFRESH_MS = 5000;
const HEARD_LATELY_MS = 86_400_000;

const PROVIDERS: Readonly<Record<string, string>> = {
  broker: "MQTT broker",
  "mqtt-upstream": "Upstream broker",
  hue: "Philips Hue",
};

const STATES: Readonly<Record<ProviderHealth["state"], [AlertType, string]>> = {
  ok: ["completed", "OK"],
  failing: ["failed", "Failing"],
  off: ["stale", "Not set up"],
};

interface PartProps {
  type: AlertType;
  name: string;
  state?: string;
  children: ComponentChildren;
}

function Part({ type, name, state, children }: PartProps): JSX.Element {
  return (
    <li class="part" data-type={type}>
      <Mark type={type} />
      <h3>{name}</h3>
      <strong>{state}</strong>
      <p>{children}</p>
    </li>
  );
}

function Parts({ title, none, children }: { title: string; none: string; children: JSX.Element[] }): JSX.Element {
  return (
    <section>
      <h2>{title}</h2>
      <ul class="card rows">
        {children}
        {children.length === 0 && (
          <li class="none">
            <WithCode text={none} />
          </li>
        )}
      </ul>
    </section>
  );
}

function Report({ health }: { health: Health }): JSX.Element {
  const { providers, machines, subscribers, pendingAlerts } = health;
  const failing = providers.filter(({ state }) => state === "failing").length;
  return (
    <>
      <div class="heading">
        <div>
          <h1>{failing > 0 ? `${counted(failing, "part")} failing` : "Nothing is failing"}</h1>
          <p class="lead">
            Version {health.version}, up for <Elapsed since={health.startedAt} />
            {pendingAlerts > 0 && `, with ${counted(pendingAlerts, "alert")} on the way`}
          </p>
        </div>
      </div>
      <Parts title="Ways to reach you" none="">
        {providers.map(({ name, state, detail, remedy = "" }) => (
          <Part key={name} type={STATES[state][0]} state={STATES[state][1]} name={PROVIDERS[name] ?? capital(name)}>
            <WithCode text={`${detail} ${remedy}`} />
          </Part>
        ))}
      </Parts>
      <div class="pair">
        <Parts title="Machines" none="None has reported yet. Add one with `agentbeacon token add NAME`.">
          {machines.map(({ name, heardAt, silent }) => (
            <Part
              key={name}
              type={silent || now() - Date.parse(heardAt) > HEARD_LATELY_MS ? "stale" : "completed"}
              name={name}
              state={silent ? "Silent" : undefined}
            >
              Last heard <Elapsed since={heardAt} /> ago
            </Part>
          ))}
        </Parts>
        <Parts title="Displays and subscribers" none="None is connected. Set one up with `agentbeacon flash`.">
          {subscribers.map(({ name, clientId, since }) => (
            <Part key={clientId} type="completed" name={name}>
              Connected for <Elapsed since={since} />
            </Part>
          ))}
        </Parts>
      </div>
    </>
  );
}

export function HealthView({ name, onLogout }: { name: string; onLogout(): void }): JSX.Element {
  const health = useLoad(() => get<Health>("health"), [], REFRESH_MS);
  return (
    <>
      <LoadError of={health} />
      {health.data && <Report health={health.data} />}
      {!health.busy && (
        <section>
          <h2>This browser</h2>
          <div class="card browser">
            <p>
              Logged in as <code>{name}</code>
            </p>
            <Action act={() => post("logout").then(onLogout)}>Log out</Action>
          </div>
        </section>
      )}
    </>
  );
}
