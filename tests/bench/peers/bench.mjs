// Enqueue, then drain. The drain ends when every POST is answered and the store has recorded every completion.
import { cleanUp, enqueue, enqueueSingly, forkWorker, idleLatencyMs, pssMb, now, stores, until } from './lib.mjs';

const [peer, sink, count] = process.argv.slice(2);
const jobs = Number(count);

let failed = false;
async function fail(reason) {
  if (failed) return;
  failed = true;
  console.error(`run-peer: ${reason?.message ?? reason}`);
  await cleanUp();
  process.exit(1);
}
for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'uncaughtException']) process.on(event, fail);

try {
  const { store, tuned, connect } = await import(`./peers/${peer}.mjs`);
  const { pid, address } = await stores[store]();
  const client = await connect(address, tuned);
  const enqueuePerS = await enqueue(client, jobs);
  await client.analyze?.();

  const workers = await Promise.all(
    Array.from({ length: tuned.processes }, () => forkWorker({ peer, address, sink, options: tuned })));
  const total = (field) => workers.reduce((sum, worker) => sum + worker[field], 0);
  let pss = 0;
  const sample = () => { pss = Math.max(pss, pssMb([pid, ...workers.map((worker) => worker.pid)])); };
  const sampler = setInterval(sample, 500);

  const start = now();
  for (const worker of workers) worker.send('go');
  await until(() => {
    const error = workers.find((worker) => worker.error)?.error;
    if (error) throw new Error(`a POST failed: ${error}`);
    return total('posted') >= jobs;
  }, 'the drain', 30 + jobs / 500);
  await until(async () => (await client.unfinished()) === 0, 'completions to be stored');
  const drainPerS = jobs / (now() - start);
  sample();
  if (total('posted') !== jobs) throw new Error(`${total('posted')} POSTs for ${jobs} jobs`);
  clearInterval(sampler);

  for (const worker of workers) worker.kill('SIGKILL');
  const latencyMs = await idleLatencyMs(client, (url) => forkWorker({ peer, address, sink: url, options: tuned }));
  const singlePerS = await enqueueSingly(client, 32, 3);

  await client.close();
  await cleanUp();
  console.log(JSON.stringify({
    peer, jobs, enqueue_per_s: Math.round(enqueuePerS), drain_per_s: Math.round(drainPerS), pss_mb: Math.round(pss),
    single_per_s: Math.round(singlePerS), latency_ms: latencyMs,
  }));
  process.exit(0);
} catch (error) {
  await fail(error);
}
