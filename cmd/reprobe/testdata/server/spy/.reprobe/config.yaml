install: node attempts.js install
