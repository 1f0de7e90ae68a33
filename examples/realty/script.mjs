// O que o simulador diz quando não há modelo. Ele escolhe a intenção por palavras-chave, e depois redige o resultado.

const AJUDA =
  "Sou um simulador com roteiro, e entendo poucas frases. Tente: Procuro 2 quartos em Pinheiros. " +
  "Minha renda é de 9 mil. Tenho 150 mil de entrada. Quais imóveis vocês têm? Quero visitar o AP101 segunda às 10h.";
const PERGUNTAS = {
  bairro: "Em que bairro você procura?",
  quartos: "De quantos quartos você precisa?",
  renda: "Qual é a sua renda líquida? Pode mandar o holerite.",
  entrada: "Quanto você tem para a entrada? Pode ser por áudio.",
};
const DIAS = ["domingo", "segunda", "terça", "quarta", "quinta", "sexta", "sábado"];
const DIA_MS = 86_400_000;
const FUSO_MS = -3 * 3_600_000;
const REAIS = new Intl.NumberFormat("pt-BR", { maximumFractionDigits: 0 });

export function script({ messages }) {
  const falas = messages.filter(({ text }) => !text.startsWith("<system-notice>"));
  if (falas.at(-1).role === "tool") return { text: redigir(falas.at(-1).text) };
  // Um anexo chega como mais uma mensagem, já em texto.
  const novas = falas.slice(falas.findLastIndex(({ role }) => role !== "user") + 1);
  return escolher(novas.map(({ text }) => text).join("\n"));
}

function escolher(texto) {
  if (/corretor|negociar/i.test(texto)) return intencao("chamar_corretor");
  if (/desist|já comprei/i.test(texto)) return intencao("desistir");
  if (/visita/i.test(texto)) {
    const [imovel, quando] = [/AP\d{3}/i.exec(texto)?.[0].toUpperCase(), horarioEm(texto)];
    return imovel && quando ? intencao("marcar_visita", { imovel, quando }) : { text: "Qual imóvel, dia e hora?" };
  }
  const perfil = {
    bairro: /\b(?:em|no|na) (\p{Lu}\p{Ll}+)/u.exec(texto)?.[1],
    quartos: valor(/(\d+) quartos?/i, texto),
    renda: valor(/(?:líquido a receber|renda)\D{0,20}(\d[\d.,]*)( mil)?/i, texto),
    entrada: valor(/(\d[\d.,]*)( mil)?\D{0,20}entrada/i, texto),
  };
  if (Object.values(perfil).some((dado) => dado !== undefined)) return intencao("qualificar", perfil);
  return /imóve|opções/i.test(texto) ? intencao("buscar") : { text: AJUDA };
}

function redigir(resultado) {
  // O que não deu certo começa com uma palavra, como "Denied:" ou "Error:".
  if (!resultado.startsWith("{")) return /"erro": ?"([^"]*)"/.exec(resultado)?.[1] ?? "Não consegui fazer isso.";
  const { lead, busca } = JSON.parse(resultado).steps;
  if (lead.faltam.length > 0) return `Anotado. ${PERGUNTAS[lead.faltam[0]]}`;
  if (!busca) return `Anotado. Posso buscar imóveis de até R$ ${REAIS.format(lead.teto)}. Quer ver as opções?`;
  const linhas = busca.imoveis.map(
    ({ codigo, quartos, area, preco }) => `- **${codigo}**: ${quartos} quartos, ${area} m², R$ ${REAIS.format(preco)}`,
  );
  return linhas.length > 0 ? `Em ${lead.bairro}, temos:\n\n${linhas.join("\n")}` : "Não achei nada com esse perfil.";
}

/** "12.480,50" dá 12480.5, e "150 mil" dá 150000. */
function valor(padrao, texto) {
  const [, numero, mil] = padrao.exec(texto) ?? [];
  return numero && Number.parseFloat(numero.replaceAll(".", "").replace(",", ".")) * (mil ? 1000 : 1);
}

/** "segunda às 10h" é a próxima segunda depois de hoje, em São Paulo. */
function horarioEm(texto) {
  const dia = DIAS.findIndex((nome) => texto.toLowerCase().includes(nome));
  const [, hora, minuto = "00"] = /\b(\d{1,2})[h:](\d{2})?/.exec(texto) ?? [];
  if (dia < 0 || !hora) return undefined;
  const hoje = new Date(Date.now() + FUSO_MS);
  const data = new Date(+hoje + ((dia - hoje.getUTCDay() + 7) % 7 || 7) * DIA_MS);
  return `${data.toISOString().slice(0, 10)}T${hora.padStart(2, "0")}:${minuto}`;
}

function intencao(name, input = {}) {
  return { calls: [{ name, input }] };
}
