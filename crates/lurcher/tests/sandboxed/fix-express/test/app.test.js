const assert = require("node:assert");
const { once } = require("node:events");
const test = require("node:test");
const app = require("../app");

test("every page answers ordinary input", async (context) => {
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  context.after(() => server.close());
  const get = (path) => fetch(`http://127.0.0.1:${server.address().port}${path}`);
  const pages = {
    "/plots?crop=kale": [{ id: 2 }],
    "/plots/search?start=le": [{ crop: "leek" }],
    "/rota?day=monday": { rota: "Ada\nBo\n" },
    "/rota/first?file=rotas/monday.txt": { first: "Ada\n" },
  };
  for (const [path, expected] of Object.entries(pages)) {
    assert.deepStrictEqual(await (await get(path)).json(), expected);
  }
  assert.match((await get("/visit")).headers.get("set-cookie"), /^visit_token=/);
});
