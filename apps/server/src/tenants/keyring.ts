import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";

const CIPHER = "aes-256-gcm";
const IV_BYTES = 12;
const TAG_BYTES = 16;

/** The key that seals and signs, and the fallbacks that are still accepted while it is being rotated. */
export class Keyring {
  readonly current: SecretKey;
  readonly all: readonly SecretKey[];

  constructor(secretKey: string, fallbacks: string[] = []) {
    this.current = new SecretKey(secretKey);
    this.all = [...new Set([secretKey, ...fallbacks])].map((key) => new SecretKey(key));
  }

  find(id: string | undefined): SecretKey | undefined {
    return this.all.find((key) => key.id === id);
  }

  seal(text: string, place: string): string {
    return this.current.seal(text, place);
  }

  open(sealed: string, place: string): string | undefined {
    return this.find(sealed.split(".")[0])?.open(sealed, place);
  }
}

/** What is made from one secret key: a separate key for each purpose. */
export class SecretKey {
  /** Named in every ciphertext and token, so that the key can be rotated. */
  readonly id: string;
  readonly tokenKey: Uint8Array;
  readonly #sealKey: Buffer;
  readonly #macKey: Buffer;

  constructor(secretKey: string) {
    const derive = (purpose: string) => Buffer.from(hkdfSync("sha256", secretKey, "arreio", purpose, 32));
    this.id = derive("id").toString("hex").slice(0, 8);
    this.tokenKey = derive("tokens");
    this.#sealKey = derive("secrets");
    this.#macKey = derive("mac");
  }

  /** The result opens only for the same `place`, so it is of no use when copied to another tenant or name. */
  seal(text: string, place: string): string {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, this.#sealKey, iv).setAAD(Buffer.from(place));
    const sealed = Buffer.concat([iv, cipher.update(JSON.stringify(text)), cipher.final(), cipher.getAuthTag()]);
    return `${this.id}.${sealed.toString("base64url")}`;
  }

  /** Nothing, if it was sealed with another key or for another place. */
  open(sealed: string, place: string): string | undefined {
    const [id, body = ""] = sealed.split(".");
    if (id !== this.id) return undefined;
    try {
      const bytes = Buffer.from(body, "base64url");
      const decipher = createDecipheriv(CIPHER, this.#sealKey, bytes.subarray(0, IV_BYTES));
      decipher.setAAD(Buffer.from(place)).setAuthTag(bytes.subarray(-TAG_BYTES));
      return JSON.parse(`${Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()])}`);
    } catch {
      return undefined;
    }
  }

  mac(text: string): string {
    return createHmac("sha256", this.#macKey).update(text).digest("hex");
  }
}
