// A Node service that drains before it exits.
const http = require("node:http");

// server.close() cuts idle connections, even under a request that is on its way. So first each client in use gets this
// long to send once more and be told to close.
const LINGER_MS = 2000;

let draining = false;

const server = http.createServer((request, response) => {
  const [path, query] = request.url.split("?");
  const delay = path === "/work" ? Number(new URLSearchParams(query).get("ms")) : 0;
  setTimeout(() => {
    if (draining) response.setHeader("Connection", "close");
    response.statusCode = ["/", "/ready", "/work"].includes(path) ? 200 : 404;
    response.end(`${http.STATUS_CODES[response.statusCode]}\n`);
  }, delay);
});
server.keepAliveTimeout = 60_000;
server.listen({ host: process.env.HOST ?? "127.0.0.1", port: process.env.PORT ?? 8080, backlog: 2048 }, () =>
  console.log(`listening on port ${server.address().port}`),
);

process.on("SIGTERM", () => {
  console.log("draining");
  draining = true;
  setTimeout(() => server.close(() => console.log("shutdown finished")), LINGER_MS);
});
