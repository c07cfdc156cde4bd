// A real OpenID Connect provider on loopback, whose people, keys and honesty a test can change.

import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { text } from "node:stream/consumers";

import Provider from "oidc-provider";

import { listen } from "./servers.js";

export const CLIENT = { client_id: "lurcher", client_secret: randomUUID() };

/** Its own page, as the one that comes with it loads fonts from another host. */
const SIGN_IN = `<!doctype html><title>Provider</title><form method="post"><label>Who<input name="who"></label><button>Go on</button></form>`;

export function newKey() {
  return { kid: randomUUID(), privateKey: generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey };
}

/**
 * The same ID token with other claims, signed by a key or by none.
 * @param {string} token
 * @param {object} changes
 * @param {ReturnType<typeof newKey>} [key]
 */
export function resigned(token, changes, key) {
  const claims = { ...JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString()), ...changes };
  const header = key ? { alg: "RS256", kid: key.kid } : { alg: "none" };
  const signed = [header, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${key ? sign("sha256", Buffer.from(signed), key.privateKey).toString("base64url") : ""}`;
}

/** @param {Record<string, object>} people The claims of each, by their subject. */
export async function serveProvider(people) {
  /** @type {Provider} */
  let provider;
  const address = await listen(async (request, response) => {
    if (!request.url?.startsWith("/interaction/")) return provider.callback()(request, response);
    if (request.method === "GET") return response.setHeader("content-type", "text/html").end(SIGN_IN);
    const accountId = new URLSearchParams(await text(request)).get("who");
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope("openid profile email groups");
    await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  });
  const control = {
    // Another site than lurcher's, so that cookies are tried as they will be used.
    issuer: address.replace("127.0.0.1", "localhost"),
    key: newKey(),
    /** @type {(token: string) => string} What becomes of each ID token on its way out. */
    tamper: (token) => token,
    /** @param {string} site Starts anew, with a new key, as the provider of this site. */
    restart(site) {
      control.key = newKey();
      provider = new Provider(control.issuer, {
        clients: [{ ...CLIENT, redirect_uris: [`${site}/login/callback`] }],
        jwks: { keys: [{ ...control.key.privateKey.export({ format: "jwk" }), kid: control.key.kid }] },
        claims: { profile: ["preferred_username"], email: ["email", "email_verified"], groups: ["groups"] },
        findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
        pkce: { required: () => true },
        features: { devInteractions: { enabled: false } },
        cookies: { keys: [CLIENT.client_secret] },
        ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      });
      provider.use(async (context, next) => {
        await next();
        if (context.body?.id_token) context.body.id_token = control.tamper(context.body.id_token);
      });
    },
  };
  return control;
}
