// A mesma política, em segundos em vez de dias.

export const DIA_COM_PRESSA_MS = 15_000;
const UNIDADES_POR_DIA = { h: 24, d: 1 };

export function apressar({ agents: { vendas } }) {
  const { followUps, close } = vendas.policy;
  for (const lembrete of followUps) lembrete.after = encurtar(lembrete.after);
  close.wait = encurtar(close.wait);
  // Senão, quem testa num domingo só veria o lembrete na segunda.
  delete vendas.policy.hours;
}

/** O que já está em milissegundos fica como está. */
function encurtar(duracao) {
  return duracao.replace(
    /^(\d+)([hd])$/,
    (_, quanto, unidade) => `${(quanto * DIA_COM_PRESSA_MS) / UNIDADES_POR_DIA[unidade]}ms`,
  );
}
