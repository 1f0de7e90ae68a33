import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** Serve rotas como "GET /lead" numa porta local. Cada uma devolve `[status, corpo]`, e o corpo é texto ou vira JSON. */
export async function servir(rotas) {
  async function responder(pedido) {
    const { pathname, searchParams } = new URL(pedido.url, "http://localhost");
    const rota = rotas[`${pedido.method} ${pathname}`];
    if (!rota) return [404, `As rotas são: ${Object.keys(rotas).join(", ")}.`];
    return rota({ headers: pedido.headers, query: Object.fromEntries(searchParams), corpo: await text(pedido) });
  }

  const servidor = createServer(async (pedido, resposta) => {
    const [status, corpo] = await responder(pedido).catch(({ message }) => [400, { erro: message }]);
    const [tipo, texto] =
      typeof corpo === "string" ? ["text/plain", corpo] : ["application/json", JSON.stringify(corpo, null, 2)];
    resposta.writeHead(status, { "content-type": `${tipo}; charset=utf-8` }).end(`${texto}\n`);
  });
  await once(servidor.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${servidor.address().port}`, close: () => servidor.close() };
}
