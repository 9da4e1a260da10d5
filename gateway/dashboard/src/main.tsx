import { COLOURS } from "@agentbeacon/contract";
import { render } from "preact";
import { App } from "./app.tsx";
import "./styles/base.css";
import "./styles/frame.css";
import "./styles/board.css";
import "./styles/ask.css";
import "./styles/lanes.css";
import "./styles/waiting.css";
import "./styles/events.css";
import "./styles/timeline.css";
import "./styles/glance.css";

for (const [type, colour] of Object.entries(COLOURS)) document.documentElement.style.setProperty(`--${type}`, colour);
render(<App />, document.getElementById("app") as HTMLElement);
