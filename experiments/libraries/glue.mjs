// What each npm library needs to be audited: node glue.mjs NAME, from a folder whose node_modules has it.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const name = process.argv[2];
const library = await import(pathToFileURL(createRequire(`${process.cwd()}/`).resolve(name)));

const glue = {
  skmeans({ X, k, init, max_iter }) {
    const result = library.default(X, k, init ?? "kmpp", max_iter);
    return { centers: result.centroids, labels: result.idxs };
  },
  "ml-kmeans"({ X, k, seed, init, max_iter }) {
    const result = library.kmeans(X, k, { seed, initialization: init ?? "kmeans++", maxIterations: max_iter ?? 100 });
    return { centers: result.centroids, labels: result.clusters };
  },
  "simple-statistics"({ X, k, init }) {
    if (init) return { unsupported: "a start" };
    const groups = library.ckmeans(X.flat(), k);
    const labels = X.map(([x]) => groups.findIndex((group) => x <= group.at(-1)));
    return { centers: groups.map((group) => library.mean(group)), labels };
  },
}[name];

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  try {
    console.log(JSON.stringify(request.weights ? { unsupported: "weights" } : glue(request)));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}
