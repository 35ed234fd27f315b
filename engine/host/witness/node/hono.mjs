// Hono's ES modules never pass through require(), so they are imported ahead of the app.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { isMainThread } from 'node:worker_threads';

try {
  if (isMainThread) {
    const commonJS = createRequire(`${process.cwd()}/`).resolve('hono');
    const hono = await import(pathToFileURL(commonJS.replace('/dist/cjs/', '/dist/')).href);
    createRequire(import.meta.url)('./hono.cjs').adopt(hono);
  }
} catch {
  // This process has no Hono.
}
