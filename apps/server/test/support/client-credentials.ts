export const CLIENT = { id: "shop-client", secret: "the-client-s3cr3t" };
export const BASIC = btoa(`${CLIENT.id}:${CLIENT.secret}`);

/** Makes a tenant's ERP issue tokens at /token, and pass on to `answer` only the requests that have a valid one. */
export async function requireTokens(tenant, answer = (_request) => ({ body: { ok: true } })) {
  const valid = new Set();
  let count = 0;
  tenant.erp.handler = (request) => {
    const { method, path, headers } = request;
    if (path !== "/token") return valid.has(headers.authorization) ? answer(request) : { status: 401 };
    if (method !== "POST" || headers.authorization !== `Basic ${BASIC}`)
      return { status: 401, body: { error: "invalid_client", error_description: headers.authorization } };
    valid.add(`Bearer issued-t0ken-${++count}`);
    return { body: { access_token: `issued-t0ken-${count}`, token_type: "Bearer", expires_in: 3600 } };
  };
  await tenant.admin.put("/secrets/shop_app_client_id", { value: CLIENT.id });
  await tenant.admin.put("/secrets/shop_app_client_secret", { value: CLIENT.secret });
  return { revoke: () => valid.clear() };
}
