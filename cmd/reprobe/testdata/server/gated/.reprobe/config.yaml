setup: [node gate.js]
timeouts: { boot: 5m, request: 5m }
