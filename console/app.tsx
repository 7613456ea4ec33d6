import { useQuery } from "@tanstack/react-query";
import { Activity, Cable, Cloud, Laptop, Moon, Sun, Workflow } from "lucide-react";
import { lazy, Suspense, type ReactNode } from "react";
import { JobPage } from "./jobs/job-page.tsx";
import { JobsPage } from "./jobs/jobs-page.tsx";
import { LinksPage } from "./links/links-page.tsx";
import { setupQuery } from "./queries.ts";
import { href, useRoute, type Route } from "./route.ts";
import { RunPage } from "./run/run-page.tsx";
import { RunsPage } from "./run/runs-page.tsx";
import { setTheme, useTheme } from "./theme.ts";
import { Button } from "./ui/button.tsx";
import { Boundary, Empty, Loading } from "./ui/states.tsx";

const EditorPage = lazy(() => import("./editor/editor-page.tsx"));

const SECTIONS = [
  { title: "Jobs", icon: Workflow, pages: ["", "job", "edit"] },
  { title: "Runs", icon: Activity, pages: ["runs", "run"] },
  { title: "Links", icon: Cable, pages: ["links"] },
];

function pageFor({ page, parameters: { name, id, group } }: Route): ReactNode {
  if (page === "job" && name) return <JobPage name={name} />;
  if (page === "edit") return <EditorPage name={name} />;
  if (page === "run" && id) return <RunPage runId={id} />;
  if (page === "runs") return <RunsPage />;
  return page === "links" ? <LinksPage /> : <JobsPage group={group} />;
}

export function App(): ReactNode {
  const route = useRoute();
  const isDark = useTheme() === "dark";
  const { data: setup, error } = useQuery(setupQuery);
  if (!setup)
    return error ? (
      <Empty icon={Cable} title="Not signed in">
        {error.message}
      </Empty>
    ) : (
      <Loading />
    );

  const { page, parameters } = route;
  return (
    <div className="shell">
      <header className="top">
        <a className="brand" href={href("")}>
          <img src="/icon.svg" alt="" width={22} height={22} /> Ferryline
        </a>
        <nav aria-label="Sections">
          {SECTIONS.map(({ title, icon: Icon, pages }) => (
            <a key={title} href={href(pages[0]!)} aria-current={pages.includes(page) ? "page" : undefined}>
              <Icon /> {title}
            </a>
          ))}
        </nav>
        <span className="place">
          {setup.stack === null ? <Laptop /> : <Cloud />} {setup.stack ?? "This machine"}
        </span>
        <Button
          look="quiet"
          icon={isDark ? Sun : Moon}
          label={isDark ? "Light theme" : "Dark theme"}
          onClick={() => setTheme(isDark ? "light" : "dark")}
        />
      </header>
      <Boundary key={`${page} ${parameters.name} ${parameters.id}`}>
        <Suspense fallback={<Loading />}>{pageFor(route)}</Suspense>
      </Boundary>
    </div>
  );
}
