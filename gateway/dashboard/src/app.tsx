import type { LoginState } from "@agentbeacon/contract";
import { capital } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { get } from "./api.ts";
import { type Live, useLive } from "./live.ts";
import { useLoad } from "./loading.ts";
import { AnswerHint } from "./parts/ask.tsx";
import { Icon, type IconName } from "./parts/icon.tsx";
import { Banner, Blank, Toast } from "./parts/notices.tsx";
import { Outcomes } from "./parts/outcomes.tsx";
import { SessionRow } from "./parts/session-row.tsx";
import { ThisBrowser } from "./parts/this-browser.tsx";
import { Undo } from "./parts/undo.tsx";
import { linkTo, type Route, useRoute } from "./route.ts";
import { useTab } from "./tab.ts";
import { moment } from "./time.ts";
import { Viewer } from "./viewer.ts";
import { Acknowledge } from "./views/acknowledge.tsx";
import { AnswerLink, decisionOf } from "./views/answer.tsx";
import { Board } from "./views/board.tsx";
import { Glance } from "./views/glance.tsx";
import { HealthView } from "./views/health.tsx";
import { History } from "./views/history.tsx";
import { Login } from "./views/login.tsx";
import { Timeline } from "./views/timeline.tsx";

const LOGIN_RETRY_MS = 3000;

const VIEWS = ["board", "history", "health", "glance"] as const satisfies IconName[];

interface DashboardProps {
  route: Route;
  viewer: NonNullable<LoginState["viewer"]>;
  notice: string | null;
  checkLogin(): void;
}

function Header({ current, history, live }: { current: string; history: boolean; live: Live }): JSX.Element {
  const [type, state] =
    live.cutOffAt !== null ? ["failed", "Cut off"] : live.sessions ? ["completed", "Live"] : ["stale", "Connecting"];
  return (
    <header class="top">
      <div class="column">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width="26" height="26" />
          AgentBeacon
        </a>
        <nav class="views" aria-label="Views">
          {VIEWS.filter((view) => history || view === "board" || view === "glance").map((view) => (
            <a key={view} href={linkTo(view)} aria-current={view === current ? "page" : undefined}>
              <Icon name={view} />
              {capital(view)}
            </a>
          ))}
        </nav>
        <span class="link-state dotted" data-type={type}>
          {state}
        </span>
      </div>
    </header>
  );
}

function View({ route, viewer, checkLogin, live }: DashboardProps & { live: Live }): JSX.Element {
  const { key = "" } = route.query;
  const cutOff = live.cutOffAt !== null;
  const browser = <ThisBrowser name={viewer.name} onLogout={checkLogin} />;
  if (viewer.history && route.view === "history") return <History route={route} />;
  if (viewer.history && route.view === "health") return <HealthView cutOff={cutOff}>{browser}</HealthView>;
  const named = live.sessions?.filter((session) => route.view === "session" && session.key === key) ?? [];
  if (route.view === "session" && (viewer.history || named[0])) {
    return (
      <>
        {viewer.history ? (
          <Timeline key={key} sessionKey={key} live={live} />
        ) : (
          <div class="card summary">{named[0] && <SessionRow session={named[0]} as="alone" />}</div>
        )}
        <AnswerHint sessions={named} />
      </>
    );
  }
  if (!live.sessions) return <Blank title="Connecting…" />;
  return (
    <>
      <Board sessions={live.sessions} history={viewer.history} cutOff={cutOff} />
      <AnswerHint sessions={live.sessions} />
      {!viewer.history && browser}
    </>
  );
}

function Dashboard(props: DashboardProps): JSX.Element {
  const { route, viewer, notice } = props;
  const live = useLive(props.checkLogin);
  useTab(live);

  // A link within the page loads no new document, so the focus and the scroll position are reset here.
  const main = useRef<HTMLElement>(null);
  const place = `${route.view} ${route.query.key}`;
  const lastPlace = useRef(place);
  useEffect(() => {
    if (lastPlace.current === place) return;
    lastPlace.current = place;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);

  const cutOff = live.cutOffAt !== null;
  const context = useMemo(() => ({ ...viewer, cutOff }), [viewer, cutOff]);
  if (route.view === "glance") {
    return (
      <Viewer.Provider value={context}>
        <Glance live={live} notice={notice} />
      </Viewer.Provider>
    );
  }
  return (
    <Viewer.Provider value={context}>
      <Header current={route.view || "board"} history={viewer.history} live={live} />
      <main class={live.cutOffAt === null ? "column" : "column cut-off"} ref={main} tabIndex={-1}>
        {notice && <p class="notice">{notice}</p>}
        {live.mutedUntil && <p class="notice">All alerts are muted until {moment(live.mutedUntil)}.</p>}
        {live.cutOffAt !== null && (
          <Banner title="Cut off from the gateway.">
            This is how things stood at {moment(live.cutOffAt)}. Trying again…
          </Banner>
        )}
        {live.deliveryFailing && live.cutOffAt === null && route.view !== "health" && (
          <Banner title="Alerts are not arriving.">
            {viewer.history ? <a href={linkTo("health")}>See why</a> : "Run `agentbeacon doctor` to see why."}
          </Banner>
        )}
        <View {...props} live={live} />
      </main>
    </Viewer.Provider>
  );
}

export function App(): JSX.Element {
  const route = useRoute();
  const { data, error, reload } = useLoad(() => get<LoginState>("login"), []);
  useEffect(() => {
    if (data || !error) return;
    const timer = setInterval(reload, LOGIN_RETRY_MS);
    return () => clearInterval(timer);
  }, [data, error]);

  if (route.view === "acknowledge" || route.view === "answer") {
    // The secret alone decides what a press does, so it also decides what the button says.
    const [secret, decision] = [route.part, decisionOf(route.part)];
    if (decision) return <AnswerLink key={secret} secret={secret} decision={decision} />;
    return <Acknowledge key={secret} secret={secret} />;
  }
  const code = route.view === "login" ? route.part : "";
  return (
    <>
      {data?.viewer && !code ? (
        <Dashboard key={data.viewer.name} route={route} viewer={data.viewer} notice={data.notice} checkLogin={reload} />
      ) : (
        (data || error) && <Login key={code} code={code} state={data} error={error} />
      )}
      <div class={route.view === "glance" ? "toasts high" : "toasts"}>
        <Toast />
        <Outcomes />
        <Undo />
      </div>
    </>
  );
}
