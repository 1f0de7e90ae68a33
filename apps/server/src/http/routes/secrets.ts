import { nameParams, page, pageQuery, secret, secretChange } from "@arreio/contract";
import { notFound, pageByName } from "@arreio/runtime";
import type { Services } from "../../services.ts";
import { secretPlace } from "../../tenants/places.ts";
import type { App } from "../access.ts";
import { noContent } from "../openapi.ts";
import { presentSecret } from "../present.ts";

const config = { access: "admin" } as const;
const tags = ["secrets"];
const named = { tags, params: nameParams, response: { 204: noContent } };

export function secretRoutes(app: App, { store, keyring }: Services): void {
  app.put(
    "/secrets/:name",
    { config, schema: { ...named, summary: "Set a secret, which is never read back", body: secretChange } },
    async ({ caller: { tenant, actor }, params: { name }, body }, reply) => {
      await store.admin(tenant, actor).putSecret(name, keyring.seal(body.value, secretPlace(tenant, name)));
      return reply.code(204).send();
    },
  );

  app.get(
    "/secrets",
    {
      config,
      schema: { tags, summary: "List the names of secrets", querystring: pageQuery, response: { 200: page(secret) } },
    },
    async ({ caller, query }) => {
      const { secrets } = await store.records(caller.tenant).rules();
      return pageByName(secrets.map(presentSecret), query);
    },
  );

  app.delete(
    "/secrets/:name",
    { config, schema: { ...named, summary: "Delete a secret" } },
    async ({ caller, params }, reply) => {
      if (!(await store.admin(caller.tenant, caller.actor).remove("secret", params.name))) throw notFound("secret");
      return reply.code(204).send();
    },
  );
}
