import { setTimeout } from "node:timers/promises";
import express from "express";

const stop = process.argv[2];
const app = express();
app.get("/work", async (_, response) => response.send(await setTimeout(300 + 200 * Math.random(), "ok")));
const server = app.listen(8080, process.env.HOST ?? "127.0.0.1");

process.on("SIGTERM", () => {
  if (stop === "exit") process.exit(0);
  if (stop === "close-politely") server.prependListener("request", (_, res) => res.setHeader("Connection", "close"));
  server.close(() => process.exit(0));
});
