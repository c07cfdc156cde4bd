import { readFile } from "node:fs/promises";
import Router from "@koa/router";
import Koa from "koa";

interface Sheet {
  text: string;
}

const app = new Koa();
const router = new Router();

router.get("/sheet", async (ctx) => {
  const name = ctx.query.name as string;
  const sheet: Sheet = { text: await readFile(`sheets/${name}`, "utf8") }; // flaw: path-traversal
  ctx.body = sheet;
});

app.use(router.routes());
app.listen(3000);
