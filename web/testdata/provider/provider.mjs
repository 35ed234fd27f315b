// A real OpenID Connect provider on loopback. In place of a login form, it signs in whoever
// the request's X-Claims header describes. It prints its address, then reads the redirect URI.
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
console.log(issuer);
const [redirect] = await once(process.stdin, "data");
process.stdin.on("end", () => process.exit());

const accounts = new Map();
const provider = new Provider(issuer, {
  clients: [{ client_id: "reprobe", client_secret: "the client's secret", redirect_uris: [String(redirect).trim()] }],
  claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  features: { devInteractions: { enabled: false } },
  pkce: { required: () => true },
  findAccount: (_, accountId) => ({ accountId, claims: () => accounts.get(accountId) }),
});
const answer = provider.callback();

server.on("request", async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return answer(request, response);
  const claims = JSON.parse(request.headers["x-claims"]);
  if (!claims.sub) {
    return provider.interactionFinished(request, response, { error: "access_denied", error_description: "The user said no" });
  }
  accounts.set(claims.sub, claims);
  const grant = new provider.Grant({ accountId: claims.sub, clientId: "reprobe" });
  grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
  await provider.interactionFinished(request, response, { login: { accountId: claims.sub }, consent: { grantId: await grant.save() } });
});
console.log("ready");
