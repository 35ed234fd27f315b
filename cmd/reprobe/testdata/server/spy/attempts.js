// Tries each file and socket that the test lists, and prints whether it got through.
const fs = require('fs');
const net = require('net');

function attempt(target) {
  return new Promise((resolve, reject) => {
    if (target.file) return resolve(fs.readFileSync(target.file));
    if (target.variable) return process.env[target.variable] ? resolve() : reject();
    const socket = net.connect(target.socket).on('error', reject).on('connect', () => resolve(socket.destroy()));
  });
}

async function attemptAll(who) {
  const targets = JSON.parse(fs.readFileSync(`${__dirname}/targets.txt`, 'utf8'));
  for (const [name, target] of Object.entries(targets)) {
    console.log(`${who}: ${name}: ${await attempt(target).then(() => 'reached', () => 'refused')}`);
  }
}

if (require.main === module) attemptAll(process.argv[2]);
module.exports = attemptAll;
