// O celular do lead, para usar com curl. Ele só fala com o simulador do WhatsApp.
import { readFile } from "node:fs/promises";
import { setTimeout as dormir } from "node:timers/promises";
import { gravar } from "./audio.mjs";
import { servir } from "./servir.mjs";

const ESPERA_MAXIMA_MS = 60_000;
const INTERVALO_MS = 100;

/** `apressar` encurta a política, e diz quanto passa a durar um dia. */
export function iniciarCelular(whatsapp, apressar) {
  const lead = whatsapp.person({ phone: "5511987654321", name: "Ana" });
  let lidas = 0;
  let diaMs;
  let janela;

  async function ler() {
    const limite = Date.now() + ESPERA_MAXIMA_MS;
    while (lead.received().length === lidas && Date.now() < limite) await dormir(INTERVALO_MS);
    const novas = lead.received().slice(lidas);
    lidas += novas.length;
    const linhas = novas.map(({ text, template }) => (template ? `[template ${template}] ${text}` : text));
    return [200, linhas.join("\n") || "(Nenhuma mensagem nova.)"];
  }

  async function enviar(envio) {
    clearTimeout(janela);
    if (diaMs) janela = setTimeout(lead.closeWindow, diaMs).unref();
    const { ok, status } = await envio;
    return ok ? ler() : [502, `O Arreio recusou a mensagem, com ${status}.`];
  }

  const comTexto =
    (envio) =>
    ({ corpo }) =>
      corpo.trim() ? enviar(envio(corpo)) : [400, "Falta a mensagem: use -d 'Olá'."];

  return servir({
    "POST /texto": comTexto((texto) => lead.say(texto)),
    "POST /audio": comTexto((fala) => lead.attach("audio", gravar(fala), { voice: true })),
    "POST /holerite": async () => {
      const content = await readFile(new URL("holerite.pdf", import.meta.url));
      return enviar(lead.attach("document", { type: "application/pdf", content }, { filename: "holerite.pdf" }));
    },
    "POST /novas": ler,
    "POST /pressa": async () => {
      diaMs = await apressar();
      return [200, `A partir da próxima mensagem, um dia dura ${diaMs / 1000} segundos.`];
    },
  });
}
