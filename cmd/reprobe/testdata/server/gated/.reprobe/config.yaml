# The gate is a server of the test's, which a sealed app could not reach.
network: open
setup: [node gate.js]
timeouts: { boot: 5m, request: 5m }
