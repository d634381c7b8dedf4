/** Spreads the painting of many maps over frames, so that a wall of large planes never holds up the page. */

const BUDGET_MS = 10;
const waiting = new Set<() => void>();

function work(budget: number): void {
  const deadline = performance.now() + budget;
  for (const job of waiting) {
    waiting.delete(job);
    job();
    if (performance.now() > deadline) break;
  }
  if (waiting.size) requestAnimationFrame(() => work(BUDGET_MS));
  else delete document.body.dataset.painting;
}

/** Runs `job` soon, and once however often it is asked for. */
export function schedule(job: () => void): void {
  if (!waiting.size) requestAnimationFrame(() => work(BUDGET_MS));
  document.body.dataset.painting = "true";
  waiting.add(job);
}

window.addEventListener("beforeprint", () => work(Number.POSITIVE_INFINITY));
