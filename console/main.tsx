import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import "uplot/dist/uPlot.min.css";
import { App } from "./app.tsx";
import { queryClient } from "./queries.ts";
import { signIn } from "./server.ts";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/forms.css";
import "./styles/layout.css";
import "./styles/messages.css";
import "./styles/tables.css";
import "./styles/editor.css";
import "./styles/fields.css";
import "./styles/run.css";

await signIn();
// A new link that is pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => void signIn().then((isNew) => isNew && location.reload()));

createRoot(document.getElementById("root")!).render(
  <QueryClientProvider client={queryClient}>
    <App />
  </QueryClientProvider>,
);
