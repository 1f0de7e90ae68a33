import { randomUUID } from "node:crypto";
import { Arreio, type Decision } from "@arreio/client";
import { built, type Lab } from "./lab.ts";
import type { Service } from "./services/index.ts";

export type Role = "all" | "api" | "worker";

export interface Surroundings {
  databaseUrl: string;
  redisUrl?: string;
  /** The addresses that tenants may reach. */
  reaches: string[];
}

export interface Keys {
  adminKey: string;
  serviceKey: string;
}

/** Any number of processes of the shipped server, on one database. */
export class Installation {
  readonly #lab: Lab;
  readonly #operatorKey = randomUUID();
  readonly #settings: Record<string, string>;

  constructor(lab: Lab, { databaseUrl, redisUrl, reaches }: Surroundings) {
    this.#lab = lab;
    this.#settings = {
      DATABASE_URL: databaseUrl,
      ...(redisUrl && { REDIS_URL: redisUrl }),
      ARREIO_OPERATOR_KEY: this.#operatorKey,
      ARREIO_SECRET_KEY: randomUUID(),
      ARREIO_EGRESS_ALLOW: reaches.map((url) => new URL(url).host).join(","),
      // Not 0, which would switch the counting off.
      ARREIO_RATE_LIMIT: "1000000",
    };
  }

  /** `flags` are Node's. */
  start(role: Role, { flags = [], settings }: { flags?: string[]; settings?: Record<string, string> } = {}) {
    const command = [built("../../../dist/arreio.js"), "serve", "--role", role];
    return this.#lab.node([...flags, ...command], { ...this.#settings, ...settings });
  }

  operator({ url }: Service): Arreio {
    return new Arreio({ url, key: this.#operatorKey });
  }

  async createTenant(server: Service, config: object, id = "bench"): Promise<Keys> {
    const { url } = server;
    const { adminKey } = await this.operator(server).tenants.create({ id });
    const admin = new Arreio({ url, key: adminKey });
    await admin.secrets.set("model", randomUUID());
    await admin.config.apply(config);
    return { adminKey, serviceKey: (await admin.keys.create({ kind: "service" })).key };
  }
}

/** The part of a config that makes a stub the tenant's own model. */
export function stubModel(baseUrl: string, name = "stub") {
  return {
    providers: { stub: { type: "openai-compatible", baseUrl, apiKey: { secret: "model" } } },
    models: { medium: { provider: "stub", name, price: { input: 1, output: 4 } } },
  };
}

/** Safe to repeat, since the approval's id is the request's Idempotency-Key. */
export function decide(url: string, key: string, id: string, decision: Decision, signal: AbortSignal) {
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json", "idempotency-key": id };
  return fetch(`${url}/v1/approvals/${id}/decision`, {
    method: "POST",
    headers,
    body: JSON.stringify(decision),
    signal,
  });
}
