env: { GREETING: "${RESTLESS_KEY}" }
setup: [node seed.js]
