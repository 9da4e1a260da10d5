import type { App, Services } from "../http/request.ts";
import { addLogin } from "./login.ts";
import { addMetrics } from "./metrics.ts";
import { addPage } from "./page.ts";
import { addViews } from "./views.ts";

export function addDashboard(app: App, services: Services): void {
  addPage(app);
  addLogin(app, services);
  addViews(app, services);
  addMetrics(app, services);
}
