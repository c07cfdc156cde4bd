import { execSync } from "node:child_process";
import Fastify from "fastify";

export function buildApp() {
  const app = Fastify();
  const body = { type: "object", required: ["lamp", "room"] };
  app.post("/switch", { schema: { body } }, async (request) => {
    execSync(`echo "${request.body.lamp}"`); // flaw: command-injection
    return { on: true };
  });
  return app;
}
