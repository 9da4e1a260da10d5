import type { AlertType, Health, ProviderHealth } from "@agentbeacon/contract";
import { capital } from "@agentbeacon/contract/wording";
import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext } from "preact/hooks";
import { get } from "../api.ts";
import { useLoad } from "../loading.ts";
import { Mark } from "../parts/icon.tsx";
import { LoadError, WithCode } from "../parts/notices.tsx";
import { Elapsed } from "../parts/session-row.tsx";
import { linkTo } from "../route.ts";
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

/** True while the report cannot be renewed. What was well then may not be now. */
const Outdated = createContext(false);

function Part({ name, children, ...reported }: PartProps): JSX.Element {
  const { type, state } = useContext(Outdated) ? ({ type: "stale", state: "Not known" } as const) : reported;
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

type Machine = Health["machines"][number];

const isMissing = ({ name, state }: ProviderHealth): boolean => name === "webhook" && state === "off";

function verdict({ providers, machines }: Health): string {
  const failing = providers.filter(({ state }) => state === "failing").length;
  const silent = machines.filter(({ silent, revoked }) => silent && !revoked).length;
  if (failing > 0) return `${counted(failing, "part")} failing`;
  if (providers.some(isMissing)) return "Alerts have nowhere to go";
  return silent > 0 ? `${counted(silent, "machine")} silent` : "Nothing is failing";
}

function ProviderPart({ provider }: { provider: ProviderHealth }): JSX.Element {
  const { name, state, detail, remedy = "" } = provider;
  const [type, words] = STATES[state];
  return (
    <Part type={isMissing(provider) ? "needs_attention" : type} state={words} name={PROVIDERS[name] ?? capital(name)}>
      <WithCode text={`${detail} ${remedy} `} />
      {name === "webhook" && <a href={linkTo("history/events", { type: "alert.given_up" })}>Alerts given up</a>}
    </Part>
  );
}

function MachinePart({ machine: { name, heardAt, silent, revoked } }: { machine: Machine }): JSX.Element {
  const state = revoked ? "Revoked" : silent ? "Silent" : undefined;
  return (
    <Part
      type={state || now() - Date.parse(heardAt) > HEARD_LATELY_MS ? "stale" : "completed"}
      name={name}
      state={state}
    >
      Last heard <Elapsed since={heardAt} /> ago
      {revoked && ". It has no token, so it cannot report."}
    </Part>
  );
}

function Report({ health }: { health: Health }): JSX.Element {
  const { providers, machines, subscribers, pendingAlerts } = health;
  const outdated = useContext(Outdated);
  return (
    <>
      <div class="heading">
        <div>
          <h1>{outdated ? "Not known whether anything is failing" : verdict(health)}</h1>
          {outdated ? (
            <p class="lead">Below is what the gateway last said.</p>
          ) : (
            <p class="lead">
              Version {health.version}, up for <Elapsed since={health.startedAt} />
              {pendingAlerts > 0 && `, with ${counted(pendingAlerts, "alert")} on the way`}
            </p>
          )}
        </div>
      </div>
      <Parts title="Ways to reach you" none="">
        {providers.map((provider) => (
          <ProviderPart key={provider.name} provider={provider} />
        ))}
      </Parts>
      <div class="pair">
        <Parts title="Machines" none="None has reported yet. Add one with `agentbeacon token add NAME`.">
          {machines.map((machine) => (
            <MachinePart key={machine.name} machine={machine} />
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

export function HealthView({ cutOff, children }: { cutOff: boolean; children: ComponentChildren }): JSX.Element {
  const health = useLoad(() => get<Health>("health"), [], REFRESH_MS);
  return (
    <Outdated.Provider value={cutOff || health.error !== null}>
      {!cutOff && <LoadError of={health} />}
      {health.data && <Report health={health.data} />}
      {!health.busy && children}
    </Outdated.Provider>
  );
}
