// Um CRM inventado, com os leads, os imóveis e a agenda de visitas. Guarda tudo na memória.
import { createHmac, timingSafeEqual } from "node:crypto";
import { servir } from "./servir.mjs";

const IMOVEIS = [
  { codigo: "AP101", bairro: "Pinheiros", quartos: 2, area: 58, preco: 540_000 },
  { codigo: "AP102", bairro: "Pinheiros", quartos: 2, area: 64, preco: 610_000 },
  { codigo: "AP103", bairro: "Pinheiros", quartos: 3, area: 96, preco: 1_250_000 },
  { codigo: "AP201", bairro: "Moema", quartos: 2, area: 55, preco: 590_000 },
  { codigo: "AP301", bairro: "Butantã", quartos: 1, area: 34, preco: 280_000 },
  { codigo: "AP302", bairro: "Butantã", quartos: 3, area: 72, preco: 520_000 },
];
const PERFIL = ["bairro", "quartos", "renda", "entrada"];
/** Uma regra inventada: o banco financia até este número de rendas mensais. */
const RENDAS_FINANCIADAS = 40;
const TOLERANCIA_DO_WEBHOOK_S = 300;
const POR_EXTENSO = new Intl.DateTimeFormat("pt-BR", {
  dateStyle: "full",
  timeStyle: "short",
  timeZone: "America/Sao_Paulo",
});

export function iniciarCrm(chave, segredoDoWebhook) {
  const leads = new Map();
  /** Pela Idempotency-Key do pedido que reservou cada uma. */
  const visitas = new Map();
  /** Pelo webhook-id, porque um evento pode chegar mais de uma vez. */
  const eventos = new Map();

  function ficha(id, mudancas) {
    const lead = { etapa: "novo", ...leads.get(id), ...mudancas };
    lead.faltam = PERFIL.filter((campo) => lead[campo] === undefined);
    if (lead.faltam.length === 0) {
      lead.teto = Math.floor(lead.entrada + lead.renda * RENDAS_FINANCIADAS);
      if (lead.etapa === "novo") lead.etapa = "qualificado";
    }
    if (mudancas) leads.set(id, lead);
    return [200, lead];
  }

  function buscar({ bairro, quartos, teto }) {
    const serve = (imovel) => imovel.bairro === bairro && imovel.quartos >= +quartos && imovel.preco <= +teto;
    return [200, { imoveis: IMOVEIS.filter(serve) }];
  }

  function reservar(id, { lead, imovel, quando }) {
    if (visitas.has(id)) return [200, visitas.get(id)];
    const data = new Date(`${quando}-03:00`);
    if (!IMOVEIS.some(({ codigo }) => codigo === imovel)) return [404, { erro: "Não temos esse imóvel." }];
    if (data < Date.now()) return [422, { erro: "Esse horário já passou." }];
    if ([...visitas.values()].some((outra) => outra.imovel === imovel && outra.quando === quando))
      return [409, { erro: "Esse horário já está ocupado." }];
    visitas.set(id, { id, lead, imovel, quando, porExtenso: POR_EXTENSO.format(data) });
    return [201, visitas.get(id)];
  }

  /** Confere a assinatura como manda o padrão Standard Webhooks. */
  function receber({ headers, corpo }) {
    const { "webhook-id": id, "webhook-timestamp": hora, "webhook-signature": assinatura = "" } = headers;
    const esperada = createHmac("sha256", segredoDoWebhook).update(`${id}.${hora}.${corpo}`).digest();
    const recebida = Buffer.from(assinatura.replace("v1,", ""), "base64");
    const recente = Math.abs(Date.now() / 1000 - hora) < TOLERANCIA_DO_WEBHOOK_S;
    if (!recente || recebida.length !== esperada.length || !timingSafeEqual(recebida, esperada))
      return [401, { erro: "A assinatura não confere." }];
    const { type, timestamp, data } = JSON.parse(corpo);
    eventos.set(id, [timestamp, type, data.text ?? data.reason ?? data.code].join(" ").trim());
    return [200, {}];
  }

  const comChave =
    (rota) =>
    ({ headers, query, corpo }) =>
      headers.authorization === `Bearer ${chave}`
        ? rota(corpo ? JSON.parse(corpo) : query, headers["idempotency-key"])
        : [401, { erro: "A chave está errada." }];

  return servir({
    "GET /lead": comChave(({ lead }) => ficha(lead)),
    "PATCH /lead": comChave(({ lead, perfil }) => ficha(lead, perfil)),
    "PUT /lead/etapa": comChave(({ lead, etapa }) => ficha(lead, { etapa })),
    "GET /imoveis": comChave(buscar),
    "POST /visitas": comChave((visita, id) => reservar(id, visita)),
    "DELETE /visitas": comChave(({ id }) => [200, { liberada: visitas.delete(id) }]),
    "POST /eventos": receber,
    // Estas duas são para quem lê o exemplo, e não pedem chave. Os eventos chegam em qualquer ordem.
    "GET /painel": () => [200, { leads: Object.fromEntries(leads), visitas: [...visitas.values()] }],
    "GET /eventos": () => [200, [...eventos.values()].sort().join("\n")],
  });
}
