// A very small ERP, which takes purchase orders and honours Idempotency-Key.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export async function startErp() {
  const orders = new Map();

  async function answer(request) {
    if (request.url !== "/purchase-orders") return [404, { error: "The ERP does not know this request." }];
    if (request.method === "GET") return [200, [...orders.values()]];
    const { sku, quantity, requestedBy } = await json(request);
    const key = request.headers["idempotency-key"];
    if (!orders.has(key)) orders.set(key, { number: `PO-${orders.size + 1}`, sku, quantity, requestedBy });
    return [201, orders.get(key)];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request).catch(({ message }) => [400, { error: message }]);
    response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
