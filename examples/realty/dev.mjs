// O `arreio dev` executa este arquivo, e carrega no tenant o que ele devolve.
import { randomBytes } from "node:crypto";
import { transcrever } from "./audio.mjs";
import { iniciarCelular } from "./celular.mjs";
import { iniciarCrm } from "./crm.mjs";
import { apressar, DIA_COM_PRESSA_MS } from "./pressa.mjs";
import { script } from "./script.mjs";

const CHAVE_DO_CRM = "chave-do-crm-de-exemplo";
/** Os templates que a Meta teria aprovado. */
const TEMPLATES = {
  ainda_procura: "Olá! Aqui é da Imobiliária Ipê. Você ainda procura um imóvel?",
  novidade: "Olá! A Imobiliária Ipê tem uma mensagem para você. Responda para ler.",
};

export default async function start({ whatsapp, transcriber }) {
  const segredoDoWebhook = randomBytes(32);
  let editarConfig;
  const [meta, transcritor, crm] = await Promise.all([
    whatsapp({ templates: TEMPLATES }),
    transcriber(transcrever),
    iniciarCrm(CHAVE_DO_CRM, segredoDoWebhook),
  ]);
  const celular = await iniciarCelular(meta, async () => {
    await editarConfig(apressar);
    return DIA_COM_PRESSA_MS;
  });
  const servicos = [celular, crm, meta, transcritor];

  return {
    services: servicos.map(({ url }) => url),
    vars: { celular: celular.url, crm: crm.url, whatsapp: meta.url, transcritor: transcritor.url },
    secrets: {
      crm: CHAVE_DO_CRM,
      crm_webhook: `whsec_${segredoDoWebhook.toString("base64")}`,
      wa_token: meta.token,
      wa_app: meta.appSecret,
      wa_verify: "token-de-verificacao-de-exemplo",
    },
    users: { ana: { roles: ["lead"] }, rui: { roles: ["corretor"] } },
    sample: { agent: "vendas", user: "ana", input: "Procuro 2 quartos em Pinheiros." },
    script,
    ready({ url, tenant, admin }) {
      meta.hookUrl = () => `${url}/v1/hooks/${tenant}/zap`;
      editarConfig = async (editar) => {
        const { config } = await admin.config.get();
        editar(config);
        await admin.config.apply(config);
      };
    },
    close: () => Promise.all(servicos.map((servico) => servico.close())),
  };
}
