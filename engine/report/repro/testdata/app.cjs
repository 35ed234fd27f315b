// An app with both kinds of login, which keeps what it was last sent at /echo for the test to read.
const users = new Map();
let last = {};

const routes = {
  "POST /signup": ({ json }) => (users.has(json.email) ? [409] : (users.set(json.email, json.password), [201])),
  "POST /token": ({ json }) => (users.get(json.email) === json.password ? [200, '{"data":{"token":"t0k/en"}}'] : [401]),
  "GET /login": () => [200, `<meta name="csrf-token" content="m&amp;1"><input value='a&#43;b' name=_csrf type="hidden"><input type=hidden name=next value=x>`,
    { "Set-Cookie": ["csrftoken=c%2F1; Secure; Domain=shop.example", "old=1"] }],
  "POST /login": ({ text, req }) =>
    text === "_csrf=a%2Bb&next=x&password=s3+%22cret" || text === "_csrf=a%2Bb&next=x&password=s3%20%22cret"
      ? [302, "", { Location: "/", "Set-Cookie": [`sid=${req.headers["x-csrftoken"]}`, "old=; Expires=Thu, 01 Jan 1970 00:00:00 GMT"] }]
      : [302, "", { Location: "/login" }],
  "POST /authors": ({ req }) =>
    req.headers.authorization === "Bearer t0k/en"
      ? [201, '{"items":[{"id":1},{"id":9007199254740993,"slug":"a/b \\"é\\""}]}', { Location: "http://elsewhere.example/echo?made=7" }]
      : [401],
  "GET /last": () => [200, JSON.stringify(last)],
  "GET /fine": () => [200],
  "GET /boom": () => [500],
  "GET /drop": ({ req }) => void req.socket.destroy(),
  "GET /hang": () => {},
  "GET /die-later": () => (setTimeout(() => process.exit(1), 0), [200]),
};

const server = require("node:http").createServer(async (req, res) => {
  const chunks = [];
  for await (const chunk of req) chunks.push(chunk);
  const body = Buffer.concat(chunks);
  if (req.url.startsWith("/echo")) {
    last = { method: req.method, url: req.url, headers: req.headers, body: body.toString("base64") };
    return res.writeHead(500).end();
  }
  const given = { req, text: String(body), get json() { return JSON.parse(body); } };
  const answer = (routes[`${req.method} ${req.url}`] ?? (() => [404]))(given);
  if (answer) res.writeHead(answer[0], answer[2]).end(answer[1]);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
