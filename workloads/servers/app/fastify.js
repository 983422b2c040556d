import { setTimeout } from "node:timers/promises";
import Fastify from "fastify";

const stop = process.argv[2];
const app = Fastify({ logger: true, return503OnClosing: stop !== "close-politely" });
app.get("/work", { logLevel: "warn" }, () => setTimeout(300 + 200 * Math.random(), "ok"));
await app.listen({ port: 8080, host: process.env.HOST ?? "127.0.0.1" });

process.on("SIGTERM", () => (stop === "exit" ? process.exit(0) : app.close().then(() => process.exit(0))));
