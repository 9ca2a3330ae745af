// Fails in several ways, and prints each failure as a line of JSON.
import assert from "node:assert";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { inspect } from "node:util";

/** @typedef {{number: number, id: string, word: string}} Order */
/** @typedef {(order: Order) => unknown} Step */

class GatewayError extends Error {
  name = "GatewayError";
}

/** @type {(order: Order, status: number) => Promise<never>} */
async function charge(order, status) {
  await Promise.resolve();
  throw new GatewayError(`POST https://pay.example/orders/${order.id}?user=${order.word} failed with status code ${status}`);
}

async function connectToClosedPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = server.address();
  assert(address && typeof address === "object");
  await once(server.close(), "close");
  await once(connect(address.port, "127.0.0.1"), "connect");
}

// Node's own error has no frame of the application, so only these wrappers tell the two apart.
async function callCarrier() {
  try {
    await connectToClosedPort();
  } catch (cause) {
    throw new Error("the carrier is down", { cause });
  }
}

async function callBank() {
  try {
    await connectToClosedPort();
  } catch (cause) {
    throw new Error("the bank is down", { cause });
  }
}

/** @type {(order: Order) => any} */
const roundTrip = (order) => JSON.parse(JSON.stringify(order));

/** @type {Record<string, Step>} */
const causes = {
  "no customer": (order) => roundTrip(order).customer.email,
  "no address": (order) => roundTrip(order).address.city,
  json: (order) => JSON.parse(`{"id": ${order.number}, "name": ${order.word}, "paid": true}`),
  number: (order) => BigInt(order.word),
  range: (order) => Buffer.alloc(8).readInt8(order.number),
  argument: (order) => Buffer.from(roundTrip(order).number),
  file: (order) => readFileSync(`invoices/${order.id}.pdf`),
  "file, awaited": async (order) => await readFile(`labels/${order.id}.png`),
  404: (order) => charge(order, 404),
  503: (order) => charge(order, 503),
  "carrier refused": callCarrier,
  "bank refused": callBank,
};

/** @type {(step: Step, order: Order) => Promise<void>} */
async function listen(step, order) {
  await step(order);
}

/** @type {(step: Step, order: Order) => Promise<void>} */
async function withCause(step, order) {
  try {
    await listen(step, order);
  } catch (cause) {
    throw new Error(`order ${order.id} failed`, { cause });
  }
}

/** @type {(step: Step, order: Order) => Promise<void>} */
async function inRace(step, order) {
  await Promise.any([withCause(step, order), withCause(step, order)]);
}

const wrappers = [listen, withCause, inRace];
for (const [cause, step] of Object.entries(causes)) {
  for (const [round, word] of process.argv.slice(2).entries()) {
    try {
      await wrappers[round % wrappers.length](step, { number: 17 + 431 * round, id: randomUUID(), word });
    } catch (error) {
      assert(error instanceof Error);
      console.log(JSON.stringify({ cause, type: error.name, message: error.message, stack: inspect(error, { depth: 9 }) }));
    }
  }
}
