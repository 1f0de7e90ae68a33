// Um áudio de faz de conta: o começo de um arquivo Ogg Opus, seguido do que foi "dito". Não tem som.

const CABECALHO = Buffer.from(`${"OggS".padEnd(28, "\0")}OpusHead`.padEnd(64, "\0"));

export function gravar(fala) {
  return { type: "audio/ogg; codecs=opus", content: Buffer.concat([CABECALHO, Buffer.from(fala)]) };
}

/** O roteiro do simulador de transcrição. */
export function transcrever({ bytes }) {
  return { text: bytes.subarray(CABECALHO.length).toString() };
}
